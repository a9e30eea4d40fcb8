package link

import (
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/egress"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/proc"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
)

// exitGrace is how long the pipes may stay open after an exit, which they do if a grandchild holds them.
const exitGrace = 200 * time.Millisecond

// Command prepares a local server, or says why it could not start. It changes nothing.
func Command(launch config.Launch, env envvars.Map) (*exec.Cmd, error) {
	if !launch.InOwnDir() && !textfile.IsFolder(launch.Dir) {
		return nil, errors.New(`its working directory does not exist; create it, or mend "cwd"`)
	}
	return proc.Command(launch.Command, launch.Args, launch.Dir, env)
}

// child is a local server's process, with our ends of its pipes.
type child struct {
	process *confine.Process
	started time.Time
	stdin   *os.File
	stdout  *os.File
	stderr  *os.File
}

// startProcess runs cmd, confined if the options hold a policy.
func (l *Link) startProcess(cmd *exec.Cmd) (*confine.Process, error) {
	if l.opts.Confine != nil {
		return l.startConfined(cmd)
	}
	process, err := l.opts.Watchdog.Start(cmd)
	if err != nil {
		return nil, err
	}
	return &confine.Process{Process: process}, nil
}

func (l *Link) startConfined(cmd *exec.Cmd) (*confine.Process, error) {
	process, err := confine.Start(l.opts.Watchdog, cmd, *l.opts.Confine, egress.Options{
		Server:  l.opts.Launch.Name,
		Network: l.httpState().network(),
		Report:  func(line string) { l.opts.Journal.Print(egress.LogSource, line) },
	})
	if err != nil {
		return nil, err
	}
	for _, note := range process.Notes {
		l.opts.Journal.Print(journal.Patchbay, note)
	}
	return process, nil
}

func (l *Link) startChild(cmd *exec.Cmd) (*child, error) {
	childStdin, stdin, stdinErr := os.Pipe()
	stdout, childStdout, stdoutErr := os.Pipe()
	stderr, childStderr, stderrErr := os.Pipe()
	defer proc.CloseFiles(childStdin, childStdout, childStderr)
	if err := errors.Join(stdinErr, stdoutErr, stderrErr); err != nil {
		proc.CloseFiles(stdin, stdout, stderr)
		return nil, err
	}
	cmd.Stdin = childStdin
	cmd.Stdout = childStdout
	cmd.Stderr = childStderr
	started := time.Now()
	process, err := l.startProcess(cmd)
	if err != nil {
		proc.CloseFiles(stdin, stdout, stderr)
		return nil, err
	}
	return &child{process: process, started: started, stdin: stdin, stdout: stdout, stderr: stderr}, nil
}

// stop leaves stdin alone, since mcp-go's transport closes that.
func (c *child) stop() {
	c.process.Stop()
	proc.CloseFiles(c.stdout, c.stderr)
}

// openLocal starts the server's process, and makes a transport of its pipes.
func (l *Link) openLocal() error {
	cmd, err := Command(l.opts.Launch, l.opts.Env)
	if err != nil {
		return err
	}
	server, err := l.startChild(cmd)
	if err != nil {
		return err
	}
	l.Info.PID = server.process.PID()
	l.release = server.stop
	l.stdin = server.stdin
	stdout := newStdoutReader(l, server.stdout)
	l.transport = transport.NewIO(stdout, server.stdin, nil)

	stderrEnded := make(chan struct{})
	l.workers.Go(func() {
		l.opts.Journal.Copy(journal.Stderr, server.stderr)
		close(stderrEnded)
	})
	l.workers.Go(func() { l.abortOnExit(server, stdout.ended, stderrEnded) })
	return nil
}

// abortOnExit waits until the process exits or closes its stdout, and then ends the link with its last output.
func (l *Link) abortOnExit(server *child, stdoutEnded, stderrEnded <-chan struct{}) {
	exited := server.process.Exited()
	select {
	case <-exited:
	case <-stdoutEnded:
	}
	waitForAll(exitGrace, exited, stdoutEnded, stderrEnded)
	exit := &ExitError{Outcome: "it closed its stdout"}
	if isClosed(exited) {
		exit.Outcome = server.process.Outcome()
		exit.Clean = server.process.ExitCode() == 0
	}
	exit.Stderr = lastWords(l.opts.Journal.Tail(server.started, exitSearchLines))
	l.life.abort(exit)
}
