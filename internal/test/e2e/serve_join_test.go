//go:build unix

package e2e

import (
	"bufio"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

const (
	resumableRun = `{"stream_mode":["messages-tuple","values"],"stream_resumable":true,"input":{"messages":["Count"]}}`
	slowAnswer   = "one two three four"
)

// withPacedModel has the model wait after each word, until the channel that it returns gives a value or is closed.
func (m machine) withPacedModel() chan<- struct{} {
	pace := make(chan struct{})
	pause := func(request *http.Request) {
		select {
		case <-pace:
		case <-request.Context().Done():
		}
	}
	m.withModel(func(testmodel.Request) reply { return reply{Text: slowAnswer, Pause: pause} })
	m.agent("")
	return pace
}

// answerReader adds up the pieces of an answer, over any number of connections.
type answerReader struct {
	t      *testing.T
	lines  *bufio.Scanner
	lastID int
	pieces []string
	// lastName is the name of the latest event.
	lastName string
	noticed  bool
}

func (r *answerReader) attach(response *http.Response) {
	r.t.Cleanup(func() { _ = response.Body.Close() })
	Equal(r.t, response.StatusCode, http.StatusOK)
	r.lines = bufio.NewScanner(response.Body)
	r.lines.Buffer(nil, 64<<20)
}

func (r *answerReader) rejoin(server api, path string) {
	request, err := http.NewRequestWithContext(Context(r.t), http.MethodGet, server.url+path, nil)
	Must(r.t, err)
	request.Header.Set(server.header, server.credential)
	request.Header.Set("Last-Event-ID", strconv.Itoa(r.lastID))
	response, err := http.DefaultClient.Do(request)
	Must(r.t, err)
	r.attach(response)
}

// readPieces returns the answer so far, once it has so many pieces or the stream has ended. No id may be skipped.
func (r *answerReader) readPieces(count int) string {
	for r.lines.Scan() {
		field, value, _ := strings.Cut(r.lines.Text(), ": ")
		switch {
		case field == "event":
			r.lastName = value
			r.noticed = r.noticed || value == "notice"
		case field == "data" && r.lastName == "messages":
			r.pieces = append(r.pieces, gjson.Get(value, "0.content").Str)
		case field == "id":
			r.lastID++
			Equal(r.t, value, strconv.Itoa(r.lastID))
		case field == "" && len(r.pieces) == count:
			return strings.Join(r.pieces, "")
		}
	}
	Must(r.t, r.lines.Err())
	return strings.Join(r.pieces, "")
}

func (r *answerReader) readToEnd() string { return r.readPieces(-1) }

func checkRejoining(t *testing.T, storeFlags ...string) {
	m := newMachine(t)
	pace := m.withPacedModel()
	one := m.serve(storeFlags...)
	two := m.serve(storeFlags...)
	first := one.begin("POST "+one.thread()+"/runs/stream", resumableRun)
	stream := first.Header.Get("Location")
	reader := answerReader{t: t}
	reader.attach(first)
	Equal(t, reader.readPieces(1), "one ")
	Must(t, first.Body.Close())

	pace <- struct{}{}
	reader.rejoin(two, stream)
	Equal(t, reader.readPieces(2), "one two ")
	reader.rejoin(one, stream)
	pace <- struct{}{}
	Equal(t, reader.readPieces(3), "one two three ")
	reader.rejoin(two, stream)
	close(pace)
	Equal(t, reader.readToEnd(), slowAnswer)
	Equal(t, reader.lastName, "values")
	Equal(t, two.do(200, "GET "+first.Header.Get("Content-Location"), "").Get("status").Str, "success")

	late := answerReader{t: t}
	late.rejoin(one, stream)
	Equal(t, late.readToEnd(), slowAnswer)
}

func checkKilledReplica(t *testing.T, storeFlags ...string) {
	m := newMachine(t)
	m.withPacedModel()
	one := m.serve(storeFlags...)
	two := m.serve(storeFlags...)
	thread := one.thread()
	run := thread + "/runs/" + one.do(200, "POST "+thread+"/runs", resumableRun).Get("run_id").Str
	joined := two.begin("GET "+run+"/join", "")
	reader := answerReader{t: t}
	reader.rejoin(two, run+"/stream")
	Equal(t, reader.readPieces(1), "one ")

	one.kill()
	reader.readToEnd()
	Equal(t, reader.lastName, "error")
	Contains(t, gjson.Get(readBody(joined), "__error__.message").Str, "was lost")
	Equal(t, two.do(200, "GET "+run, "").Get("status").Str, "error")
}

// A replica hears of a cancellation up to a second late, and a page sends the next message sooner than that.
func checkWritingOnAfterStop(t *testing.T, storeFlags ...string) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.agent(readOnlyTool("hold", "sleep 60"))
	one := m.serve(storeFlags...)
	two := m.serve(storeFlags...)
	thread := one.thread()
	run := one.do(200, "POST "+thread+"/runs", input("hold {}")).Get("run_id").Str
	two.do(409, "POST "+thread+"/runs/wait", input("too soon"))
	two.do(202, "POST /runs/"+run+"/cancel", "")
	Contains(t, lastSaid(two.do(200, "POST "+thread+"/runs/wait", input("never mind"))), "never mind")
}

func TestServeLetsAPageWriteOnAtOnceAfterStop(t *testing.T) { checkWritingOnAfterStop(t) }

func TestServeRejoinsAnAnswerOnAnyReplica(t *testing.T) { checkRejoining(t) }

func TestServeEndsTheRunOfAKilledReplicaForItsJoiners(t *testing.T) { checkKilledReplica(t) }

func TestServeMasksASecretThatComesInPieces(t *testing.T) {
	m := newMachine(t)
	m.withModel(func(testmodel.Request) reply { return reply{Text: "It is " + apiKey + ".", PieceSize: 2} })
	m.agent("")
	server := m.serve()
	first := server.begin("POST "+server.thread()+"/runs/stream", resumableRun)
	Lacks(t, readBody(first), apiKey)
	reader := answerReader{t: t}
	reader.rejoin(server, first.Header.Get("Location"))
	answer := reader.readToEnd()
	Lacks(t, answer, apiKey)
	Equal(t, answer, lastSaid(server.do(200, "GET "+first.Header.Get("Content-Location")+"/join", "")))
}

func TestServeFinishesARunWhoseReaderHasStalled(t *testing.T) {
	m := newMachine(t)
	long := strings.Repeat("word ", 6000)
	m.withModel(func(testmodel.Request) reply { return reply{Text: long, PieceSize: 1} })
	m.agent("")
	server := m.serve()
	stalled := server.begin("POST "+server.thread()+"/runs/stream", resumableRun)
	result := server.do(200, "GET "+stalled.Header.Get("Content-Location")+"/join", "")
	Equal(t, lastSaid(result) == long, true)

	// How far the reader falls behind depends on the machine. If it loses any piece, it must be told.
	reader := answerReader{t: t}
	reader.attach(stalled)
	answer := reader.readToEnd()
	Equal(t, strings.HasPrefix(long, answer), true)
	Equal(t, reader.noticed, answer != long)
	Equal(t, reader.lastName, "values")
}

func TestReleasedThreadTakesABackgroundRun(t *testing.T) {
	m, _ := upgraded(t)
	server := m.serve()
	Equal(t, server.do(200, "GET "+sampleServedThread+"/runs", "").Raw, "[]\n")
	run := server.do(200, "POST "+sampleServedThread+"/runs", approveOneAsk).Get("run_id").Str
	Contains(t, lastSaid(server.do(200, "GET /runs/"+run+"/join", "")), `refunded {"n":8} for T-2`)
}
