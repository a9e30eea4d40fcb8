package conform

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// usualMembers is room for the members of nearly every object, so that reading one allocates once.
const usualMembers = 6

// member holds its value as JSON, which is a quarter the size of a parsed one.
type member struct{ key, raw string }

// object is a JSON object that is being mended.
type object struct {
	raw     string
	members []member
	changed bool
	flaws   []Flaw
}

// open takes any value but an object as an empty one.
func open(value gjson.Result) *object {
	o := &object{raw: value.Raw, members: make([]member, 0, usualMembers), changed: !value.IsObject()}
	for key, value := range jsontext.Members(value) {
		o.members = append(o.members, member{key: key, raw: value.Raw})
	}
	return o
}

// get keeps only the last of equal keys: JavaScript and Python read that one, and Rust's serde refuses the object.
func (o *object) get(key string) gjson.Result {
	var last gjson.Result
	count := 0
	for i := range o.members {
		if o.members[i].key == key {
			last = gjson.Parse(o.members[i].raw)
			count++
		}
	}
	if count > 1 {
		o.drop(key)
		o.set(key, last.Raw)
	}
	return last
}

func (o *object) set(key, raw string) {
	at := slices.IndexFunc(o.members, func(m member) bool { return m.key == key })
	switch {
	case at < 0:
		o.members = append(o.members, member{key: key, raw: raw})
	case o.members[at].raw == raw:
		return
	default:
		o.members[at].raw = raw
	}
	o.changed = true
}

func (o *object) drop(key string) {
	before := len(o.members)
	o.members = slices.DeleteFunc(o.members, func(m member) bool { return m.key == key })
	if len(o.members) < before {
		o.changed = true
	}
}

// note records a flaw, once.
func (o *object) note(flaw Flaw) {
	if !slices.Contains(o.flaws, flaw) {
		o.flaws = append(o.flaws, flaw)
	}
}

// optional drops a member that is not valid, and returns one that is.
func (o *object) optional(key string, valid func(gjson.Result) bool) gjson.Result {
	value := o.get(key)
	if !value.Exists() || valid(value) {
		return value
	}
	o.drop(key)
	// Many servers write null for what they do not have, and nothing is lost with it.
	if value.Type == gjson.Null {
		o.note(nullMember(key))
	} else {
		o.note(invalidMember(key))
	}
	return gjson.Result{}
}

// within mends an optional member that is an object itself.
func (o *object) within(key string, mend func(*object)) {
	value := o.optional(key, isObject)
	if !value.Exists() {
		return
	}
	inner := open(value)
	mend(inner)
	o.adopt(key, inner)
}

// adopt makes inner a member, and takes on its flaws.
func (o *object) adopt(key string, inner *object) {
	o.set(key, inner.String())
	o.noteWithin(key, inner)
}

func (o *object) noteWithin(key string, inner *object) {
	for _, flaw := range inner.flaws {
		flaw.Member = key + "." + flaw.Member
		o.note(flaw)
	}
}

// each makes a member an array, with what mend gives in place of each element. A lone value counts as one element.
func (o *object) each(key string, mend func(gjson.Result) []string) {
	value := o.get(key)
	same := value.IsArray()
	var all []string
	for _, element := range value.Array() {
		mended := mend(element)
		if len(mended) != 1 || mended[0] != element.Raw {
			same = false
		}
		all = append(all, mended...)
	}
	if !same {
		o.set(key, array(all))
	}
}

func array(elements []string) string { return "[" + strings.Join(elements, ",") + "]" }

// String returns the server's own bytes if nothing had to change.
func (o *object) String() string {
	if !o.changed {
		return o.raw
	}
	var built jsontext.Object
	for _, m := range o.members {
		built.Set(m.key, m.raw)
	}
	return built.String()
}

func (o *object) item() Item {
	return Item{JSON: o.String(), Faults: gatewayFaults(o.flaws), Flaws: o.flaws}
}
