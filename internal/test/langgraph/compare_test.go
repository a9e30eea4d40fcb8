package langgraph

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestDifferences(t *testing.T) {
	const (
		first  = `{"event":"first","data":1,"id":null}`
		second = `{"event":"second","data":1,"id":null}`
	)
	events := func(all ...string) string { return `{"events":[` + strings.Join(all, ",") + `]}` }
	cases := []struct{ name, theirs, ours, want string }{
		{"ids may differ", `{"body":{"id":"a"}}`, `{"body":{"id":"b"}}`, ""},
		{"a status hides the rest", `{"status":200,"body":1}`, `{"status":404}`, "status is 200, ours 404"},
		{"a missing field", `{"body":{"a":1}}`, `{"body":{}}`, "body.a is only theirs"},
		{"an empty extra field", `{"body":{}}`, `{"body":{"a":[]}}`, "body.a is only ours, and empty"},
		{"a type", `{"body":[null]}`, `{"body":["a"]}`, "body.# is null, ours string"},
		{"a length", `{"body":[1,2]}`, `{"body":[1]}`, "body has 2 items, ours 1"},
		{"a value", `{"body":{"next":["a"]}}`, `{"body":{"next":["b"]}}`, `state.next.# is "a", ours "b"`},
		{"a repeated event", events(first, first), events(first), ""},
		{"a missing event", events(first, second), events(first), "event second is only theirs"},
		{"an extra event", events(first), events(first, second), "event second is only ours"},
		{"an order", events(first, second), events(second, first), "the order is first second, ours second first"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			lines := Differences(gjson.Parse(`{"step":`+c.theirs+`}`), gjson.Parse(`{"step":`+c.ours+`}`))
			if got := strings.TrimPrefix(strings.Join(lines, "\n"), "step: "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
