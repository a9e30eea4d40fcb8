package ui

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"patchbay/themes"
)

// Highlight marks each occurrence of query, in any letter case.
func (l Line) Highlight(query string) Line {
	if query == "" {
		return l
	}
	var marked Line
	for _, span := range l {
		for at := IndexFold(span.text, query); at >= 0; at = IndexFold(span.text, query) {
			end := at + len(query)
			match := span.with(span.text[at:end])
			match.role = themes.Match
			marked = append(marked, span.with(span.text[:at]), match)
			span = span.with(span.text[end:])
		}
		marked = append(marked, span)
	}
	return marked
}

// IndexFold finds query in text, in any letter case. It allocates nothing.
func IndexFold(text, query string) int {
	if query == "" {
		return 0
	}
	first, _ := utf8.DecodeRuneInString(query)
	lower := leadingByte(unicode.ToLower(first))
	upper := leadingByte(unicode.ToUpper(first))
	found := indexStartingWith(lower, text, query)
	if upper == lower {
		return found
	}
	if found >= 0 {
		// Only an earlier place is still of interest.
		text = text[:found+len(query)-1]
	}
	if earlier := indexStartingWith(upper, text, query); earlier >= 0 {
		return earlier
	}
	return found
}

func leadingByte(character rune) byte {
	var encoded [utf8.UTFMax]byte
	utf8.EncodeRune(encoded[:], character)
	return encoded[0]
}

// indexStartingWith lets IndexByte find the places to try, which is many times faster than a loop over the bytes.
func indexStartingWith(start byte, text, query string) int {
	places := text[:max(len(text)-len(query)+1, 0)]
	for at := 0; ; at++ {
		skipped := strings.IndexByte(places[at:], start)
		if skipped < 0 {
			return -1
		}
		at += skipped
		if strings.EqualFold(text[at:at+len(query)], query) {
			return at
		}
	}
}
