package langgraph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Differences compares two records of the same steps, each a JSON object with the answer under the step's name.
// It returns a line for each difference, such as "thread get: thread.config is only theirs".
//
// Most fields are compared by type, since ids and times never match. The fields in meansTheSame are compared by value.
func Differences(theirs, ours gjson.Result) []string {
	var lines []string
	for _, step := range keysOf(theirs, ours) {
		var c comparison
		c.answers(theirs.Map()[step], ours.Map()[step])
		for _, difference := range c.found {
			lines = append(lines, step+": "+difference)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// comparison collects the differences of one step.
type comparison struct{ found []string }

func (c *comparison) note(format string, args ...any) {
	c.found = append(c.found, fmt.Sprintf(format, args...))
}

func (c *comparison) answers(theirs, ours gjson.Result) {
	if theirs.Get("status").Raw != ours.Get("status").Raw {
		c.note("status is %s, ours %s", theirs.Get("status").Raw, ours.Get("status").Raw)
		return
	}
	for _, key := range keysOf(theirs, ours) {
		if key == "events" {
			c.events(theirs.Get(key).Array(), ours.Get(key).Array())
		} else {
			c.values(key, theirs.Get(key), ours.Get(key))
		}
	}
}

// events compares which kinds of event come, their order, and the last event of each kind.
func (c *comparison) events(theirs, ours []gjson.Result) {
	theirOrder, theirLast := byKind(theirs)
	ourOrder, ourLast := byKind(ours)
	for kind, event := range theirLast {
		if !ourLast[kind].Exists() {
			c.note("event %s is only theirs", kind)
			continue
		}
		name := event.Get("event").Str
		c.values(name, event.Get("data"), ourLast[kind].Get("data"))
		c.values("event id", event.Get("id"), ourLast[kind].Get("id"))
	}
	for kind := range ourLast {
		if !theirLast[kind].Exists() {
			c.note("event %s is only ours", kind)
		}
	}
	theirOrder = sharedOrder(theirOrder, ourLast)
	ourOrder = sharedOrder(ourOrder, theirLast)
	if !slices.Equal(theirOrder, ourOrder) {
		c.note("the order is %s, ours %s", strings.Join(theirOrder, " "), strings.Join(ourOrder, " "))
	}
}

// byKind returns the kind of each event in turn, and the last event of each kind.
func byKind(events []gjson.Result) ([]string, map[string]gjson.Result) {
	var order []string
	last := map[string]gjson.Result{}
	for _, event := range events {
		kind := kindOfEvent(event)
		order = append(order, kind)
		last[kind] = event
	}
	return order, last
}

func kindOfEvent(event gjson.Result) string {
	name := event.Get("event").Str
	switch name {
	case "values":
		return fmt.Sprintf("values(%d)", event.Get("data.messages.#").Int())
	case "updates":
		return fmt.Sprintf("updates(%s)", event.Get("data.@keys.0").Str)
	case "messages":
		return fmt.Sprintf("messages(%s)", event.Get("data.0.type").Str)
	default:
		return name
	}
}

// sharedOrder leaves out the kinds that the other side lacks, and counts a kind that repeats once.
func sharedOrder(order []string, other map[string]gjson.Result) []string {
	return slices.Compact(slices.DeleteFunc(order, func(kind string) bool { return !other[kind].Exists() }))
}

func (c *comparison) values(path string, theirs, ours gjson.Result) {
	switch {
	case !ours.Exists():
		c.note("%s is only theirs%s", path, remarkIfEmpty(theirs))
	case !theirs.Exists():
		c.note("%s is only ours%s", path, remarkIfEmpty(ours))
	case typeOf(theirs) != typeOf(ours):
		c.note("%s is %s, ours %s", path, typeOf(theirs), typeOf(ours))
	case meansTheSame(path) && theirs.String() != ours.String():
		c.note("%s is %s, ours %s", path, theirs.Raw, ours.Raw)
	case theirs.IsArray():
		c.lists(path, theirs.Array(), ours.Array())
	case theirs.IsObject():
		c.objects(path, theirs, ours)
	}
}

func (c *comparison) lists(path string, theirs, ours []gjson.Result) {
	if len(theirs) != len(ours) {
		c.note("%s has %d items, ours %d", path, len(theirs), len(ours))
	}
	for i := range min(len(theirs), len(ours)) {
		c.values(path+".#", theirs[i], ours[i])
	}
}

func (c *comparison) objects(path string, theirs, ours gjson.Result) {
	// A thread's interrupts are under made-up ids.
	if path == "thread.interrupts" {
		c.lists(path, theirs.Get("@values").Array(), ours.Get("@values").Array())
		return
	}
	if kind := kindOfObject(theirs); kind != "" {
		path = kind
	}
	for _, key := range keysOf(theirs, ours) {
		c.values(path+"."+key, theirs.Map()[key], ours.Map()[key])
	}
}

// kindOfObject names the objects that come in many places, so that a difference in one reads the same everywhere.
func kindOfObject(object gjson.Result) string {
	has := func(key string) bool { return object.Get(key).Exists() }
	switch {
	case has("additional_kwargs"):
		return "message"
	case has("multitask_strategy"):
		return "run"
	case has("state_updated_at"):
		return "thread"
	case has("next"):
		return "state"
	case has("graph_id") && has("version"):
		return "assistant"
	case has("value.action_requests"):
		return "interrupt"
	default:
		return ""
	}
}

// meansTheSame reports whether the field at a path must have the same value on both servers.
func meansTheSame(path string) bool {
	field := path[strings.LastIndex(path, ".")+1:]
	fields := []string{"status", "type", "content", "graph_id", "action_name", "n", "title"}
	paths := []string{"state.next.#", "message.name", "interrupt.value.review_configs.#.allowed_decisions.#"}
	return slices.Contains(fields, field) || slices.Contains(paths, path)
}

func typeOf(value gjson.Result) string {
	switch {
	case value.IsArray():
		return "list"
	case value.IsObject():
		return "object"
	case value.IsBool():
		return "boolean"
	default:
		return strings.ToLower(value.Type.String())
	}
}

func remarkIfEmpty(value gjson.Result) string {
	if slices.Contains([]string{"null", "[]", "{}"}, value.Raw) {
		return ", and empty"
	}
	return ""
}

// keysOf lists the keys that either object has.
func keysOf(theirs, ours gjson.Result) []string {
	var keys []string
	for _, key := range slices.Concat(theirs.Get("@keys").Array(), ours.Get("@keys").Array()) {
		keys = append(keys, key.Str)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
