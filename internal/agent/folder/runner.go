package folder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unicode"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
	"patchbay/internal/settings"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/proc"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/mcp/tool"
)

// Runner runs a folder's own programs. They run in the folder, with the short list of variables that a server gets.
type Runner struct {
	Dir      string
	Settings func() settings.Settings
	// Shell is the environment in which patchbay was started.
	Shell    envvars.Map
	Watchdog *proc.Watchdog
	Secrets  *redact.Redactor
}

// Program is one run of a folder's tool or middleware.
type Program struct {
	Command []string
	// Env holds the variables that the folder sets. Their values may hold ${VAR}.
	Env map[string]string
	// Given holds the variables that patchbay sets. Their values are never expanded.
	Given envvars.Map
	// Timeout is in seconds. Zero stands for the usual limit of a tool call.
	Timeout float64
	Input   string
}

func (p Program) command(dir string, env envvars.Map) (*exec.Cmd, error) {
	return proc.Command(p.Command[0], p.Command[1:], dir, env)
}

// Run returns the program's standard output. After its first line, an error holds what the program printed.
func (r Runner) Run(ctx context.Context, program Program) (string, error) {
	current := r.Settings()
	env, err := r.environment(program, current.Env)
	if err != nil {
		return "", fault.Private(fault.Program, err)
	}
	cmd, err := program.command(r.Dir, env)
	if err != nil {
		return "", fault.Private(fault.Program, err)
	}
	timeout := time.Duration(program.Timeout * float64(time.Second))
	job := proc.Job{Cmd: cmd, Input: program.Input, Timeout: cmp.Or(timeout, current.ToolTimeout)}
	output, err := r.Watchdog.Run(ctx, job)
	if err != nil && cmd.Process == nil && ctx.Err() == nil {
		return "", fault.Private(fault.Program, r.Secrets.Error(err))
	}
	if err != nil {
		printed := tools.MaskCut(r.Secrets, output.Stdout, true) + tools.MaskCut(r.Secrets, output.Stderr, true)
		message := strings.TrimSpace(err.Error() + "\n" + printed)
		return "", r.Secrets.Error(errors.New(message))
	}
	return tools.MaskCut(r.Secrets, output.Stdout, false), nil
}

// environment returns a program's variables, and tells the redactor of the values that the folder gives it.
func (r Runner) environment(program Program, available settings.Env) (envvars.Map, error) {
	resolver := available.Resolver()
	lookUp := func(name string) (string, bool) {
		r.Secrets.Add(name, available.Get(name))
		return resolver.Lookup(name)
	}
	env := proc.Inherited(r.Shell)
	for name, value := range program.Env {
		expanded, err := resolver.Expand(value, lookUp)
		if err != nil {
			return nil, fmt.Errorf("env.%s: %w", name, err)
		}
		r.Secrets.Add(name, expanded)
		env.Set(name, expanded)
	}
	maps.Copy(env, program.Given)
	return env, nil
}

// Tool makes an authored tool callable.
func (r Runner) Tool(authored Tool) tools.Tool {
	return tools.Tool{
		Tool:       llm.Tool{Name: authored.Name, Description: authored.Description, Schema: authored.Schema},
		ReadOnly:   authored.ReadOnly,
		Idempotent: authored.Idempotent,
		Identity:   func() string { return authored.identity(r.Dir) },
		Run:        func(ctx context.Context, call tools.Call) tools.Result { return r.call(ctx, authored, call) },
	}
}

func (r Runner) call(ctx context.Context, authored Tool, call tools.Call) tools.Result {
	ctx = proc.WithEcho(ctx, call.Output)
	output, err := r.Run(ctx, Program{
		Command: authored.Command,
		Env:     authored.Env,
		Given:   callVariables(call),
		Timeout: authored.Timeout,
		Input:   jsontext.Compact(call.Arguments) + "\n",
	})
	if fault.Describe(err).Cause == fault.Program {
		return tools.Fault(ctx, err)
	}
	if err != nil {
		return tools.Failure("%v", err)
	}
	return tools.Result{Text: output}
}

// callVariables returns the variables that tell a program about its call.
func callVariables(call tools.Call) envvars.Map {
	// The copy is never nil, so a call with no context gives {} and not null.
	values := map[string]string{}
	maps.Copy(values, call.Context)
	encoded, _ := json.Marshal(values) // Strings always encode.
	variables := envvars.Map{
		"PATCHBAY_CALL_ID":   call.ID,
		"PATCHBAY_THREAD_ID": call.Thread,
		"PATCHBAY_CONTEXT":   string(encoded),
	}
	// Two keys may give one name, and sorting makes the same one win every time.
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// No variable can hold a zero byte.
		if !strings.Contains(values[key], "\x00") {
			variables["PATCHBAY_CONTEXT_"+variableName(key)] = values[key]
		}
	}
	return variables
}

// variableName turns a key of the context into the end of a variable's name.
func variableName(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || tool.OutsideName(r) {
			return '_'
		}
		return unicode.ToUpper(r)
	}, key)
}

// programs lists the commands of the folder's tools and middleware.
func (f *Folder) programs() []Program {
	var all []Program
	for _, authored := range f.Tools {
		all = append(all, Program{Command: authored.Command, Env: authored.Env})
	}
	for _, entry := range f.Middleware {
		if entry.Command != nil {
			all = append(all, Program{Command: entry.Command, Env: entry.Env})
		}
	}
	return all
}
