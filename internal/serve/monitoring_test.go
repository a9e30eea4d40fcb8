package serve

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "patchbay/internal/test/kit"
)

func TestManyProbesShareOneCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		checks := 0
		hang := func(ctx context.Context) error {
			checks++
			<-ctx.Done()
			return ctx.Err()
		}
		r := &readiness{check: hang, changed: func(error) {}}
		Equal(t, r.isReady(), false)
		var probes sync.WaitGroup
		for range 100 {
			probes.Go(func() { Equal(t, r.isReady(), false) })
		}
		probes.Wait()
		Equal(t, checks, 1)

		r.check = func(context.Context) error { return nil }
		time.Sleep(readinessLifetime)
		Equal(t, r.isReady(), true)
	})
}

func TestALogThatNobodyReadsHoldsNothingUp(t *testing.T) {
	reader, pipe := io.Pipe()
	log := NewLogWriter(pipe)
	line := strings.Repeat("x", 1023) + "\n"
	for range 3 * maxLogBacklog / len(line) {
		_, err := io.WriteString(log, line)
		Must(t, err)
	}
	defer log.Close()
	defer reader.Close()
	lines := bufio.NewScanner(reader)
	for lines.Scan() && lines.Text()+"\n" == line {
		continue
	}
	Contains(t, lines.Text(), `"msg":"log lines dropped"`)
}

func BenchmarkLoggingARequest(b *testing.B) {
	log := NewLogWriter(io.Discard)
	defer log.Close()
	s := &server{Options: Options{Log: slog.New(slog.NewJSONHandler(log, nil))}, meters: newMeters()}
	handle := s.logRequests(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	response := httptest.NewRecorder()
	probe := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/threads", nil)
	for b.Loop() {
		handle(response, probe)
	}
}
