package serve

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// Claim is something that a token may say of its subject. No token has the zero value.
type Claim struct {
	// Path is the claim's name. Dots lead into objects, and may be part of a name too, as in Auth0's URLs.
	Path string
	// Value must equal the claim, or one item if the claim is a list.
	Value string
}

// isIn reports whether a token's verified payload makes the claim.
func (c Claim) isIn(payload gjson.Result) bool {
	if c.Path == "" || c.Value == "" {
		return false
	}
	found := findClaim(payload, c.Path)
	// OAuth writes a list of scopes as one string.
	if found.Type == gjson.String && (c.Path == "scope" || c.Path == "scp") {
		return slices.Contains(strings.Fields(found.Str), c.Value)
	}
	return slices.ContainsFunc(found.Array(), c.matches)
}

func (c Claim) matches(item gjson.Result) bool {
	isScalar := item.Type != gjson.JSON && item.Type != gjson.Null
	return isScalar && item.String() == c.Value
}

// findClaim prefers the member with the longest name that the path starts with.
func findClaim(object gjson.Result, path string) gjson.Result {
	if !object.IsObject() {
		return gjson.Result{}
	}
	members := jsontext.Fields(object)
	if whole, ok := members[path]; ok {
		return whole
	}
	for dot := strings.LastIndex(path, "."); dot > 0; dot = strings.LastIndex(path[:dot], ".") {
		if inner, ok := members[path[:dot]]; ok {
			return findClaim(inner, path[dot+1:])
		}
	}
	return gjson.Result{}
}
