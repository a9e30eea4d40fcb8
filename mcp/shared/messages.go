package shared

import (
	"bufio"
	"encoding/json"
	"io"
	"time"
)

// Action is what a caller wants of the holder.
type Action string

// These are the actions. Any build may ask any other for ActionStop and ActionList, so their names and the members
// that they use must never change.
const (
	ActionAttach  Action = "attach"
	ActionRestart Action = "restart"
	ActionFind    Action = "find"
	ActionStop    Action = "stop"
	ActionList    Action = "list"
)

// Request is the first line from a caller.
type Request struct {
	Action Action `json:"action"`
	Build  string `json:"build"`
	// Name is the server to stop, or "" for all of them.
	Name string `json:"name,omitempty"`
	// File, if set, limits a stop to the launches that have it. A build that does not know it stops all of the name.
	File string `json:"file,omitempty"`
	// Launch is decoded only if the builds are equal, since another build may give it another shape.
	Launch json.RawMessage `json:"launch,omitempty"`
	// StartTimeout is how long the caller waits for the server to start.
	StartTimeout time.Duration `json:"startTimeout,omitempty"`
	// OnlyLists is that of the Client.
	OnlyLists bool `json:"onlyLists,omitempty"`
	// Edition is that of the Client.
	Edition Edition `json:"edition,omitzero"`
}

// Reply is the first line from the holder.
type Reply struct {
	Build string `json:"build"`
	// HolderPID is the process id of the holder itself.
	HolderPID int `json:"holderPid"`
	// Error says why the request failed.
	Error string `json:"error,omitempty"`
	// SetupFault means that asking again is of no use until the person changes something.
	SetupFault bool `json:"setupFault,omitempty"`
	// Leaving means that the holder is about to end and has done nothing, so the caller may start another.
	Leaving bool `json:"leaving,omitempty"`
	// Servers holds those that were stopped, or else those that run.
	Servers []Server `json:"servers,omitempty"`
	// Welcome is the answer to ActionAttach.
	Welcome Welcome `json:"welcome,omitzero"`
}

// Server is one process of the holder's.
type Server struct {
	Name string `json:"name"`
	// PID is 0 while the server starts.
	PID     int `json:"pid"`
	Callers int `json:"callers"`
	// File is that of its launch, and Variables are those of its edition.
	File      string   `json:"file,omitempty"`
	Variables []string `json:"variables,omitempty"`
}

// Welcome describes the process that a caller has attached to.
type Welcome struct {
	PID int `json:"pid"`
	// Protocol is the revision that the server itself speaks.
	Protocol string `json:"protocol"`
	// Afresh, if set, tells the person that the last process was lost. It is sent until a tool has been called.
	Afresh string `json:"afresh,omitempty"`
	// Apart, if set, tells the person why an older process of the same name is not the one that they get.
	Apart string `json:"apart,omitempty"`
}

// eventMark starts the line of an Event. No line of JSON starts with it.
const eventMark = '!'

// Event is a line of the holder's own, between those of MCP. One of its fields is set.
type Event struct {
	Log *LogLine `json:"log,omitempty"`
	// End is the last line of a connection.
	End *EndError `json:"end,omitempty"`
}

// LogLine is a line of the server's log. Its secrets are not masked.
type LogLine struct {
	Time time.Time `json:"time"`
	// Source is one of those of package journal.
	Source string `json:"source"`
	Text   string `json:"text"`
	// Past means that the line is from before this caller attached.
	Past bool `json:"past,omitempty"`
}

// EndError says why a session has ended.
type EndError struct {
	Reason string `json:"reason"`
	// Stopped means that the person has stopped the server, so only a new request should start it again.
	Stopped bool `json:"stopped,omitempty"`
	// Restarted means that the person has asked for a new process, which callers may attach to at once.
	Restarted bool `json:"restarted,omitempty"`
	// HolderGone means that the holder has ended without a word.
	HolderGone bool `json:"-"`
}

func (e *EndError) Error() string { return e.Reason }

// WriteEvent sends an event in one write, which keeps it apart from the lines that others write.
func WriteEvent(w io.Writer, event Event) error {
	encoded, err := json.Marshal(event)
	if err != nil {
		return err
	}
	line := append([]byte{eventMark}, encoded...)
	_, err = w.Write(append(line, '\n'))
	return err
}

func readLine[T Request | Reply | Event](reader *bufio.Reader) (T, error) {
	var message T
	line, err := reader.ReadBytes('\n')
	if err != nil {
		return message, err
	}
	err = json.Unmarshal(line, &message)
	return message, err
}
