package mcp

import (
	"fmt"
	"sync"

	"github.com/tidwall/sjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/link"
	"patchbay/mcp/tool"
)

// calledProcess is the process that got a server's last call. Its pid is 0 if there is none.
type calledProcess struct {
	pid      int
	isShared bool
	// stoppedByRest means that its branch has been put to rest since. A shared process may have outlasted that.
	stoppedByRest bool
}

// calledProcesses are kept by the server's name, so they outlast a change of its entry. Its zero value is ready.
type calledProcesses struct {
	mu     sync.Mutex
	byName map[string]calledProcess
}

func (c *calledProcesses) last(name string) calledProcess {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byName[name]
}

// swap stores the process of a server's latest call, and returns that of the call before.
func (c *calledProcesses) swap(name string, latest calledProcess) calledProcess {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]calledProcess{}
	}
	before := c.byName[name]
	c.byName[name] = latest
	return before
}

func (c *calledProcesses) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byName, name)
}

// noteFreshStart adds to a result that the process is a new one, if it is shared, or if the last one was shared or put
// to rest. A model or an editor sees nothing but results.
func (s *server) noteFreshStart(result tool.Result, info link.Info) tool.Result {
	latest := calledProcess{pid: info.PID, isShared: s.grant.Spec().Sharing.On}
	if result.Raw == "" {
		// A call with no result can carry no note, so it leaves any news for the next.
		if s.hub.called.last(s.name).pid == 0 && info.Notices.Afresh == "" {
			s.hub.called.swap(s.name, latest)
		}
		return result
	}

	before := s.hub.called.swap(s.name, latest)
	wasReplaced := before.pid != 0 && before.pid != latest.pid
	// A short run has said so on stderr, when it connected.
	isFirstAfterLoss := before.pid == 0 && info.Notices.Afresh != "" && s.hub.opts.Live
	switch {
	case before.stoppedByRest && wasReplaced && info.Notices.Afresh == "":
		subject := fmt.Sprintf("the server %q was stopped while this client was idle, and", s.name)
		return withFreshStartNote(result, subject)
	case latest.isShared && (wasReplaced || isFirstAfterLoss):
		return withFreshStartNote(result, fmt.Sprintf("the shared server %q", s.name))
	case before.isShared && wasReplaced:
		return withFreshStartNote(result, fmt.Sprintf("the server %q is no longer shared, and", s.name))
	default:
		return result
	}
}

// withFreshStartNote adds a sentence that begins with subject to the content of a result.
func withFreshStartNote(result tool.Result, subject string) tool.Result {
	note := "Note from patchbay: " + subject + " has started afresh, so what earlier calls left in its memory is gone."
	raw, err := sjson.SetRaw(result.Raw, "content.-1", `{"type":"text","text":`+jsontext.Quote(note)+`}`)
	if err != nil {
		return result
	}
	return tool.ParseResult(raw)
}
