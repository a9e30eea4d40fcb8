package model

import (
	"slices"
	"strings"

	"patchbay/internal/text/redact"
	"patchbay/internal/text/sanitize"
	"patchbay/model/manage"
	"patchbay/model/widget"
	"patchbay/ui"
)

// A mask may wrap at its space, so its start and its end are looked for separately.
const maskStart = "[masked"

func maskEnd(name string) string { return strings.TrimPrefix(redact.Mask(name), maskStart) }

func anyLineHas(lines []ui.Line, text string) bool {
	return slices.ContainsFunc(lines, func(line ui.Line) bool { return line.Contains(text) })
}

// reveal lists the secrets behind the masks in view. Threads keep only the masks, so the values cannot be put back
// in their places.
func (m *Model) reveal() {
	lines := m.inView().view
	if !anyLineHas(lines, maskStart) {
		m.say("Nothing in this view is masked.")
		return
	}
	page := &ui.Page{}
	for _, secret := range m.knownSecrets() {
		if !anyLineHas(lines, maskEnd(secret.Name)) {
			continue
		}
		page.Heading(secret.Name)
		for line := range strings.SplitSeq(secret.Value, "\n") {
			page.Line(ui.Code(sanitize.Strict(line)))
		}
	}
	if page.Len() == 0 {
		m.say("This run does not know the secrets behind these masks.")
		return
	}
	m.open(rootID, widget.NewNote("The secrets in that view", page))
}

// knownSecrets lists those that the run has used, and those that are written out in entries that never started.
func (m *Model) knownSecrets() []redact.Secret {
	var all redact.Redactor
	for _, secret := range m.work.Secrets.Known() {
		all.AddSecret(secret.Name, secret.Value)
	}
	for _, server := range m.snapshot.Servers {
		server.Entry.MaskLiterals(&all)
	}
	if importing, ok := m.inView().screen.(manage.Import); ok {
		for _, entry := range importing.Entries() {
			entry.MaskLiterals(&all)
		}
	}
	return all.Known()
}
