package settings

import (
	"slices"
	"strings"
)

// keyActivity is the key in [patchbay] that turns the record of calls off.
const keyActivity = "activity"

// RecordsActivity reports whether calls are recorded. They are by default, so a person who has written anything but
// "on" meant to stop that. So may one whose file cannot be read.
func (s Settings) RecordsActivity() bool {
	if s.user == nil {
		return true
	}
	word := s.user.activityWord()
	if word != "" {
		return word == "on" || word == "true"
	}
	mayHideIt := s.user.unreadable || s.user.err != nil && strings.Contains(s.user.text, keyActivity)
	return !mayHideIt
}

func (d *document) activityWord() string {
	return strings.ToLower(strings.TrimSpace(d.scalar("patchbay", keyActivity)))
}

// checkActivity warns of a value that is neither on nor off.
func (s *Settings) checkActivity() {
	word := s.user.activityWord()
	if !slices.Contains([]string{"", "on", "true", "off", "false"}, word) {
		s.warn(`[patchbay] %s = %q is read as "off": write "on" or "off"`, keyActivity, word)
	}
}

// SetActivity turns the record of calls on or off.
func (e *Editor) SetActivity(on bool) {
	word := "off"
	if on {
		word = "on"
	}
	e.Set("patchbay", keyActivity, word)
}
