package threads

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"patchbay/internal/agent/llm"
	"patchbay/internal/text/sanitize"
)

const maxTitleBytes = 200

// Step is one thing that happened in a thread. It is a stored format.
type Step struct {
	// Seq counts the steps that were stored before this one.
	Seq int `json:"-"`
	// From is set in a step that begins a branch. It is the checkpoint that the step goes on from.
	From *int `json:"from,omitempty"`

	Message *llm.Message `json:"message,omitempty"`
	// Context holds the values of the run that a person's message began.
	Context map[string]string `json:"context,omitempty"`
	// Whole is the text of a tool's result that was cut for the model.
	Whole string `json:"whole,omitempty"`
	// Loaded names the tools that a search has given the model.
	Loaded []string `json:"loaded,omitempty"`

	// Plan covers the calls of the last answer. It is stored when a person must decide, and again once they have.
	Plan *Plan `json:"plan,omitempty"`

	// Started holds the ids of calls that are about to run, and Writes says that they are not read-only.
	Started []string `json:"started,omitempty"`
	Writes  bool     `json:"writes,omitempty"`
	// Change is what the one call in Started is about to do to a file.
	Change *Change `json:"change,omitempty"`

	// Dismissed means that the person has ended the turn, and wants no answer to it.
	Dismissed bool `json:"dismissed,omitempty"`

	Summary *Summary `json:"summary,omitempty"`
	Sandbox *Sandbox `json:"sandbox,omitempty"`
}

// Sandbox names the sandbox that a thread works in from here on, or records that it is gone.
type Sandbox struct {
	ID   string `json:"id,omitempty"`
	Lost bool   `json:"lost,omitempty"`
}

// Fragment is what is stored of an answer that broke off.
func Fragment(answer llm.Message) *llm.Message {
	return &llm.Message{
		Role:      llm.Assistant,
		Model:     answer.Model,
		Text:      answer.Text,
		Reasoning: answer.Reasoning,
		CutShort:  true,
	}
}

// BrokeOff reports whether a message is a Fragment.
// An answer that its model ended at a limit is cut short too, but it has the parts that come with a stream's end.
func BrokeOff(message llm.Message) bool {
	ended := message.Native != nil || message.Calls != nil || message.Usage != llm.Usage{}
	return message.CutShort && !ended
}

// Summary stands, for the model, in place of the first messages of a thread.
type Summary struct {
	Text string `json:"text"`
	// Messages is how many messages it stands for.
	Messages int `json:"messages"`
}

// title is the title that the step gives to a thread which has none. Only a person's message gives one.
func (s Step) title() string {
	if s.Message == nil || s.Message.Role != llm.User {
		return ""
	}
	text := strings.TrimSpace(s.Message.Text)
	start := text[:min(len(text), maxTitleBytes)]
	return sanitize.Line(strings.ToValidUTF8(start, ""))
}

func scanStep(rows *sql.Rows) (Step, error) {
	var step Step
	var body sql.RawBytes
	if err := rows.Scan(&step.Seq, &body); err != nil {
		return Step{}, err
	}
	err := json.Unmarshal(body, &step)
	return step, err
}

// Load reads a thread's steps into the state of its latest branch.
func (s *Store) Load(ctx context.Context, thread string) (*State, error) {
	steps, err := collect(ctx, s.db, scanStep, `SELECT seq, body FROM steps WHERE thread = $1 ORDER BY seq`, thread)
	if err != nil {
		return nil, fmt.Errorf("cannot read thread %s: %w", thread, err)
	}
	return addUp(steps, len(steps), nil), nil
}
