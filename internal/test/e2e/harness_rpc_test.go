//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
)

// rpcClient speaks raw JSON-RPC to a process, so that a test sees every byte.
type rpcClient struct {
	t     testing.TB
	cmd   *exec.Cmd
	stdin io.WriteCloser

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan gjson.Result
	// others holds notices, requests, and replies that nothing waits for.
	others []gjson.Result
}

func dialRPC(t testing.TB, cmd *exec.Cmd, capabilities string) *rpcClient {
	t.Helper()
	return dialRevision(t, cmd, "2025-11-25", capabilities)
}

// dialRevision starts a process until the test ends, and makes the handshake.
func dialRevision(t testing.TB, cmd *exec.Cmd, revision, capabilities string) *rpcClient {
	t.Helper()
	c := &rpcClient{t: t, cmd: cmd, waiting: map[string]chan gjson.Result{}}
	if cmd.Cancel != nil {
		endsInOrder(cmd)
	}
	stdout, err := cmd.StdoutPipe()
	Must(t, err)
	c.stdin, err = cmd.StdinPipe()
	Must(t, err)
	Must(t, cmd.Start())
	t.Cleanup(func() { c.close() })
	go c.read(stdout)
	c.do("initialize", initializeParams(revision, capabilities))
	c.send(`"method":"notifications/initialized"`)
	return c
}

func initializeParams(revision, capabilities string) string {
	return `{"protocolVersion":"` + revision + `","clientInfo":{"name":"editor","version":"1"},` +
		`"capabilities":` + capabilities + `}`
}

func (c *rpcClient) read(stdout io.Reader) {
	const maxFrame = 128 << 20
	frames := bufio.NewScanner(stdout)
	frames.Buffer(nil, maxFrame)
	for frames.Scan() {
		message := gjson.Parse(frames.Text())
		id := message.Get("id").Raw
		c.mu.Lock()
		if c.waiting[id] != nil && !message.Get("method").Exists() {
			c.waiting[id] <- message
			delete(c.waiting, id)
		} else {
			c.others = append(c.others, message)
		}
		c.mu.Unlock()
	}
}

// close ends the input, and returns the exit code.
func (c *rpcClient) close() int {
	_ = c.stdin.Close()
	_ = c.cmd.Wait() // A second call fails, and the state stays.
	return c.cmd.ProcessState.ExitCode()
}

func (c *rpcClient) send(members string) {
	_, _ = io.WriteString(c.stdin, `{"jsonrpc":"2.0",`+members+"}\n") // If this fails, the wait for the reply does.
}

// begin sends a request, and returns its id and the way to wait for its reply.
func (c *rpcClient) begin(method, params string) (id string, wait func() gjson.Result) {
	answered := make(chan gjson.Result, 1)
	c.mu.Lock()
	c.lastID++
	id = fmt.Sprint(c.lastID)
	c.waiting[id] = answered
	c.mu.Unlock()
	c.send(`"id":` + id + `,"method":"` + method + `","params":` + params)
	return id, func() gjson.Result {
		c.t.Helper()
		select {
		case reply := <-answered:
			return reply
		case <-time.After(WaitLimit):
			c.t.Fatalf("no reply to %s %s", method, params)
			return gjson.Result{}
		}
	}
}

func (c *rpcClient) do(method, params string) gjson.Result {
	c.t.Helper()
	_, wait := c.begin(method, params)
	return wait()
}

func callOf(tool, arguments string) string {
	return `{"name":"` + tool + `","arguments":` + arguments + `}`
}

func (c *rpcClient) call(tool, arguments string) gjson.Result {
	c.t.Helper()
	return c.do("tools/call", callOf(tool, arguments))
}

func (c *rpcClient) toolNames() string {
	c.t.Helper()
	return c.do("tools/list", "{}").Get("result.tools.#.name").Raw
}

// receives waits for a notice or a request, and takes it.
func (c *rpcClient) receives(method string) gjson.Result {
	c.t.Helper()
	var message gjson.Result
	Eventually(c.t, method, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		at := slices.IndexFunc(c.others, func(other gjson.Result) bool { return other.Get("method").Str == method })
		if at < 0 {
			return false
		}
		message = c.others[at]
		c.others = slices.Delete(c.others, at, at+1)
		return true
	})
	return message
}

func textOf(reply gjson.Result) string { return reply.Get("result.content.0.text").Str }

func requestOf(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

func callLine(id, tool, arguments string) string {
	return `{"jsonrpc":"2.0","id":"` + id + `","method":"tools/call","params":` + callOf(tool, arguments) + "}\n"
}
