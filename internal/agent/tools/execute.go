package tools

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/proc"
	"patchbay/internal/text/redact"
)

// Shell runs a command line, and returns all that it printed.
type Shell func(ctx context.Context, command string) (string, error)

// ExecuteTool returns the tool that runs commands through a shell. where tells the model where they run.
func ExecuteTool(shell Shell, where string, secrets *redact.Redactor) Tool {
	return Tool{
		Tool: llm.Tool{
			Name:        Execute,
			Description: "Run a shell command " + where + ". It has no input, and nothing that it starts outlives it.",
			Schema:      Schema(Parameter{Name: "command", Type: String, Required: true}),
		},
		Run: func(ctx context.Context, call Call) Result {
			ctx = proc.WithEcho(ctx, call.Output)
			output, err := shell(ctx, CommandLine(call.Arguments))
			if fault.Describe(err).Cause == fault.Sandbox {
				return Fault(ctx, err)
			}
			output = MaskCut(secrets, output, err != nil)
			if err != nil {
				return Result{Text: strings.TrimSpace(output + "\n" + err.Error()), Failed: true}
			}
			return Result{Text: output}
		},
	}
}

// CommandLine returns the command in a call's arguments. Approval reads it here too, so it judges the line that runs.
func CommandLine(arguments string) string { return gjson.Get(arguments, "command").Str }

// CutExitCode parts the result of a failed command into what it printed and its exit code.
// A command that was killed, or that never started, has no code.
func CutExitCode(result string) (output string, code int, exited bool) {
	lastLine := strings.LastIndexByte(result, '\n') + 1
	digits, exited := strings.CutPrefix(result[lastLine:], "exit ")
	code, err := strconv.Atoi(digits)
	if !exited || err != nil {
		return result, 0, false
	}
	return result[:lastLine], code, true
}

// minKeyLength keeps a stand-in for a key, such as "none", from taking other variables with it.
const minKeyLength = 8

// WithoutKeys returns env without the variables that keys names, and without any other that holds one of its values.
func WithoutKeys(env, keys envvars.Map) envvars.Map {
	values := slices.Collect(maps.Values(keys))
	env = maps.Clone(env)
	maps.DeleteFunc(env, func(name, value string) bool {
		_, named := keys.Lookup(name)
		holdsKey := len(value) >= minKeyLength && slices.Contains(values, value)
		return named || holdsKey
	})
	return env
}

// HostShell returns a shell that runs commands in dir, outside any sandbox.
func HostShell(watchdog *proc.Watchdog, dir string, env envvars.Map, timeout time.Duration) Shell {
	return func(ctx context.Context, command string) (string, error) {
		program, args := shellCommand(command, dir)
		cmd, err := proc.Command(program, args, dir, env)
		if err != nil {
			return "", err
		}
		output, err := watchdog.Run(ctx, proc.Job{Cmd: cmd, Timeout: timeout, Merge: true})
		return output.Stdout, err
	}
}

// shellCommand prefers bash to sh, since models write their commands for bash.
func shellCommand(command, dir string) (program string, args []string) {
	if runtime.GOOS == "windows" {
		return "powershell", []string{"-NoProfile", "-NonInteractive", "-Command", command}
	}
	if _, err := proc.LookPath("/bin/bash", dir, ""); err == nil {
		return "/bin/bash", []string{"-c", command}
	}
	return "/bin/sh", []string{"-c", command}
}
