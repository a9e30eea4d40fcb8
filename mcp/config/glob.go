package config

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// glob is a pattern with the meaning of Python's fnmatch.fnmatchcase, which
// Go's glob libraries differ from on slashes, backslashes, braces and [^...].
type glob []globToken

// globToken is a star, or a set that matches one character.
type globToken struct {
	star    bool
	negated bool
	ranges  []runeRange
}

type runeRange struct{ low, high rune }

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// QuoteGlob returns a filter entry that matches name and no other.
func QuoteGlob(name string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(name)
}

func compileGlob(pattern string) glob {
	var tokens glob
	for rest := []rune(pattern); len(rest) > 0; {
		token, used := globToken{ranges: []runeRange{{rest[0], rest[0]}}}, 1
		switch rest[0] {
		case '*':
			token = globToken{star: true}
		case '?':
			token = globToken{negated: true}
		case '[':
			if set, length := compileSet(rest); length > 0 {
				token, used = set, length
			}
		}
		tokens, rest = append(tokens, token), rest[used:]
	}
	return tokens
}

// compileSet reads the [...] that starts pattern. Its length is zero if it is never closed.
func compileSet(pattern []rune) (set globToken, length int) {
	start := 1
	if set.negated = len(pattern) > 1 && pattern[1] == '!'; set.negated {
		start++
	}
	// A ] in first place is a member of the set.
	size := slices.Index(pattern[min(start+1, len(pattern)):], ']') + 1
	if size == 0 {
		return set, 0
	}
	for members := pattern[start : start+size]; len(members) > 0; {
		if len(members) >= 3 && members[1] == '-' {
			set.ranges, members = append(set.ranges, runeRange{members[0], members[2]}), members[3:]
		} else {
			set.ranges, members = append(set.ranges, runeRange{members[0], members[0]}), members[1:]
		}
	}
	return set, start + size + 1
}

func (t *globToken) accepts(r rune) bool {
	for _, span := range t.ranges {
		if span.low <= r && r <= span.high {
			return !t.negated
		}
	}
	return t.negated
}

// match goes back to the latest star only, so no pattern takes exponential time.
func (g glob) match(name string) bool {
	next, at := 0, 0
	afterStar, starEnd := -1, 0
	for at < len(name) {
		r, size := utf8.DecodeRuneInString(name[at:])
		switch {
		case next < len(g) && g[next].star:
			if next++; next == len(g) {
				return true
			}
			afterStar, starEnd = next, at
		case next < len(g) && g[next].accepts(r):
			next, at = next+1, at+size
		case afterStar >= 0:
			_, size = utf8.DecodeRuneInString(name[starEnd:])
			starEnd += size
			next, at = afterStar, starEnd
		default:
			return false
		}
	}
	for next < len(g) && g[next].star {
		next++
	}
	return next == len(g)
}
