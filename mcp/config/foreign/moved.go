package foreign

import (
	"slices"
	"strings"

	"patchbay/mcp/config"
)

// hasSecret is true even of a value that only looks like one, since the other client's file may be kept out of git.
func hasSecret(entry config.Entry) bool {
	return entry.LiteralCredentials() != nil || entry.Masked().Identity() != entry.Identity()
}

// canMoveSecrets reports whether a draft would have no secret left once its credentials had moved.
func canMoveSecrets(draft config.Draft) bool {
	var moves []config.Move
	for _, credential := range draft.Credentials() {
		moves = append(moves, config.Move{Credential: credential, Server: draft.Name, Variable: "MOVED"})
	}
	entry, err := draft.Moved(moves).Entry()
	return err == nil && !hasSecret(entry)
}

// AllowMove stops skipping a candidate that needs a move. The caller must then move all of its credentials.
func (c *Candidate) AllowMove() {
	if c.NeedsMove {
		c.Skip = ""
		c.Notes = append(slices.Clip(c.Notes), "its credentials must move to your secrets")
	}
}

// fitMovable names the candidates that need a move. They come last, so that one which stays skipped takes no name
// from another.
func (s *search) fitMovable() {
	for i := range s.candidates {
		candidate := &s.candidates[i]
		if !candidate.NeedsMove {
			continue
		}
		existing := s.taken[candidate.Scope]
		if reason := whyNot(candidate.Entry, candidate.Scope, existing); reason != "" {
			candidate.Skip = reason
			candidate.NeedsMove = false
			continue
		}
		candidate.takeUnusedName(existing)
		s.taken[candidate.Scope] = append(existing, candidate.Entry)
	}
}

// wasMovedFrom reports whether an entry is what importing the original left, once its credentials had moved.
// The values are not compared, so the name must agree: two accounts of one service differ in nothing else.
func wasMovedFrom(original config.Spec, entry config.Entry) bool {
	number, hasName := strings.CutPrefix(entry.Name, original.Name)
	if !hasName || strings.Trim(number, "-0123456789") != "" {
		return false
	}
	isPairMoved := func(before, after config.Pair) bool {
		return before.Name == after.Name && config.CouldBeMoved(before.Value, after.Value)
	}
	return config.CouldBeMoved(original.URL, entry.URL) &&
		config.CouldBeMoved(original.Command, entry.Command) &&
		slices.EqualFunc(original.Args, entry.Args, config.CouldBeMoved) &&
		slices.EqualFunc(ownEnv(config.Entry{Spec: original}), ownEnv(entry), isPairMoved) &&
		slices.EqualFunc(original.Headers, entry.Headers, isPairMoved)
}
