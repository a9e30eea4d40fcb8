package redact

import "strings"

// Piece is String for text that arrives in pieces. It masks as much of s as later text cannot change, and returns the
// rest, which may be the start of a secret. That must be put before the next piece, or be given to String at the end.
func (r *Redactor) Piece(s string) (masked, rest string) {
	cut := r.undecidedFrom(s)
	if cut < len(s) {
		// What looks like the start of one secret may be the end of another.
		for _, span := range r.locate(s, r.index.find) {
			if span.holds(cut) {
				cut = span.Start
			}
		}
	}
	return r.String(s[:cut]), s[cut:]
}

// undecidedFrom returns where the longest end of s begins that a secret starts with, or else the length of s.
func (r *Redactor) undecidedFrom(s string) int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	cut := len(s)
	for _, span := range r.index.findCut(s) {
		cut = min(cut, span.Start)
	}
	// The index cannot look up an end that is shorter than its prefixes.
	for at := max(0, len(s)-prefixLength+1); at < cut; at++ {
		if r.index.hasStart(s[at:]) {
			return at
		}
	}
	return cut
}

// hasStart reports whether any needle starts with text.
func (x *index) hasStart(text string) bool {
	for _, n := range x.tiny {
		if strings.HasPrefix(n.text, text) {
			return true
		}
	}
	for _, bucket := range x.buckets {
		for _, n := range bucket {
			if strings.HasPrefix(n.text, text) {
				return true
			}
		}
	}
	return false
}
