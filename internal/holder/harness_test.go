//go:build linux || darwin

package holder_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/holder"
	"patchbay/internal/settings"
	"patchbay/internal/sys/envvars"
	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
	"patchbay/mcp/config"
	"patchbay/mcp/shared"
)

// TestMain lets this program be the holder, as patchbay is when a caller starts one.
func TestMain(m *testing.M) {
	testserver.RunIfAsked()
	if len(os.Args) > 1 && os.Args[1] == shared.Command {
		if err := runAsHolder(); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		return
	}
	m.Run()
}

func runAsHolder() error {
	home, err := settings.Locate(os.Environ())
	if err != nil {
		return err
	}
	return holder.Run(context.Background(), holder.Options{Home: home, IdleTimeout: time.Minute})
}

// record is the file in which the test servers note what they do.
const record = "record"

// scene is a home, whose holder is stopped when the test ends.
type scene struct {
	*World
	client shared.Client
}

func newScene(t *testing.T) scene {
	t.Parallel()
	return sceneIn(NewWorld(t))
}

func sceneIn(w *World) scene {
	s := scene{World: w, client: shared.Client{Home: w.Home()}}
	w.T.Cleanup(func() {
		_, err := s.client.Stop(context.Background(), "")
		Must(w.T, err)
	})
	return s
}

// launch describes a test server.
func (s scene) launch(name string, args ...string) shared.Launch {
	self, err := os.Executable()
	Must(s.T, err)
	args = append([]string{testserver.Word, "-record", s.Path(record)}, args...)
	spec := config.Spec{Name: name, Command: self, Args: args}
	return shared.NewLaunch(config.Launch{Spec: spec, Dir: s.Root}, envvars.Map{"TOKEN": "${not expanded}"})
}

func (s scene) awaitEvent(event string) {
	Eventually(s.T, event, func() bool { return strings.Contains(s.Read(record), event) })
}

// holderOf returns the process id of a server's parent.
func (s scene) holderOf(server int) int {
	var parent int
	_, err := fmt.Sscan(describeProcess(server, "ppid="), &parent)
	Must(s.T, err)
	return parent
}

func (s scene) awaitGone(pid int) {
	Eventually(s.T, "the end of a process", func() bool { return !isRunning(pid) })
}

// describeProcess returns "" if there is no such process.
func describeProcess(pid int, column string) string {
	output, _ := exec.Command("ps", "-o", column, "-p", fmt.Sprint(pid)).Output()
	return strings.TrimSpace(string(output))
}

// isRunning is false of a zombie, since in a container nothing may reap an orphan.
func isRunning(pid int) bool {
	state := describeProcess(pid, "state=")
	return state != "" && !strings.HasPrefix(state, "Z")
}

// caller speaks raw MCP on a session, and reads only when it is told to.
type caller struct {
	*shared.Session
	t     testing.TB
	lines *bufio.Reader

	log []shared.LogLine
}

func (s scene) attach(launch shared.Launch) *caller {
	c := &caller{t: s.T}
	ctx := Context(s.T)
	session, err := s.client.Attach(ctx, launch, c.addLog)
	Must(s.T, err)
	context.AfterFunc(ctx, func() { _ = session.Close() })
	c.Session = session
	c.lines = bufio.NewReader(session)
	c.send(`"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}`)
	Equal(s.T, c.next().Get("result.capabilities").Exists(), true)
	c.send(`"method":"notifications/initialized"`)
	return c
}

func (c *caller) addLog(line shared.LogLine) {
	c.log = append(c.log, line)
}

func (c *caller) send(members string) {
	_, err := fmt.Fprintf(c, "{\"jsonrpc\":\"2.0\",%s}\n", members)
	Must(c.t, err)
}

// begin calls a tool. Every caller uses the same id and the same token.
func (c *caller) begin(tool, arguments string) {
	const format = `"id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{"progressToken":1}}`
	c.send(fmt.Sprintf(format, tool, arguments))
}

func (c *caller) next() gjson.Result {
	c.t.Helper()
	line, err := c.lines.ReadString('\n')
	Must(c.t, err)
	return gjson.Parse(line)
}

// text reads the next message, which must be a tool's result.
func (c *caller) text() string {
	c.t.Helper()
	message := c.next()
	if !message.Get("result").Exists() {
		c.t.Fatalf("got %s in place of a result", message.Raw)
	}
	return message.Get("result.content.0.text").Str
}

func (c *caller) call(tool, arguments string) string {
	c.t.Helper()
	c.begin(tool, arguments)
	return c.text()
}

// beginSleep returns once the server is at work on the call.
func (c *caller) beginSleep(wait time.Duration) {
	c.begin("sleep", fmt.Sprintf(`{"ms":%d}`, wait.Milliseconds()))
	Equal(c.t, c.next().Get("method").Str, "notifications/progress")
}

// end reads the end of the session, before which no message may come.
func (c *caller) end() *shared.EndError {
	c.t.Helper()
	line, err := c.lines.ReadString('\n')
	end, ended := errors.AsType[*shared.EndError](err)
	if !ended {
		c.t.Fatalf("got %q and %v in place of the end", line, err)
	}
	return end
}
