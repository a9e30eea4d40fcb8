package tool

import (
	"cmp"

	"github.com/tidwall/gjson"
	"github.com/yosida95/uritemplate/v3"

	"patchbay/internal/text/jsontext"
)

// Listing is a resource, a resource template or a prompt.
type Listing struct {
	Name        string
	Description string
	// URI is empty for a prompt.
	URI      string
	MIME     string
	Template bool
	// Params holds a template's variables or a prompt's arguments.
	Params []Param
	Raw    string
}

// ParseListing reads one element of a list of resources, templates or prompts. It reports false for one with no name.
func ParseListing(item gjson.Result) (Listing, bool) {
	fields := jsontext.Fields(item)
	listing := Listing{
		Description: cmp.Or(fields["description"].Str, fields["title"].Str),
		URI:         cmp.Or(fields["uri"].Str, fields["uriTemplate"].Str),
		MIME:        fields["mimeType"].Str,
		Template:    fields["uriTemplate"].Str != "",
		Raw:         item.Raw,
	}
	listing.Name = cmp.Or(fields["name"].Str, listing.URI)
	for _, argument := range jsontext.Elements(fields["arguments"]) {
		listing.Params = append(listing.Params, promptParam(argument))
	}
	if listing.Template {
		listing.Params = append(listing.Params, templateParams(listing.URI)...)
	}
	return listing, listing.Name != ""
}

func promptParam(argument gjson.Result) Param {
	fields := jsontext.Fields(argument)
	return Param{
		Name:        fields["name"].Str,
		Description: fields["description"].Str,
		Required:    fields["required"].Bool(),
		Types:       []string{"string"},
	}
}

// templateParams returns nil for a template that does not parse.
func templateParams(pattern string) []Param {
	template, err := uritemplate.New(pattern)
	if err != nil {
		return nil
	}
	var params []Param
	for _, name := range template.Varnames() {
		params = append(params, Param{Name: name, Types: []string{"string"}})
	}
	return params
}

// Suggestions is a server's completions of one argument.
type Suggestions struct {
	Values []string
	Raw    string
}

// FitsTemplate reports whether some values would expand a URI template to uri.
func FitsTemplate(pattern, uri string) bool {
	template, err := uritemplate.New(pattern)
	return err == nil && template.Match(uri) != nil
}

// FillTemplate expands an RFC 6570 URI template, escaping the values as it asks.
func FillTemplate(pattern string, values map[string]string) (string, error) {
	template, err := uritemplate.New(pattern)
	if err != nil {
		return "", err
	}
	variables := uritemplate.Values{}
	for name, value := range values {
		variables.Set(name, uritemplate.String(bytesAsRunes(value)))
	}
	return template.Expand(variables)
}

// bytesAsRunes gives each byte of a text a character of its own. The library escapes a character's code point, where
// RFC 6570 asks for its UTF-8 bytes, so it would write "é" as %E9 and not as %C3%A9.
func bytesAsRunes(text string) string {
	runes := make([]rune, len(text))
	for i := range len(text) {
		runes[i] = rune(text[i])
	}
	return string(runes)
}
