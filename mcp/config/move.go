package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"patchbay/internal/text/jsontext"
)

const (
	// movedPrefix starts the name of a moved credential. A shell may come to export GITHUB_TOKEN, and a model's
	// provider reads OPENAI_API_KEY, but neither has a use for such a name.
	movedPrefix = "MCP_"
	// maxVariableStem leaves room in a secret's name for a number.
	maxVariableStem = 100
)

// Move is a credential of a server, and the variable that is to stand for it.
type Move struct {
	Credential
	Server   string
	Variable string
	// Required means that the entry cannot be saved with the credential in it.
	Required bool
}

// Reference returns the text that takes the credential's place.
func (m Move) Reference() string { return "${" + m.Variable + "}" }

// IsAdvised reports whether the move is made unless the person says otherwise.
func (m Move) IsAdvised() bool { return m.Required || !m.Guessed }

// VariableFor suggests the name of a server's credential, such as MCP_NOTION_TOKEN. The name may be taken.
func (c Credential) VariableFor(server string) string {
	own := upperWords(c.Name)
	if len(own) > 1 && own[0] == "X" {
		own = own[1:]
	}
	if slices.Equal(own, []string{"AUTHORIZATION"}) {
		own = []string{"TOKEN"}
	}
	var words []string
	for _, word := range slices.Concat(upperWords(server), own) {
		if word != "MCP" && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	name := movedPrefix + strings.Join(words, "_")
	return name[:min(len(name), maxVariableStem)]
}

// upperWords splits a name in any convention, and drops what a variable's name cannot hold.
func upperWords(name string) []string {
	var spaced strings.Builder
	afterLower := false
	for _, r := range name {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		if afterLower && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToUpper(r))
		afterLower = unicode.IsLower(r)
	}
	return strings.Fields(spaced.String())
}

// Moved returns the draft with references in place of credentials. It passes over the moves of other servers.
func (d Draft) Moved(moves []Move) Draft {
	d.Definition = Text{Content: d.Definition}.withReferences(d.slots(), movesOf(d.Name, moves)).Content
	return d
}

// Move puts references in place of the credentials of an entry.
func (t Text) Move(entry Entry, moves []Move) (Text, error) {
	_, server, err := t.parseServer(entry.Name)
	if err != nil {
		return t, err
	}
	return t.withReferences(slotsOf(server, entry), movesOf(entry.Name, moves)), nil
}

// movesOf returns the moves of one server, longest value first, since one value may be part of another.
func movesOf(server string, moves []Move) []Move {
	own := slices.DeleteFunc(slices.Clone(moves), func(move Move) bool { return move.Server != server })
	slices.SortStableFunc(own, func(a, b Move) int { return cmp.Compare(len(b.Value), len(a.Value)) })
	return own
}

func (t Text) withReferences(slots []slot, moves []Move) Text {
	// The last slot changes first, so that the offsets of the others stay true.
	slices.SortFunc(slots, func(a, b slot) int { return cmp.Compare(b.node.StartOffset, a.node.StartOffset) })
	for _, s := range slots {
		if text := s.withReferences(moves); text != s.text {
			t = t.replace(s.node, jsontext.Quote(text))
		}
	}
	return t
}

func (s slot) withReferences(moves []Move) string {
	own := s.credentials()
	text := s.text
	for _, move := range moves {
		isOwn := slices.ContainsFunc(own, func(credential Credential) bool { return credential.Value == move.Value })
		// A secret may be repeated where no name gives it away.
		isRepeated := strings.Contains(text, move.Value) && isDistinctive(move.Value)
		if isOwn || isRepeated {
			text = s.replace(text, move.Value, move.Reference())
		}
	}
	return text
}

// CouldBeMoved reports whether moving credentials out of the original value could have left the other one.
func CouldBeMoved(original, moved string) bool {
	if !strings.Contains(moved, "${"+movedPrefix) {
		return original == moved
	}
	parts := regexp.MustCompile(`\$\{`+movedPrefix+`\w*\}`).Split(moved, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	matches, err := regexp.MatchString(`(?s)^`+strings.Join(parts, ".+")+`$`, original)
	return err == nil && matches
}
