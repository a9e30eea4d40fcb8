package model

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/model/question"
	"patchbay/trust"
)

// prompts remembers what the person has been asked, so that nothing is asked twice or not at all.
type prompts struct {
	reviewDialog screenID
	// reviewed is the last snapshot that was searched for servers to review.
	reviewed *workspace.Snapshot
	known    map[string]knownEntry

	questionDialog screenID
	// lastQuestion is the id of the last question that was shown.
	lastQuestion int
}

// knownEntry is a project's entry that the person has allowed, or has been asked about.
type knownEntry struct {
	fingerprint    string
	envFileChanged bool
}

// promptForAnswer opens the oldest question that a server has asked.
func (m *Model) promptForAnswer() tea.Cmd {
	if len(m.snapshot.Questions) == 0 || m.findDialog(m.prompts.questionDialog) != nil {
		return nil
	}
	oldest := m.snapshot.Questions[0]
	if oldest.ID == m.prompts.lastQuestion {
		// It has been answered, and the snapshot does not show that yet.
		return nil
	}
	id, pause := m.interrupt(rootID, question.New(m.work.Questions, m.work.Secrets, oldest))
	m.prompts.questionDialog = id
	m.prompts.lastQuestion = oldest.ID
	return pause
}

// promptForTrust opens the review of the project's servers that are new or have changed.
func (m *Model) promptForTrust() tea.Cmd {
	if m.prompts.reviewed == m.snapshot || m.findDialog(m.prompts.reviewDialog) != nil {
		return nil
	}
	due := m.prompts.takeDueReviews(m.snapshot)
	if len(due) == 0 {
		return nil
	}
	id, pause := m.interrupt(rootID, m.newReview(due))
	m.prompts.reviewDialog = id
	return pause
}

// takeDueReviews lists the reviews that the person has not seen, and counts them as seen from now on.
func (p *prompts) takeDueReviews(snapshot *workspace.Snapshot) []trust.Review {
	var due []trust.Review
	known := map[string]knownEntry{}
	for _, server := range snapshot.Servers {
		before := p.known[server.Name]
		switch waiting := server.Review; {
		case waiting == nil:
			// An entry that is allowed counts as seen, so that revoking it does not ask again at once.
			known[server.Name] = knownEntry{fingerprint: server.Entry.Fingerprint}
		case waiting.Obstacle != "":
			known[server.Name] = before
		default:
			now := knownEntry{fingerprint: waiting.Entry.Fingerprint, envFileChanged: waiting.EnvFileChanged}
			known[server.Name] = now
			if now != before && waiting.Rule != trust.Denied {
				due = append(due, *waiting)
			}
		}
	}
	p.reviewed = snapshot
	p.known = known
	return due
}
