package middleware

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/fault"
	"patchbay/internal/text/jsontext"
)

// event is a moment at which a team's program can be asked.
type event string

const (
	eventInput      event = "input"
	eventOutput     event = "output"
	eventToolCall   event = "tool_call"
	eventToolResult event = "tool_result"
)

// action is what the program answers.
type action string

const (
	actionAllow   action = "allow"
	actionDeny    action = "deny"
	actionReplace action = "replace"
)

// question is what the program reads on stdin.
type question struct {
	Event     event             `json:"event"`
	Thread    string            `json:"thread"`
	Run       string            `json:"run"`
	Context   map[string]string `json:"context"`
	Tool      string            `json:"tool,omitempty"`
	CallID    string            `json:"call_id,omitempty"`
	Arguments json.RawMessage   `json:"arguments,omitempty"`
	Text      string            `json:"text,omitempty"`
}

// command asks a team's own program, which it runs once for each question.
type command struct {
	config Config
	host   Host
}

func newCommand(config Config, host Host) (Middleware, error) {
	if len(config.Command) == 0 || config.Command[0] == "" {
		return Middleware{}, errors.New(`needs command, a list such as ["sh", "check.sh"]`)
	}
	program := command{config: config, host: host}
	if len(config.On) == 0 {
		return Middleware{Check: program.askAboutCall}, nil
	}
	var hooks Middleware
	for _, name := range config.On {
		switch event(name) {
		case eventInput:
			hooks.Input = program.askAboutText(eventInput)
		case eventOutput:
			hooks.Model = screenOutput(program.askAboutText(eventOutput))
		case eventToolCall:
			hooks.Check = program.askAboutCall
		case eventToolResult:
			hooks.Tool = screenResults(program.askAboutResult)
		default:
			return Middleware{}, fmt.Errorf(
				"has the unknown event %q in on; the events are input, output, tool_call and tool_result", name)
		}
	}
	return hooks, nil
}

func (c command) askAboutText(moment event) TextHook {
	return func(ctx context.Context, run Run, text string) (string, error) {
		asked := newQuestion(moment, run)
		asked.Text = text
		return c.ask(ctx, asked)
	}
}

func (c command) askAboutCall(ctx context.Context, call ToolCall) (string, error) {
	return c.ask(ctx, newCallQuestion(eventToolCall, call))
}

func (c command) askAboutResult(ctx context.Context, call ToolCall, text string) (string, error) {
	asked := newCallQuestion(eventToolResult, call)
	asked.Text = text
	return c.ask(ctx, asked)
}

func newQuestion(moment event, run Run) question {
	// The program gets an object, and never null, even if the run has no context.
	values := map[string]string{}
	maps.Copy(values, run.Context)
	return question{Event: moment, Thread: run.Thread, Run: run.ID, Context: values}
}

func newCallQuestion(moment event, call ToolCall) question {
	asked := newQuestion(moment, call.Run)
	asked.Tool = call.Name
	asked.CallID = call.Call.ID
	asked.Arguments = jsontext.Embed(call.Arguments)
	return asked
}

// ask runs the program, and returns the text or the arguments to go on with.
func (c command) ask(ctx context.Context, asked question) (string, error) {
	// This cannot fail, since Embed has made sure that the arguments are JSON.
	input, _ := json.Marshal(asked)
	output, err := c.host.Run(ctx, c.config, string(input)+"\n")
	if err != nil {
		// The lines after the first are what it printed. They may hold the run's context, which the model must not see.
		slog.Debug("a middleware command failed", "command", c.config.Command[0], "error", err)
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return "", c.conceal(ctx, fmt.Errorf("the agent's middleware failed (%s)", reason))
	}
	text, err := readAnswer(asked, output)
	if errors.Is(err, errNoValidAnswer) {
		return "", c.conceal(ctx, err)
	}
	return text, fault.Public(fault.Refused, err)
}

// conceal keeps a failure of the program from the caller of a served run.
func (c command) conceal(ctx context.Context, err error) error {
	report := fault.Report{Cause: fault.Middleware, Detail: c.config.Command[0] + ": " + err.Error()}
	return fault.Conceal(ctx, fault.Mark(err, report))
}

var errNoValidAnswer = errors.New("the agent's middleware gave no valid answer; " +
	`it must print {"action": "allow"}, "deny" or "replace"`)

// readAnswer applies what the program printed. Anything but a clear answer denies.
func readAnswer(asked question, output string) (string, error) {
	var answer map[string]gjson.Result
	if jsontext.Valid(output) {
		answer = jsontext.Fields(gjson.Parse(output))
	}
	aboutArguments := asked.Event == eventToolCall
	switch action(answer["action"].Str) {
	case actionAllow:
		if aboutArguments {
			return string(asked.Arguments), nil
		}
		return asked.Text, nil
	case actionDeny:
		return "", errors.New(cmp.Or(answer["message"].Str, "the agent's middleware does not allow it"))
	case actionReplace:
		if aboutArguments && answer["arguments"].IsObject() {
			return answer["arguments"].Raw, nil
		}
		if !aboutArguments && answer["text"].Type == gjson.String {
			return answer["text"].Str, nil
		}
	}
	return "", errNoValidAnswer
}
