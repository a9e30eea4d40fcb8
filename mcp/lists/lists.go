// Package lists remembers across runs what each server offers, so that it need not be started to be listed.
//
// Each exact launch has one file (store.go), whose time of modification says when it was last checked. The format is
// in lists.go. Nothing here decides what may run or be shown: trust and filters are applied to what is recalled.
package lists

import (
	"errors"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/mcp/config"
	"patchbay/mcp/link"
	"patchbay/mcp/tool"
)

const formatVersion = 1

// errSecretInName is a list that would not work once it was masked.
var errSecretInName = errors.New("a name or an address in its lists holds a secret")

// Lists is what one server offers.
type Lists struct {
	Info      link.Info
	Tools     Items
	Resources Items
	Prompts   Items
	// ToolsMasked means that a secret was taken out of the tools, which therefore differ from the server's own.
	ToolsMasked bool
}

// Items is a JSON array of the server's own JSON. It is Unknown for a list that has not been asked for.
type Items string

// Unknown is a list that has not been asked for, and None one that is empty.
const (
	Unknown Items = ""
	None    Items = "[]"
)

// New describes a server that has listed its tools. A list that it does not declare is known to be empty.
func New(info link.Info, tools []tool.Definition) Lists {
	offered := Lists{Info: info, Tools: join(tools, func(definition tool.Definition) string { return definition.Raw })}
	if !info.Resources {
		offered.Resources = None
	}
	if !info.Prompts {
		offered.Prompts = None
	}
	return offered
}

// ItemsOf returns a list of resources and templates, or of prompts.
func ItemsOf(listings []tool.Listing) Items {
	return join(listings, func(listing tool.Listing) string { return listing.Raw })
}

func join[T any](items []T, rawOf func(T) string) Items {
	raws := make([]string, len(items))
	for i, item := range items {
		raws[i] = rawOf(item)
	}
	return Items("[" + strings.Join(raws, ",") + "]")
}

// Complete reports whether every list is known.
func (l Lists) Complete() bool { return l.Resources != Unknown && l.Prompts != Unknown }

// Definitions parses a list of tools.
func (items Items) Definitions() []tool.Definition {
	var tools []tool.Definition
	for _, item := range jsontext.Elements(gjson.Parse(string(items))) {
		if definition, err := tool.ParseDefinition(item); err == nil {
			tools = append(tools, definition)
		}
	}
	return tools
}

// Listings parses a list of resources and templates, or of prompts.
func (items Items) Listings() []tool.Listing {
	var listings []tool.Listing
	for _, item := range jsontext.Elements(gjson.Parse(string(items))) {
		if listing, ok := tool.ParseListing(item); ok {
			listings = append(listings, listing)
		}
	}
	return listings
}

// masked takes the secrets out. It fails if that changes anything by which a client asks for an item.
func (l Lists) masked(secrets *redact.Redactor) (Lists, error) {
	for _, text := range []*string{&l.Info.Name, &l.Info.Version, &l.Info.Protocol, &l.Info.Instructions} {
		*text = secrets.String(*text)
	}
	tools := l.Tools
	for _, items := range []*Items{&l.Tools, &l.Resources, &l.Prompts} {
		before := string(*items)
		after := secrets.String(before)
		if after != before && (!jsontext.Valid(after) || namesIn(after) != namesIn(before)) {
			return Lists{}, errSecretInName
		}
		*items = Items(after)
	}
	l.ToolsMasked = l.Tools != tools
	return l, nil
}

func namesIn(array string) string { return gjson.Get(array, "[#.name,#.uri,#.uriTemplate]").Raw }

// capabilities points at each thing that a server may declare, by its name in the file.
func capabilities(info *link.Info) []capability {
	return []capability{
		{name: "tools", declared: &info.Tools},
		{name: "resources", declared: &info.Resources},
		{name: "prompts", declared: &info.Prompts},
		{name: "subscriptions", declared: &info.Subscriptions},
		{name: "completions", declared: &info.Completions},
		{name: "logging", declared: &info.Logging},
	}
}

type capability struct {
	name     string
	declared *bool
}

// encode does without encoding/json, which would respell the server's JSON.
func (l Lists) encode() string {
	var declared jsontext.Object
	for _, each := range capabilities(&l.Info) {
		declared.Set(each.name, strconv.FormatBool(*each.declared))
	}
	var data jsontext.Object
	data.Set("name", jsontext.Quote(l.Info.Name))
	data.Set("serverVersion", jsontext.Quote(l.Info.Version))
	data.Set("protocol", jsontext.Quote(l.Info.Protocol))
	data.Set("transport", jsontext.Quote(string(l.Info.Transport)))
	data.Set("instructions", jsontext.Quote(l.Info.Instructions))
	data.Set("capabilities", declared.String())
	data.Set("toolsMasked", strconv.FormatBool(l.ToolsMasked))
	data.Set("tools", string(l.Tools))
	if l.Resources != Unknown {
		data.Set("resources", string(l.Resources))
	}
	if l.Prompts != Unknown {
		data.Set("prompts", string(l.Prompts))
	}
	return `{"version":` + strconv.Itoa(formatVersion) + `,"data":` + data.String() + "}"
}

func versionOf(text string) int64 { return gjson.Get(text, "version").Int() }

// decode reports false for a file that is damaged, or of another version.
func decode(text string) (Lists, bool) {
	if versionOf(text) != formatVersion || !jsontext.Valid(text) {
		return Lists{}, false
	}
	data := jsontext.Fields(gjson.Get(text, "data"))
	offered := Lists{
		Info: link.Info{
			Name:         data["name"].Str,
			Version:      data["serverVersion"].Str,
			Protocol:     data["protocol"].Str,
			Transport:    config.Transport(data["transport"].Str),
			Instructions: data["instructions"].Str,
		},
		Tools:       Items(data["tools"].Raw),
		Resources:   Items(data["resources"].Raw),
		Prompts:     Items(data["prompts"].Raw),
		ToolsMasked: data["toolsMasked"].Bool(),
	}
	for _, each := range capabilities(&offered.Info) {
		*each.declared = data["capabilities"].Get(each.name).Bool()
	}
	return offered, data["tools"].IsArray()
}
