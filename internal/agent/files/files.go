// Package files holds the agent's file tools, which are confined to one root folder and to the agent's memory.
//
// Every call takes the same steps. It opens a session, and locates its path in a volume, which is the disk or the
// memory. The Guard then rules on that place, and only then does the tool read, search or write.
package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/textfile"

	"github.com/tidwall/gjson"
)

// Files is what the tools may reach.
type Files struct {
	// Root returns the folder, and a function that releases it. It is nil when memory is all there is.
	Root func(context.Context) (dir string, release func(), err error)
	// Mount is the root's path inside a sandbox.
	Mount  string
	Memory *Memory
	// Guard is asked at each call, since finding the protected files takes time that most steps need not spend.
	Guard func() Guard
	// Secrets masks what a tool is about to cut short, since half a secret would not be recognised later.
	Secrets *redact.Redactor
}

// session is the files for the length of one call.
type session struct {
	Files
	guard checker
	// dir is the root's path with its links resolved. dir and root are unset when memory is all there is.
	dir     string
	root    *os.Root
	release func()
}

// open starts a session, which the caller must close.
func (f Files) open(ctx context.Context) (*session, error) {
	guard := f.Guard()
	s := &session{Files: f, guard: checker{Guard: guard}}
	s.Secrets = cmp.Or(f.Secrets, &redact.Redactor{})
	if f.Root == nil {
		return s, nil
	}
	dir, release, err := f.Root(ctx)
	if err != nil {
		return nil, err
	}
	s.dir = textfile.Resolve(dir)
	s.root, err = os.OpenRoot(s.dir)
	if err != nil {
		release()
		return nil, err
	}
	s.release = release
	s.guard = newChecker(guard, s.dir, f.Mount)
	return s, nil
}

func (s *session) close() {
	if s.root != nil {
		_ = s.root.Close() // Nothing is written through the handle of the folder itself.
		s.release()
	}
}

// arguments holds the members of a call's JSON object.
type arguments = map[string]gjson.Result

// action is the work of one tool on a place that the guard has not denied.
type action func(s *session, ctx context.Context, at place, args arguments) (tools.Result, error)

// fileTool joins the steps that all file tools share to the work of one of them.
type fileTool struct {
	files      Files
	operations []Operation
	action     action
	// change is nil for a tool that only reads.
	change change
}

// reader returns a tool that only reads.
func (f Files) reader(definition llm.Tool, read action) tools.Tool {
	return fileTool{files: f, operations: []Operation{Read}, action: read}.asTool(definition)
}

// writer returns a tool that changes one file.
func (f Files) writer(definition llm.Tool, edit change, operations ...Operation) tools.Tool {
	save := func(s *session, ctx context.Context, at place, args arguments) (tools.Result, error) {
		return s.save(ctx, edit, at, args)
	}
	return fileTool{files: f, operations: operations, action: save, change: edit}.asTool(definition)
}

func (t fileTool) asTool(definition llm.Tool) tools.Tool {
	return tools.Tool{
		Tool:     definition,
		ReadOnly: t.change == nil,
		Identity: func() string { return "built in" },
		Inspect:  t.inspect,
		Run:      t.run,
	}
}

// check locates the path that a call names, and rules on it.
func (t fileTool) check(s *session, args arguments) (place, tools.Effect) {
	at, err := s.locate(args["path"].Str)
	if err != nil {
		return place{}, tools.Effect{Denied: err.Error()}
	}
	return at, s.guard.checkAll(at, t.operations)
}

func (t fileTool) inspect(ctx context.Context, rawArguments string) tools.Effect {
	s, err := t.files.open(ctx)
	if err != nil {
		return tools.Effect{Denied: fault.Conceal(ctx, fault.Private(fault.Sandbox, err)).Error()}
	}
	defer s.close()
	args := jsontext.Fields(gjson.Parse(rawArguments))
	at, effect := t.check(s, args)
	if effect.Denied != "" || t.change == nil {
		return effect
	}
	effect.Diff, err = s.preview(ctx, t.change, at, args)
	if fault.Describe(err).Cause == fault.Store {
		err = fault.Conceal(ctx, err)
	}
	if err != nil {
		effect.Denied = err.Error()
	}
	return effect
}

// run rules on the path again, since the files may have changed since the call was inspected.
func (t fileTool) run(ctx context.Context, call tools.Call) tools.Result {
	s, err := t.files.open(ctx)
	if err != nil {
		return tools.Fault(ctx, fault.Private(fault.Sandbox, err))
	}
	defer s.close()
	args := jsontext.Fields(gjson.Parse(call.Arguments))
	at, effect := t.check(s, args)
	if effect.Denied != "" {
		return tools.Failure("%s", effect.Denied)
	}
	result, err := t.action(s, ctx, at, args)
	if errors.Is(err, fs.ErrNotExist) {
		return tools.Failure("%s does not exist", at.shown())
	}
	if fault.Describe(err).Cause == fault.Store {
		return tools.Fault(ctx, err)
	}
	if err != nil {
		return tools.Failure("%v", err)
	}
	return result
}
