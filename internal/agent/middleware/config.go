package middleware

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Config is one of a folder's [[middleware]].
type Config struct {
	Type string `toml:"type"`

	PIIType       string `toml:"pii_type"`
	Pattern       string `toml:"pattern"`
	Strategy      string `toml:"strategy"`
	OnInput       *bool  `toml:"apply_to_input"`
	OnOutput      bool   `toml:"apply_to_output"`
	OnToolResults bool   `toml:"apply_to_tool_results"`

	RunLimit    *int `toml:"run_limit"`
	ThreadLimit *int `toml:"thread_limit"`

	MaxRetries   *int     `toml:"max_retries"`
	InitialDelay *float64 `toml:"initial_delay"`

	Models  []string          `toml:"models"`
	Key     string            `toml:"key"`
	Choices map[string]string `toml:"choices"`

	File string `toml:"file"`

	Command []string          `toml:"command"`
	On      []string          `toml:"on"`
	Timeout float64           `toml:"timeout"`
	Env     map[string]string `toml:"env"`
}

// Host is what middleware needs from outside.
type Host struct {
	// Run runs a program in the agent's folder, and returns what it printed.
	Run func(ctx context.Context, config Config, input string) (string, error)
	// AuditFile is where the audit goes, given the setting.
	AuditFile func(configured string) string
	Mask      func(string) string
	// User is who a run is for when its context does not say.
	User string
}

type kind struct {
	keys  string
	build func(Config, Host) (Middleware, error)
}

func kinds() map[string]kind {
	return map[string]kind{
		"pii":              {"pii_type pattern strategy apply_to_input apply_to_output apply_to_tool_results", newPII},
		"model_call_limit": {"run_limit thread_limit", newModelLimit},
		"tool_call_limit":  {"run_limit thread_limit", newToolLimit},
		"tool_retry":       {"max_retries initial_delay", newRetry},
		"model_fallback":   {"models", newFallback},
		"model_select":     {"key choices", newSelect},
		"audit":            {"file", newAudit},
		"command":          {"command on timeout env", newCommand},
	}
}

// Keys lists those that the config's type takes, and is nil for an unknown type.
func (c Config) Keys() []string {
	if kind, known := kinds()[c.Type]; known {
		return strings.Fields("type " + kind.keys)
	}
	return nil
}

// Build checks the config, and makes its middleware. It uses host only later, in a run.
func (c Config) Build(host Host) (Middleware, error) {
	kind, known := kinds()[c.Type]
	if !known {
		return Middleware{}, fmt.Errorf("needs a type: one of %s", strings.Join(slices.Sorted(maps.Keys(kinds())), ", "))
	}
	return kind.build(c, host)
}
