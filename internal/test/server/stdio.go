package server

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Word is the first argument that turns a test binary into this server.
const Word = "testserver"

// RunIfAsked becomes the server, and never returns, if the process was started as one.
func RunIfAsked() {
	if len(os.Args) > 1 && os.Args[1] == Word {
		Run(os.Args[2:])
	}
}

// exit skips the race detector's pause at the end of a process.
func exit(code int) { syscall.Exit(code) }

func appendLine(path, line string) {
	if file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = fmt.Fprintln(file, line)
		_ = file.Close()
	}
}

// awaitFile returns once a file exists, and at once for no path.
func awaitFile(path string) {
	for path != "" {
		if _, err := os.Stat(path); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// failureCode is the exit code of a server that fails on purpose.
const failureCode = 3

// quirks are the ways in which the process, rather than the protocol, misbehaves.
type quirks struct {
	banner   bool
	flood    int
	fail     string
	stubborn bool
	child    bool
}

func parseFlags(args []string) (Options, quirks) {
	var opts Options
	flags := flag.NewFlagSet(Word, flag.ExitOnError)
	flags.IntVar(&opts.Tools, "tools", 0, "")
	flags.StringVar(&opts.ToolFile, "tool-file", "", "")
	flags.StringVar(&opts.Results, "results", "", "")
	flags.BoolVar(&opts.Odd, "odd", false, "")
	flags.IntVar(&opts.PageSize, "page", 0, "")
	flags.StringVar(&opts.Probe, "probe", "", "")
	flags.StringVar(&opts.Protocol, "protocol", "", "")
	flags.DurationVar(&opts.Slow, "slow", 0, "")
	flags.StringVar(&opts.PromptsAfter, "prompts-after", "", "")
	flags.StringVar(&opts.Record, "record", "", "")
	flags.StringVar(&opts.Listed, "listed", "", "")

	var process quirks
	flags.BoolVar(&process.banner, "banner", false, "print a banner on stdout")
	flags.IntVar(&process.flood, "flood", 0, "log so many MB a second")
	flags.StringVar(&process.fail, "fail", "", "print this and exit 3")
	flags.BoolVar(&process.stubborn, "stubborn", false, "outlast stdin, ignore TERM, and start a child that does too")
	flags.BoolVar(&process.child, "child", false, "be that child")
	_ = flags.Parse(args) // It exits on an error.
	return opts, process
}

// Run serves on stdio, and then exits.
func Run(args []string) {
	opts, process := parseFlags(args)
	s := New(opts)
	s.record(fmt.Sprint("started:", os.Getpid()))
	if process.fail != "" {
		fmt.Fprintln(os.Stderr, "starting up\n"+process.fail)
		exit(failureCode)
	}
	lingers := process.stubborn || process.child
	if lingers {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
	}
	if process.stubborn {
		grandchild := exec.Command(os.Args[0], Word, "-child", "-record", opts.Record)
		grandchild.Stdout = os.Stdout
		_ = grandchild.Start() // The test fails when it is not in the record.
	}
	if process.banner {
		fmt.Print("Test server ready\n{not json\n")
		fmt.Fprint(os.Stderr, "Ok to proceed? (y) ")
	}
	if process.flood > 0 {
		go floodStderr(process.flood)
	}
	if !process.child {
		s.serveStdio()
	}
	if lingers {
		time.Sleep(time.Minute)
	}
	exit(0)
}

func floodStderr(megabytesPerSecond int) {
	// A line is 100 bytes, and a chunk goes out 100 times a second.
	line := strings.Repeat("flood ", 16) + "...\n"
	chunk := strings.Repeat(line, 100*megabytesPerSecond)
	for range time.Tick(10 * time.Millisecond) {
		fmt.Fprint(os.Stderr, chunk)
	}
}

func (s *Server) serveStdio() {
	var writing sync.Mutex
	send := func(frame string) {
		writing.Lock()
		defer writing.Unlock()
		fmt.Println(frame)
	}
	hangUp := func() {
		fmt.Fprintln(os.Stderr, "fatal: out of cheese")
		exit(failureCode)
	}
	r := request{peer: s.join(send), send: send, hangUp: hangUp}
	lines := bufio.NewReader(os.Stdin)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		go s.handle(context.Background(), line, r)
	}
}
