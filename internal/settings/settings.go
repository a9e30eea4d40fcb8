package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// These variables hold comma-separated names of project servers.
const (
	DeniedVariable  = "DEEPAGENTS_CODE_DISABLED_PROJECT_MCP_SERVERS"
	EnabledVariable = "DEEPAGENTS_CODE_DANGEROUSLY_ENABLE_PROJECT_MCP_SERVERS"
)

const (
	defaultToolTimeout    = 120 * time.Second
	defaultConnectTimeout = 60 * time.Second
	minTimeoutSeconds     = 1
	maxTimeoutSeconds     = 900
	toolTimeoutVariable   = "DEEPAGENTS_CODE_MCP_TOOL_TIMEOUT"
)

// ignoredEnabledVariable is not read, and setting it only brings a warning.
const ignoredEnabledVariable = "DEEPAGENTS_CODE_ENABLED_PROJECT_MCP_SERVERS"

// Settings is config.toml, the administrator's file and the environment, read at one moment.
type Settings struct {
	Env           Env
	User, Managed Rules
	ToolTimeout   time.Duration
	// ToolTimeoutIsManaged means that an administrator has set ToolTimeout, so that no entry may change it.
	ToolTimeoutIsManaged bool
	ConnectTimeout       time.Duration
	TokensInFiles        bool
	Theme                string
	Models               Models
	Warnings             []string
	// Err means that a file which may hold a denial could not be read.
	Err error
	// Transport carries requests through the person's proxies. It outlasts a reread, and so do its sockets.
	Transport http.RoundTripper

	limits limits
	// user is config.toml as it was read, for RereadSettings to fall back on.
	user *document
}

// ReadSettings reads every source. It never fails: what cannot be read is in Err, and the rest has defaults.
func (h Home) ReadSettings() Settings { return h.RereadSettings(Settings{}) }

// RereadSettings is ReadSettings for a run that goes on: while config.toml is broken, its previous values stay.
func (h Home) RereadSettings(previous Settings) Settings {
	user := readDocument(h.SettingsFile())
	managed := h.readManaged()
	if user.err != nil && previous.user != nil && !previous.user.unreadable {
		user = user.withValuesOf(previous.user)
	}
	s := Settings{Env: h.ReadEnv(), user: user, Transport: previous.Transport}
	if s.Transport == nil {
		s.Transport = h.Transport()
	}
	// Reading the rules may find a fault in a document, so it comes before anything that looks at their errors.
	s.User = user.rules()
	s.Managed = managed.rules()
	expandRoots(s.User.Approvals, h.UserDir)
	expandRoots(s.Managed.Approvals, h.UserDir)
	if managed.strays(strayApprovals) != nil {
		// The administrator meant to say which project servers run, so the person's approvals do not count.
		s.Managed.HasApprovals = true
	}
	s.limits = readLimits(user, managed)
	s.Warnings = slices.Concat(user.strayWarnings(), user.switchWarnings(), managed.strayWarnings())
	s.Err = errors.Join(user.err, managed.err)
	s.reportEnvError()
	s.readTimeouts(user, managed)
	s.Theme = user.scalar("patchbay", "theme")
	s.TokensInFiles = s.readChoice(user, "patchbay", "token_store", "auto", "file") == "file"
	s.checkActivity()
	s.readModels(user, managed)
	s.warnOfIgnoredNames(user)
	return s
}

// reportEnvError makes a fault in .env an error if it may hide a denial, and otherwise a warning.
func (s *Settings) reportEnvError() {
	if s.Env.mayHaveLost(DeniedVariable) {
		s.Err = errors.Join(s.Err, s.Env.Err)
	} else if s.Env.Err != nil {
		s.warn("%v", s.Env.Err)
	}
	if s.Env.secrets.err != nil {
		s.warn("%v", s.Env.secrets.err)
	}
}

// warnOfIgnoredNames looks only at the table [patchbay], since any other may hold keys of dcode's.
func (s *Settings) warnOfIgnoredNames(user *document) {
	known := []string{"connect_timeout", "context_tokens", "theme", "token_store", "tool_search", keyActivity}
	present := maps.Keys(user.section("patchbay"))
	for _, key := range slices.Sorted(present) {
		if !slices.Contains(known, key) {
			s.warn("[patchbay] %s is ignored: the keys are %s", key, strings.Join(known, ", "))
		}
	}
	if s.Env.Get(ignoredEnabledVariable) != "" {
		s.warn("%s is ignored: approve a server with `patchbay trust allow NAME`", ignoredEnabledVariable)
	}
}

func (s *Settings) readTimeouts(user, managed *document) {
	fromManaged := s.parseTimeout("your administrator's [mcp] tool_timeout", managed.scalar("mcp", "tool_timeout"))
	fromEnv := s.parseTimeout(toolTimeoutVariable, s.Env.Get(toolTimeoutVariable))
	fromUser := s.parseTimeout("[mcp] tool_timeout", user.scalar("mcp", "tool_timeout"))
	s.ToolTimeout = cmp.Or(fromManaged, fromEnv, fromUser, defaultToolTimeout)
	s.ToolTimeoutIsManaged = fromManaged != 0

	connect := s.parseTimeout("[patchbay] connect_timeout", user.scalar("patchbay", "connect_timeout"))
	s.ConnectTimeout = cmp.Or(connect, defaultConnectTimeout)
}

// parseTimeout returns zero when text is absent or invalid, so that the next source applies.
func (s *Settings) parseTimeout(source, text string) time.Duration {
	if text == "" {
		return 0
	}
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err == nil && seconds >= minTimeoutSeconds && seconds <= maxTimeoutSeconds {
		return time.Duration(seconds * float64(time.Second))
	}
	s.warn("%s = %q is ignored: write a number of seconds from %d to %d",
		source, text, minTimeoutSeconds, maxTimeoutSeconds)
	return 0
}

// readChoice reads a key that takes one of a few words. The first is the default.
func (s *Settings) readChoice(d *document, section, key string, words ...string) string {
	word := strings.ToLower(strings.TrimSpace(d.scalar(section, key)))
	if slices.Contains(words, word) {
		return word
	}
	if word != "" {
		s.warn("[%s] %s = %q is ignored: write one of %s", section, key, word, strings.Join(words, ", "))
	}
	return words[0]
}

func (s *Settings) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// SwitchedOff reports whether the person or the administrator has disabled the server.
func (s Settings) SwitchedOff(name string) bool {
	return slices.Contains(s.User.Disabled, name) || slices.Contains(s.Managed.Disabled, name)
}
