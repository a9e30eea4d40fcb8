package mcp

import (
	"context"
	"slices"
	"sync"

	"patchbay/mcp/tool"
)

// Inbox queues questions for a person. None is dropped: each waits until it is answered or withdrawn.
type Inbox struct {
	changed func()
	mu      sync.Mutex
	waiting []*Waiting
}

// Waiting is a question in an Inbox.
type Waiting struct {
	tool.Question
	answer chan tool.Answer
}

// NewInbox returns an Inbox that calls changed when its queue changes.
func NewInbox(changed func()) *Inbox { return &Inbox{changed: changed} }

// Ask queues a question and waits for its answer.
func (in *Inbox) Ask(ctx context.Context, question tool.Question) tool.Answer {
	waiting := &Waiting{question, make(chan tool.Answer, 1)}
	in.edit(func(queue []*Waiting) []*Waiting { return append(queue, waiting) })
	defer in.edit(func(queue []*Waiting) []*Waiting {
		return slices.DeleteFunc(queue, func(other *Waiting) bool { return other == waiting })
	})
	select {
	case answer := <-waiting.answer:
		return answer
	case <-ctx.Done():
		return tool.Answer{Action: tool.Cancel}
	}
}

func (in *Inbox) edit(change func([]*Waiting) []*Waiting) {
	in.mu.Lock()
	in.waiting = change(slices.Clone(in.waiting))
	in.mu.Unlock()
	in.changed()
}

// Waiting lists the open questions, oldest first.
func (in *Inbox) Waiting() []*Waiting {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.waiting
}

// Reply answers the question. Only the first reply counts.
func (w *Waiting) Reply(answer tool.Answer) {
	select {
	case w.answer <- answer:
	default:
	}
}
