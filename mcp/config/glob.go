package config

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// glob is a pattern with the meaning of Python's fnmatch.fnmatchcase, which
// Go's glob libraries differ from on slashes, backslashes, braces and [^...].
type glob struct {
	tokens []globToken
	// literal is its longest run of plain characters, which rules out most names at little cost.
	literal string
}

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
	var g glob
	var run []rune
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
		if run = append(run, rest[0]); isGlob(string(rest[0])) || rest[0] == utf8.RuneError {
			run = nil
		} else if len(run) > len(g.literal) {
			g.literal = string(run)
		}
		g.tokens, rest = append(g.tokens, token), rest[used:]
	}
	return g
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

func (g glob) match(name string) bool {
	return strings.Contains(name, g.literal) && matchTokens(g.tokens, name)
}

// matchTokens goes back to the latest star only, so no pattern takes exponential time.
func matchTokens(g []globToken, name string) bool {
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
