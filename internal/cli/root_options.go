package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"patchbay/internal/agent"
	"patchbay/internal/agent/cmdline"
	"patchbay/internal/gateway"
)

const (
	promptFlag = "non-interactive"
	// latestThread is the value of -r when it is given no id.
	latestThread = "latest"
)

// rootOptions says how the agent runs, in the panel or headless.
type rootOptions struct {
	prompt       string
	model        string
	resume       string
	autoApprove  bool
	yolo         bool
	allow        []string
	commandTexts []string
	contextPairs []string
	maxTurns     int
	listen       string
	watch        []string
	require      []string
	timeoutText  string
	quiet        bool
	json         bool

	// The complete method works out the rest from the flags.
	headless bool
	timeout  time.Duration
	context  map[string]string
	commands []cmdline.Pattern
}

func (o *rootOptions) register(root *cobra.Command) {
	flags := root.Flags()
	flags.StringVarP(&o.prompt, promptFlag, "n", "", "answer this `prompt` with no panel; piped input is appended")
	flags.StringVarP(&o.model, "model", "M", "", "the `provider:model` to use")
	flags.StringVarP(&o.resume, "resume", "r", "", "resume the thread with this `id`, or the latest")
	flags.Lookup("resume").NoOptDefVal = latestThread
	flags.BoolVarP(&o.autoApprove, "auto-approve", "y", false,
		"let a model approve the calls that you evidently asked for")
	flags.BoolVar(&o.yolo, "yolo", false, "run every call without asking")
	flags.StringArrayVar(&o.allow, "allow-tool", nil,
		"run the tools that match this `pattern` without asking; repeat it for more")
	flags.StringArrayVar(&o.commandTexts, "allow-command", nil,
		"run the shell commands that match this `pattern`, such as 'go test *', without asking; repeat it for more")
	flags.StringArrayVar(&o.contextPairs, "context", nil,
		"a `key=value` for middleware and authored tools; repeat it for more")
	flags.IntVar(&o.maxTurns, "max-turns", agent.DefaultMaxTurns, "stop after this many calls of the model")
	flags.StringVar(&o.listen, "listen", "", "also serve the gateway over HTTP on this loopback `address`")
	flags.StringArrayVar(&o.watch, "watch", nil,
		"restart a local server when the source in this `path` (or SERVER=PATH) changes; repeat it for more")
	flags.StringArrayVar(&o.require, "require", nil,
		"with -n: fail at once unless this `server` is ok; repeat it for more")
	flags.StringVar(&o.timeoutText, "timeout", "", "with -n: stop after this `time`, in seconds or as 5m")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "with -n: say nothing about the servers")
	flags.BoolVar(&o.json, "json", false, "with -n: stream events as JSON lines")
}

// takeArgs accepts one argument only, the id in `-r ID`. The flag's value is optional, so cobra leaves that word
// among the arguments.
func (o *rootOptions) takeArgs(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if len(args) == 1 && o.resume == latestThread {
		o.resume = args[0]
		return nil
	}
	return noSuchCommand(root, args[0])
}

// complete checks the flags, and parses those whose values have a form of their own.
func (o *rootOptions) complete(root *cobra.Command) error {
	isGiven := root.Flags().Changed
	o.headless = isGiven(promptFlag)
	if err := o.checkCombination(isGiven); err != nil {
		return err
	}

	var err error
	if isGiven("listen") {
		o.listen, err = gateway.Address(o.listen)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
	}
	if o.timeoutText != "" {
		o.timeout, err = parseDuration(o.timeoutText)
		if err != nil {
			return fmt.Errorf("--timeout %w", err)
		}
	}
	o.commands, err = parseCommandPatterns(o.commandTexts)
	if err != nil {
		return err
	}
	o.context, err = parseKeyValues(o.contextPairs)
	return err
}

func parseCommandPatterns(texts []string) ([]cmdline.Pattern, error) {
	if len(texts) > 0 && runtime.GOOS == "windows" {
		return nil, errors.New("--allow-command cannot judge PowerShell's commands; use --allow-tool execute")
	}
	var patterns []cmdline.Pattern
	for _, text := range texts {
		pattern, err := cmdline.ParsePattern(text)
		if err != nil {
			return nil, fmt.Errorf("--allow-command %q: %w", text, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func (o *rootOptions) checkCombination(isGiven func(flag string) bool) error {
	for _, name := range []string{"require", "timeout", "quiet", "json"} {
		if isGiven(name) && !o.headless {
			return fmt.Errorf("--%s works only with -n", name)
		}
	}
	switch {
	case o.headless && (o.autoApprove || o.yolo):
		return errors.New("-y and --yolo are for the panel. With -n, name what may run with --allow-tool PATTERN")
	case o.headless && isGiven("listen"):
		return errors.New("--listen is for the panel; drop it or -n")
	case o.headless && isGiven("watch"):
		return errors.New("--watch is for the panel; drop it or -n")
	case o.autoApprove && o.yolo:
		return errors.New("-y and --yolo contradict each other; drop one")
	case o.maxTurns < 1:
		return errors.New("--max-turns must be 1 or more")
	}
	return nil
}

// panelMode returns the approval mode that the flags choose, or else the configured one.
func (o *rootOptions) panelMode(configured agent.Mode) agent.Mode {
	switch {
	case o.yolo:
		return agent.Yolo
	case o.autoApprove:
		return agent.Auto
	}
	return configured
}

// threadToResume returns the id of the agent's thread that -r names, or "" without that flag.
func (o *rootOptions) threadToResume(ctx context.Context, owner *agent.Agent) (string, error) {
	if o.resume == "" {
		return "", nil
	}
	prefix := o.resume
	if prefix == latestThread {
		prefix = ""
	}
	thread, err := owner.Find(ctx, prefix)
	return thread.ID, err
}
