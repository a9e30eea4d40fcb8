package tool

import (
	"cmp"

	"github.com/tidwall/gjson"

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

// Suggestions is a server's completions of one argument.
type Suggestions struct {
	Values []string
	Raw    string
}
