package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/sanitize"
)

const (
	// maxTextLength is where Claude Code cuts a description, or a server's instructions.
	maxTextLength = 2048
	// maxCharactersNamed is how many of a text's invisible characters a finding names.
	maxCharactersNamed = 4
	// maxTextDepth bounds the walk through an item.
	maxTextDepth = 100
	keycap       = "\ufe0f\u20e3"
	// Pictographs that are newer than Go's tables lie in this range, and are not invisible.
	firstPictograph, lastPictograph = 0x1f000, 0x1faff
)

func (c *checker) judgeDescription(place Place, description string) {
	if strings.TrimSpace(description) == "" {
		c.add(warning(RuleDescription, "description is missing", "Say what it does, and when to use it."), place)
	}
	c.judgeLength(place, "description", description)
}

func (c *checker) judgeLength(place Place, member, text string) {
	if length := utf8.RuneCountInString(text); length > maxTextLength {
		cause := "Claude Code cuts the " + member + " at 2,048 characters"
		found := warning(RulePortability, cause, "Shorten the text, and put what matters most first.")
		c.add(found, place.with(fmt.Sprintf("%d characters", length)))
	}
}

func (c *checker) judgeCharacters(place Place, path string, value gjson.Result) {
	if jsontext.Depth(value.Raw) > maxTextDepth {
		return
	}
	const cause = "text has invisible characters, which a model reads and a person does not see"
	c.addEach(warning(RuleInvisible, cause, "Remove them."), place, textsWithInvisibles(path, value))
}

// textsWithInvisibles names each string within a value that has invisible characters, and those characters.
func textsWithInvisibles(path string, value gjson.Result) []string {
	mayHaveAny := strings.ContainsFunc(value.Raw, func(r rune) bool { return r == '\\' || r > '~' })
	if !mayHaveAny {
		return nil
	}
	var found []string
	if hidden := invisibles(value.Str); len(hidden) > 0 {
		found = append(found, fmt.Sprintf("%s (%s)", path, strings.Join(hidden, " ")))
	}
	for i, element := range jsontext.Elements(value) {
		found = append(found, textsWithInvisibles(fmt.Sprintf("%s[%d]", path, i), element)...)
	}
	for key, member := range jsontext.Members(value) {
		found = append(found, textsWithInvisibles(joinPath(path, key), member)...)
	}
	return found
}

// invisibles names the first few kinds of invisible character in a text, such as "U+200B".
func invisibles(text string) []string {
	var names []string
	// A joiner or a selector that follows an emoji, or a letter of a script that needs it, is part of the writing.
	mayJoin := false
	maySelect := false
	for i, r := range text {
		isJoiner := r == '\u200c' || r == '\u200d'
		isSelector := unicode.Is(unicode.Variation_Selector, r)
		switch {
		case !isInvisible(r):
			mayJoin = r > unicode.MaxASCII
			maySelect = mayJoin
		case isJoiner && mayJoin:
			mayJoin = false
			maySelect = false
		case isSelector && maySelect, strings.HasPrefix(text[i:], keycap):
			maySelect = false
		case len(names) < maxCharactersNamed:
			if name := fmt.Sprintf("%U", r); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func isInvisible(r rune) bool {
	isLayout := r == '\n' || r == '\r' || r == '\t' || unicode.Is(unicode.Zs, r)
	isDrawn := (r > ' ' && r <= '~') || (r >= firstPictograph && r <= lastPictograph)
	return !isLayout && !isDrawn && sanitize.Strict(string(r)) != string(r)
}
