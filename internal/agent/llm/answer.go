package llm

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// reader puts one answer together. What an event costs must not grow with the events before it.
type reader interface {
	read(event gjson.Result) error
	// finish is called after the last event of a complete answer.
	finish() error
}

// brokenStreamError is a failure after the request was accepted.
type brokenStreamError struct{ error }

// answer gathers a streamed message.
type answer struct {
	Message
	text, reasoning strings.Builder
	stream          func(Delta)
	// complete is set once the provider has said that the answer is over.
	complete bool
}

func (a *answer) addText(text string) {
	a.text.WriteString(text)
	a.emit(Delta{Text: text})
}

func (a *answer) addReasoning(text string) {
	a.reasoning.WriteString(text)
	a.emit(Delta{Text: text, Reasoning: true})
}

func (a *answer) emit(delta Delta) {
	if a.stream != nil && delta.Text != "" {
		a.stream(delta)
	}
}

// addNative adds blocks to the form in which the model will get its answer back.
func (a *answer) addNative(blocks ...part) error {
	for _, block := range blocks {
		encoded, err := encode(block)
		if err != nil {
			return err
		}
		a.Native = append(a.Native, string(encoded))
	}
	return nil
}

// stop takes the reason for which an answer ended, in any API's words.
func (a *answer) stop(reason string) error {
	how := endingOf(reason)
	switch how {
	case endedFaulty:
		return brokenStreamError{fmt.Errorf("its answer was faulty (%s)", reason)}
	case endedByFilter:
		const format = "its provider stopped the answer (%s). Reword the request, or start a new thread"
		return filteredError{fmt.Errorf(format, reason)}
	}
	a.CutShort = how == endedAtLimit
	return nil
}

// fragment returns what has arrived of an answer that failed.
func (a *answer) fragment() Message {
	return Message{Role: Assistant, Model: a.Model, Text: a.Text, Reasoning: a.Reasoning, CutShort: true}
}
