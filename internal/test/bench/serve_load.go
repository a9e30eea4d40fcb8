//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/test/langgraph"
	"patchbay/internal/text/jsontext"
)

const (
	// callers outnumber the jobs of LangGraph's server, since its queue sleeps for half a second whenever it is
	// empty. The column "Cores busy" shows whether that worked: one core is all that its Python can use.
	callers = 2 * langgraph.Jobs
	// loadTime is how long the callers go on starting runs.
	loadTime       = 6 * time.Second
	memoryInterval = 500 * time.Millisecond
)

// serveWork is a run that each caller repeats, on a new thread each time.
type serveWork struct {
	name, route, modes, message string
	// answer shows that the run has worked.
	answer string
}

func serveWorks() []serveWork {
	return []serveWork{
		{
			name:    "An answer, awaited",
			route:   "wait",
			modes:   `["values"]`,
			message: benchValue,
			answer:  "You said: " + benchValue,
		},
		{
			name:    "A tool and an answer, streamed",
			route:   "stream",
			modes:   `["values","messages-tuple"]`,
			message: `look {"n":4711}`,
			answer:  `Results: {\"n\":4711}`,
		},
	}
}

// serveFigures is what one server did with one work.
type serveFigures struct {
	runsPerSecond, cpuPerRun, coresBusy float64
	idleMB, mostMB                      float64
	// mostDataMB leaves out the pages of the program's files, which the system can drop and read again.
	mostDataMB float64
}

func (f serveFigures) cells() []string {
	return []string{
		fmt.Sprintf("%.1f", f.runsPerSecond),
		fmt.Sprintf("%.1f", f.cpuPerRun),
		fmt.Sprintf("%.2f", f.coresBusy),
		fmt.Sprintf("%.0f", f.idleMB),
		fmt.Sprintf("%.0f", f.mostMB),
		fmt.Sprintf("%.0f", f.mostDataMB),
	}
}

// leadOver says in each column how many times better f is.
func (f serveFigures) leadOver(other serveFigures) []string {
	return []string{
		ratio(f.runsPerSecond, other.runsPerSecond, 1),
		ratio(other.cpuPerRun, f.cpuPerRun, 1),
		"",
		ratio(other.idleMB, f.idleMB, 1),
		ratio(other.mostMB, f.mostMB, 1),
		ratio(other.mostDataMB, f.mostDataMB, 1),
	}
}

// measureLoad measures the server that has a process id. Its tools' programs count towards its CPU time, but not
// towards its memory: until a new process has loaded its program, it reports all of its parent's memory as its own.
func measureLoad(pid int, w serveWork) (serveFigures, error) {
	process := []string{fmt.Sprint("/proc/", pid)}
	transport := &http.Transport{MaxIdleConnsPerHost: callers}
	defer transport.CloseIdleConnections()
	web := &http.Client{Transport: transport, Timeout: serveStartTimeout}
	// The first run loads whatever the server has left for later.
	if err := w.run(web); err != nil {
		return serveFigures{}, err
	}
	figures := serveFigures{idleMB: memoryOf(process)}

	cpuBefore := cpuWithChildren()
	start := time.Now()
	var runs atomic.Int64
	finished := make(chan error)
	go func() { finished <- w.repeat(web, &runs) }()
	for {
		select {
		case <-time.After(memoryInterval):
			figures.mostMB = max(figures.mostMB, memoryOf(process))
			dataMB := numberAfter(process[0]+"/status", "\nRssAnon:") * 1024 / 1e6
			figures.mostDataMB = max(figures.mostDataMB, dataMB)
		case err := <-finished:
			elapsed := time.Since(start)
			cpu := cpuWithChildren() - cpuBefore
			figures.runsPerSecond = float64(runs.Load()) / elapsed.Seconds()
			figures.cpuPerRun = milliseconds(cpu) / float64(runs.Load())
			figures.coresBusy = cpu.Seconds() / elapsed.Seconds()
			return figures, err
		}
	}
}

// repeat has every caller start one run after another for loadTime, and counts those that work.
func (w serveWork) repeat(web *http.Client, runs *atomic.Int64) error {
	end := time.Now().Add(loadTime)
	failures := make([]error, callers)
	var group sync.WaitGroup
	for i := range callers {
		group.Go(func() {
			for time.Now().Before(end) {
				if err := w.run(web); err != nil {
					failures[i] = err
					return
				}
				runs.Add(1)
			}
		})
	}
	group.Wait()
	return errors.Join(failures...)
}

// run makes a thread and runs on it.
func (w serveWork) run(web *http.Client) error {
	thread, err := post(web, "/threads", "{}")
	if err != nil {
		return err
	}
	const body = `{"assistant_id":"agent","stream_mode":%s,"input":{"messages":[{"role":"user","content":%s}]}}`
	path := "/threads/" + gjson.Get(thread, "thread_id").Str + "/runs/" + w.route
	answer, err := post(web, path, fmt.Sprintf(body, w.modes, jsontext.Quote(w.message)))
	if err != nil {
		return err
	}
	if !strings.Contains(answer, w.answer) {
		return fmt.Errorf("the run went wrong: %s", answer)
	}
	return nil
}

func post(web *http.Client, path, body string) (string, error) {
	request, err := http.NewRequest(http.MethodPost, "http://"+serveAddress()+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Api-Key", serveKey)
	response, err := web.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", path, response.Status, answer)
	}
	return string(answer), err
}
