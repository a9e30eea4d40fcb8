// Package activity is the record of every tool call, which all of a person's patchbay processes share. It holds
// names, times and sizes, and never arguments, results or the texts of errors.
//
// A Recorder (recorder.go) queues calls, and appends them to the Store (store.go) away from the caller. The store is
// a folder of numbered files of JSON lines. Nothing in it is locked or renamed, so no process ever waits for another.
// A Follower (follower.go) reads what has been added, and Usage (usage.go) counts the calls of one server.
package activity

import (
	"encoding/json"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// version is in the name of each file, and on each line.
const version = 1

// Outcome is how a call ended.
type Outcome string

// These are the outcomes.
const (
	OK Outcome = "ok"
	// ToolError is a result that the tool itself marked as an error.
	ToolError Outcome = "error"
	// Failed is a call that the server refused, or whose connection failed.
	Failed Outcome = "failed"
	// Unsent is a call that patchbay turned down, or whose server does not work.
	Unsent    Outcome = "unsent"
	TimedOut  Outcome = "timeout"
	Cancelled Outcome = "cancelled"
	// Unknown is a call that was sent over a connection which broke before the answer.
	Unknown Outcome = "unknown"
)

// Record is one call that has ended.
type Record struct {
	// Time is when the call began.
	Time time.Time
	// Client is a face of patchbay, or the name that a client of the gateway gave itself.
	Client string
	// Project is the path of the project that the call was made in.
	Project string
	Server  string
	Tool    string
	// Duration is how long the caller waited, which includes any start of the server.
	Duration time.Duration
	// Bytes is the size of the result as JSON.
	Bytes   int
	Outcome Outcome

	// serverID tells the server from others of its name.
	serverID string
	// toolID is set if Tool is not the exact name, because that had to be masked, escaped or cut.
	toolID string
}

// storedLine is a Record as it is written.
type storedLine struct {
	Version  int       `json:"version"`
	Time     time.Time `json:"time"`
	Client   string    `json:"client"`
	Project  string    `json:"project"`
	Server   string    `json:"server"`
	Tool     string    `json:"tool"`
	Micros   int64     `json:"micros"`
	Bytes    int       `json:"bytes"`
	Outcome  Outcome   `json:"outcome"`
	ServerID string    `json:"serverId"`
	ToolID   string    `json:"toolId,omitempty"`
}

func (r Record) encode(encoder *json.Encoder) error {
	return encoder.Encode(storedLine{
		Version:  version,
		Time:     r.Time.UTC().Truncate(time.Microsecond),
		Client:   r.Client,
		Project:  r.Project,
		Server:   r.Server,
		Tool:     r.Tool,
		Micros:   r.Duration.Microseconds(),
		Bytes:    r.Bytes,
		Outcome:  r.Outcome,
		ServerID: r.serverID,
		ToolID:   r.toolID,
	})
}

// parseRecord returns false for a line that is torn, foreign or of another version. It is several times as fast as
// encoding/json, which counts when the whole store is read.
func parseRecord(line string) (Record, bool) {
	if !gjson.Valid(line) {
		return Record{}, false
	}
	var r Record
	isKnownVersion := false
	for key, value := range jsontext.Members(gjson.Parse(line)) {
		switch key {
		case "version":
			isKnownVersion = value.Num == version
		case "time":
			r.Time = value.Time()
		case "client":
			r.Client = value.Str
		case "project":
			r.Project = value.Str
		case "server":
			r.Server = value.Str
		case "tool":
			r.Tool = value.Str
		case "micros":
			r.Duration = max(0, time.Duration(value.Int())*time.Microsecond)
		case "bytes":
			r.Bytes = max(0, int(value.Int()))
		case "outcome":
			r.Outcome = Outcome(value.Str)
		case "serverId":
			r.serverID = value.Str
		case "toolId":
			r.toolID = value.Str
		}
	}
	return r, isKnownVersion && !r.Time.IsZero() && r.Outcome != ""
}
