package model

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/model/question"
	"patchbay/model/review"
	"patchbay/model/screen"
	"patchbay/trust"
)

// prompts knows what the person has been asked, so that nothing is asked twice or not at all.
type prompts struct {
	review  screen.Dialog
	checked *workspace.Snapshot
	known   map[string]knownEntry

	question screen.Dialog
	asked    *mcp.Waiting
}

// knownEntry is a project's entry that the person has allowed, or has been asked about.
type knownEntry struct {
	fingerprint    string
	envFileChanged bool
}

// prompt opens a dialog for whatever waits on the person.
func (m *Model) prompt() tea.Cmd { return tea.Batch(m.promptForTrust(), m.promptForAnswer()) }

func (m *Model) promptForAnswer() tea.Cmd {
	p := &m.prompts
	if len(m.snapshot.Questions) == 0 || m.snapshot.Questions[0] == p.asked || m.isOpen(p.question) {
		return nil
	}
	p.asked = m.snapshot.Questions[0]
	p.question = question.New(m, m.work, p.asked)
	return m.Interrupt(p.question)
}

func (m *Model) promptForTrust() tea.Cmd {
	p := &m.prompts
	if p.checked == m.snapshot || m.isOpen(p.review) {
		return nil
	}
	var fresh []trust.Review
	known := map[string]knownEntry{}
	for _, server := range m.snapshot.Servers {
		switch r, before := server.Review, p.known[server.Name]; {
		case r == nil: // so that a revocation does not ask at once
			known[server.Name] = knownEntry{fingerprint: server.Entry.Fingerprint}
		case r.Obstacle != "":
			known[server.Name] = before
		default:
			known[server.Name] = knownEntry{r.Entry.Fingerprint, r.EnvFileChanged}
			if known[server.Name] != before && r.Rule != trust.Denied {
				fresh = append(fresh, *r)
			}
		}
	}
	if p.checked, p.known = m.snapshot, known; fresh == nil {
		return nil
	}
	p.review = review.New(m, m.work, m.shorten, fresh)
	return m.Interrupt(p.review)
}
