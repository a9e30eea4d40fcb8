//go:build linux || darwin

// Package soak keeps calling while servers, connections, tokens, configs, gateways and the holder fail.
// For a longer run: go test ./internal/test/soak -faults 2000 -seed 7
package soak

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"patchbay/auth"
	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

//nolint:gochecknoglobals // Test flags must be registered before the tests start.
var (
	faults = flag.Int("faults", 150, "how many faults to cause")
	seed   = flag.Uint64("seed", 1, "picks the faults")
)

const (
	callers       = 4
	callsPerFault = 12
	callTimeout   = 40 * time.Millisecond
)

func TestMain(m *testing.M) {
	testserver.RunIfAsked()
	holdIfAsked()
	beGatewayIfAsked()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

// stage is two local servers, one over HTTP, one over SSE, one behind a login, and one that never works.
type stage struct {
	*World
	work     *workspace.Workspace
	web      *testserver.HTTP
	listener *httptest.Server
	issuer   *Issuer

	calls atomic.Int64
	// answered holds the writes that a server confirmed, and writes counts them.
	answered sync.Map
	writes   atomic.Int64
}

func working() []string { return []string{"a", "b", "web", "sse", "login"} }

// configure writes the config with this definition of the server b, or without b if it is empty.
func (s *stage) configure(b string) {
	pairs := []string{
		"a", s.Recorded("a"),
		"broken", s.Recorded("broken", "-fail", "no database"),
		"login", Remote(s.issuer.URL + "/mcp"),
		"web", Remote(s.listener.URL + "/mcp"),
		"sse", With(Remote(s.listener.URL+"/sse"), `"type": "sse"`),
	}
	if b != "" {
		pairs = append(pairs, "b", b)
	}
	s.Servers(UserFile, pairs...)
	if s.work != nil {
		s.work.Reload() // The watcher reloads too, but later.
	}
}

func (s *stage) logIn() {
	login, err := s.work.Logins.Prepare(Context(s.T), "login")
	Must(s.T, err)
	attempt, err := login.Begin(Context(s.T), auth.Choices{})
	Must(s.T, err)
	Must(s.T, attempt.Paste(Approve(s.T, attempt.Link, nil)))
	Must(s.T, attempt.Wait(Context(s.T)))
}

// signal reaches only a process that the Hub has now.
func (s *stage) signal(name string, signal syscall.Signal) {
	if state, err := s.work.Hub.State(name); err == nil && state.Status == mcp.OK {
		_ = syscall.Kill(state.Info.PID, signal)
	}
}

func (s *stage) causeFault(random *rand.Rand) {
	local := working()[random.IntN(2)]
	all := []func(){
		func() { s.signal(local, syscall.SIGKILL) },
		func() { s.signal(local, syscall.SIGSTOP) },
		func() { s.signal(local, syscall.SIGCONT) },
		func() { s.work.Hub.Reconnect(working()[random.IntN(len(working()))]) },
		s.listener.CloseClientConnections,
		s.web.ForgetSessions,
		s.issuer.Expire,
		func() { s.configure(s.Recorded("b", "-page", fmt.Sprint(1+random.IntN(9)))) },
		func() { s.configure(With(s.Recorded("b"), `"disabledTools": ["big"]`)) },
		func() { s.configure("") },
		func() { s.configure(`{"command": `) },
	}
	all[random.IntN(len(all))]()
}

func (s *stage) keepWriting(ctx context.Context) {
	for ctx.Err() == nil {
		n := s.calls.Add(1)
		text := fmt.Sprint("write:", n)
		server := working()[int(n)%len(working())]
		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		result, err := s.work.Hub.Call(callCtx, mcp.Caller{}, server, "write", fmt.Sprintf(`{"text":"%d"}`, n))
		cancel()
		if err == nil && result.String() == "written" {
			s.answered.Store(text, true)
			s.writes.Add(1)
		}
	}
}

// awaitMore waits until a count has grown by so much.
func awaitMore(t testing.TB, what string, count *atomic.Int64, more int64) {
	due := count.Load() + more
	Eventually(t, "more "+what, func() bool { return count.Load() >= due })
}

// checkWrites checks that no write among the servers' events ran twice, and that each confirmed one ran.
func checkWrites(t testing.TB, events []string, answered *sync.Map, atLeast int) {
	runs := map[string]int{}
	for _, event := range events {
		if !strings.HasPrefix(event, "write:") {
			continue
		}
		runs[event]++
		if runs[event] == 2 {
			t.Errorf("%s was repeated", event)
		}
	}
	confirmed := 0
	for text := range answered.Range {
		confirmed++
		if runs[text.(string)] == 0 {
			t.Errorf("%s was confirmed, and never ran", text)
		}
	}
	t.Logf("%d writes ran, %d confirmed", len(runs), confirmed)
	if confirmed < atLeast {
		t.Errorf("only %d writes got through", confirmed)
	}
}

// checkStatuses makes no call until a server is ok, since a call would wake it.
func (s *stage) checkStatuses() {
	for _, name := range working() {
		if name == "a" || name == "b" {
			s.signal(name, syscall.SIGCONT)
		}
		Eventually(s.T, name+" to work", func() bool {
			if state, err := s.work.Hub.State(name); err != nil || state.Status != mcp.OK {
				return false
			}
			result, err := s.work.Hub.Call(Context(s.T), mcp.Caller{}, name, "say", `{"text":"here"}`)
			return err == nil && result.String() == "here"
		})
	}
	Contains(s.T, UntilStatus(s.T, s.work, "broken", mcp.Failed).Reason, "no database")
}

func openFiles(t *testing.T) int {
	folder, err := os.Open("/dev/fd")
	Must(t, err)
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	Must(t, err)
	return len(names)
}

func TestFaultsLeaveTrueStatusesAndLeakNothing(t *testing.T) {
	leaksNothing(t, func(t *testing.T) {
		s := &stage{World: NewWorld(t)}
		s.web, s.listener = s.Listen(testserver.Options{})
		s.issuer = s.Issuer()
		s.configure(s.Recorded("b"))
		s.work = s.Start(workspace.Options{Live: true})
		s.logIn()

		// Cause the faults one by one, while the callers keep writing.
		ctx, stop := context.WithCancel(t.Context())
		var calling sync.WaitGroup
		for range callers {
			calling.Go(func() { s.keepWriting(ctx) })
		}
		random := rand.New(rand.NewPCG(*seed, 0))
		for range *faults {
			s.causeFault(random)
			awaitMore(t, "calls", &s.calls, callsPerFault)
			awaitMore(t, "writes that work", &s.writes, 1)
		}
		stop()
		calling.Wait()

		// Once the faults stop, every server must recover.
		s.configure(s.Recorded("b"))
		for _, name := range working() {
			_ = s.work.Hub.Await(Context(t), name) // The backoff may have grown to a minute.
		}
		s.checkStatuses()

		// Nothing may be left after the end.
		s.work.Close()
		localEvents := strings.Fields(s.Read("a") + s.Read("b"))
		checkWrites(t, slices.Concat(localEvents, s.web.Events(), s.issuer.Server.Events()), &s.answered, *faults)
		for _, pid := range slices.Concat(s.Started("a"), s.Started("b"), s.Started("broken")) {
			if syscall.Kill(pid, 0) == nil {
				t.Errorf("process %d is left", pid)
			}
		}
	})
}

// leaksNothing runs a soak, and checks that it leaves no open file and no goroutine.
func leaksNothing(t *testing.T, soak func(*testing.T)) {
	before := openFiles(t)
	t.Run("soak", soak)
	http.DefaultClient.CloseIdleConnections()
	Eventually(t, "every file to close", func() bool { return openFiles(t) <= before })
	Await(func() bool { return goleak.Find() == nil })
	goleak.VerifyNone(t)
}
