package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/expand"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
)

// Credential is a secret that is written out in an entry.
type Credential struct {
	// Field names the first field that holds it.
	Field string
	// Name is what the entry calls it, such as "API_KEY" or "password".
	Name string
	// Value is the text that a reference would replace.
	Value string
	// Guessed means that it only looks like a secret.
	Guessed bool
	// ByHand means that no reference can replace it, as when it is the default of another.
	ByHand bool
}

// ByHandAdvice is the next step for a credential that no reference can replace.
const ByHandAdvice = "Write ${NAME} there with no default, and run `patchbay secret set NAME`"

// Finding says what is known of the credential's field, after that field's name.
func (c Credential) Finding() string {
	if c.Guessed {
		return "may hold a credential"
	}
	return "holds a credential"
}

// slot is a value in an entry's JSON that may hold a credential.
type slot struct {
	field string
	// name is the one that the value is judged by.
	name string
	text string
	node *hujson.Value
}

// Credentials lists those that are written out in a draft, each value once. A draft that is not valid has none.
func (d Draft) Credentials() []Credential {
	var all []Credential
	for _, s := range d.slots() {
		for _, found := range s.credentials() {
			isSame := func(known Credential) bool { return known.Value == found.Value && known.ByHand == found.ByHand }
			at := slices.IndexFunc(all, isSame)
			switch {
			case at < 0:
				all = append(all, found)
			case all[at].Guessed && !found.Guessed:
				all[at] = found
			}
		}
	}
	return all
}

// Credentials lists those that are written out in an entry.
func (e Entry) Credentials() []Credential {
	return Draft{Name: e.Name, Definition: e.Raw}.Credentials()
}

func (d Draft) slots() []slot {
	entry, err := d.Entry()
	if err != nil {
		return nil
	}
	server, err := hujson.Parse([]byte(d.Definition))
	if err != nil {
		return nil
	}
	return slotsOf(&server, entry)
}

// slotsOf lists the slots in the object of a valid entry.
func slotsOf(server *hujson.Value, entry Entry) []slot {
	if !entry.Remote() {
		return slices.Concat(memberSlots(server, "env"), wordSlots(server))
	}
	slots := memberSlots(server, "headers")
	secretKeys := []string{"clientSecret", "client_secret", "privateKey", "private_key"}
	for _, s := range memberSlots(server, "oauth") {
		if slices.Contains(secretKeys, s.name) {
			slots = append(slots, s)
		}
	}
	key := addressKey(jsontext.Fields(gjson.Parse(entry.Raw)))
	if address := lastMember(server, key); address != nil {
		slots = append(slots, newSlot(key, "", &address.Value))
	}
	return slots
}

func newSlot(field, name string, node *hujson.Value) slot {
	s := slot{field: field, name: name, node: node}
	if literal, ok := node.Value.(hujson.Literal); ok && literal.Kind() != kindNull {
		s.text = jsontext.Plain(gjson.ParseBytes(literal))
	}
	return s
}

func memberSlots(server *hujson.Value, key string) []slot {
	object := lastMember(server, key)
	if object == nil {
		return nil
	}
	var slots []slot
	for _, member := range members(&object.Value) {
		name := keyOf(member)
		slots = append(slots, newSlot(key+"."+name, name, &member.Value))
	}
	return slots
}

// wordSlots lists the command and its arguments. The command may be a list that brings arguments of its own.
func wordSlots(server *hujson.Value) []slot {
	var slots []slot
	for _, key := range []string{"command", "args"} {
		member := lastMember(server, key)
		if member == nil {
			continue
		}
		list, isList := member.Value.Value.(*hujson.Array)
		if !isList {
			slots = append(slots, newSlot(key, "", &member.Value))
			continue
		}
		for i := range list.Elements {
			slots = append(slots, newSlot(fmt.Sprintf("%s[%d]", key, i), "", &list.Elements[i]))
		}
	}
	var words []string
	for i, s := range slots {
		words = append(words, s.text)
		slots[i].name = optionOf(words, i)
	}
	return slots
}

// judge returns the credentials that the slot would have with another text.
func (s slot) judge(text string) []redact.Credential {
	return setting{name: s.name, value: &text}.literals()
}

// credentials lists those of one slot. One that is part of another is left out.
func (s slot) credentials() []Credential {
	judged := s.judge(s.text)
	slices.SortStableFunc(judged, func(a, b redact.Credential) int { return cmp.Compare(len(b.Value), len(a.Value)) })
	var found []Credential
	rest := s.text
	for _, credential := range judged {
		value := spellingIn(rest, credential.Value)
		without := s.replace(rest, value, "${MOVED}")
		if without == rest {
			continue
		}
		rest = without
		isPlain := func(part redact.Credential) bool { return !part.Guessed && strings.Contains(value, part.Value) }
		guessed := credential.Guessed && !slices.ContainsFunc(judged, isPlain)
		found = append(found, Credential{Field: s.field, Name: credential.Name, Value: value, Guessed: guessed})
	}
	for _, left := range s.judge(rest) {
		isOriginal := func(credential redact.Credential) bool { return credential.Value == left.Value }
		if left.Guessed || !slices.ContainsFunc(judged, isOriginal) {
			continue
		}
		if expand.Names(s.text) != nil {
			return append(found, Credential{Field: s.field, Name: left.Name, Value: left.Value, ByHand: true})
		}
		// It is there in an escaped form, so only the whole value can be replaced.
		return []Credential{{Field: s.field, Name: cmp.Or(s.name, left.Name), Value: strings.TrimSpace(s.text)}}
	}
	return found
}

// spellingIn returns a value as the query of an address has it, if text holds it only in that form.
func spellingIn(text, value string) string {
	if strings.Contains(text, value) {
		return value
	}
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("?#&; ", r) }) {
		_, spelling, _ := strings.Cut(field, "=")
		if decoded, err := url.PathUnescape(spelling); err == nil && decoded == value {
			return spelling
		}
	}
	return value
}

// replace puts a reference wherever text has a value as a credential.
func (s slot) replace(text, value, reference string) string {
	offsets := offsetsOutsideReferences(text, value)
	if len(offsets) > 1 && !isDistinctive(value) {
		// In postgres://postgres:postgres@db, only one of the three is the password.
		const probe = "stand-in-value"
		isProbe := func(credential redact.Credential) bool { return credential.Value == probe }
		judged := slices.DeleteFunc(slices.Clone(offsets), func(at int) bool {
			return !slices.ContainsFunc(s.judge(text[:at]+probe+text[at+len(value):]), isProbe)
		})
		if len(judged) > 0 {
			offsets = judged
		}
	}
	for _, at := range slices.Backward(offsets) {
		text = text[:at] + reference + text[at+len(value):]
	}
	return text
}

// isDistinctive is true of a secret that is the same secret wherever it appears, as a short or stock one is not.
func isDistinctive(value string) bool {
	var secrets redact.Redactor
	secrets.AddSecret("secret", value)
	return len(value) >= minFragmentLength && secrets.String(value) != value
}

func offsetsOutsideReferences(text, value string) []int {
	var offsets []int
	for at := 0; at < len(text); {
		rest := text[at:]
		switch {
		case strings.HasPrefix(rest, "${"):
			reference, _, _ := strings.Cut(rest, "}")
			at += len(reference) + len("}")
		case strings.HasPrefix(rest, value) && !strings.Contains(value, "${"):
			offsets = append(offsets, at)
			at += len(value)
		default:
			at++
		}
	}
	return offsets
}
