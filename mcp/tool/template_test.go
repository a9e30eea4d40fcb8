package tool_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/tool"
)

func TestATemplatesValuesAreEscapedAsUTF8(t *testing.T) {
	for _, test := range []struct{ pattern, value, want string }{
		{pattern: "x://{v}", value: "a b/é", want: "x://a%20b%2F%C3%A9"},
		{pattern: "x:///{+v}", value: "日本/a.md", want: "x:///%E6%97%A5%E6%9C%AC/a.md"},
		{pattern: "x://s{?v}", value: "👍", want: "x://s?v=%F0%9F%91%8D"},
	} {
		uri, err := tool.FillTemplate(test.pattern, map[string]string{"v": test.value})
		Must(t, err)
		Equal(t, uri, test.want)
		Equal(t, tool.FitsTemplate(test.pattern, uri), true)
	}
}

func TestAPrefixCountsCharacters(t *testing.T) {
	for pattern, want := range map[string]string{
		"x://v:1/{v:1}": "x://v:1/a",
		"x://{v:2}/{v}": "x://a%C3%A9/a%C3%A9%E6%97%A5z",
		"x://{?w,v:3}":  "x://?v=a%C3%A9%E6%97%A5",
		"x://{v:9}":     "x://a%C3%A9%E6%97%A5z",
	} {
		uri, err := tool.FillTemplate(pattern, map[string]string{"v": "aé日z"})
		Must(t, err)
		Equal(t, uri, want)
	}
}
