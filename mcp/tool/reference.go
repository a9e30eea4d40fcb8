package tool

import (
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// Referenced finds what a $ref points to within a schema, by a JSON pointer or by an anchor. It does not exist if the
// $ref leads nowhere, or out of the schema.
func Referenced(root gjson.Result, reference string) gjson.Result {
	fragment, isLocal := strings.CutPrefix(reference, "#")
	if !isLocal {
		return gjson.Result{}
	}
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if fragment == "" {
		return root
	}
	pointer, isPointer := strings.CutPrefix(fragment, "/")
	if !isPointer {
		return findAnchor(root, fragment)
	}
	escapes := strings.NewReplacer("~1", "/", "~0", "~")
	target := root
	for token := range strings.SplitSeq(pointer, "/") {
		key := escapes.Replace(token)
		target = target.Get(gjson.Escape(key))
	}
	return target
}

func findAnchor(value gjson.Result, name string) gjson.Result {
	if value.Type != gjson.JSON || !strings.Contains(value.Raw, name) {
		return gjson.Result{}
	}
	keywords := jsontext.Fields(value)
	// Up to draft 7, an anchor was written as an $id.
	if keywords["$anchor"].Str == name || keywords["$dynamicAnchor"].Str == name || keywords["$id"].Str == "#"+name {
		return value
	}
	var found gjson.Result
	value.ForEach(func(_, child gjson.Result) bool {
		found = findAnchor(child, name)
		return !found.Exists()
	})
	return found
}
