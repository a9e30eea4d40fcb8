// Package tool holds what servers offer and answer, decoded item by item from raw
// JSON so that one odd item never loses the rest and no keyword or digit changes.
package tool

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

const (
	bytesPerToken = 4
	maxDepth      = 100
)

// Definition is one tool. The schemas, Annotations and Raw are the server's own JSON.
type Definition struct {
	Name         string
	Title        string
	Description  string
	Schema       string
	OutputSchema string
	Annotations  string
	Raw          string
	ReadOnly     bool
	Destructive  bool
	// AppOnly means that the tool is for the page of an MCP App to call, and that no model may be offered it.
	AppOnly bool
}

// ParseDefinition reads one element of a tools/list result.
func ParseDefinition(item gjson.Result) (Definition, error) {
	definition := Definition{Raw: item.Raw, Schema: `{"type":"object"}`}
	for key, value := range jsontext.Members(item) {
		switch key {
		case "name":
			definition.Name = value.Str
		case "title":
			definition.Title = value.Str
		case "description":
			definition.Description = value.Str
		case "inputSchema":
			if value.IsObject() {
				definition.Schema = value.Raw
			}
		case "outputSchema":
			definition.OutputSchema = value.Raw
		case "annotations":
			definition.Annotations = value.Raw
			definition.ReadOnly, definition.Destructive = readHints(value)
		case "_meta":
			definition.AppOnly = excludesModel(value.Get("ui.visibility"))
		}
	}
	if definition.Name == "" {
		return definition, errors.New("a tool with no name was left out")
	}
	if jsontext.DeeperThan(definition.Raw, maxDepth) {
		const format = "tool %q was left out: its schema nests deeper than %d levels"
		return definition, fmt.Errorf(format, definition.Name, maxDepth)
	}
	return definition, nil
}

// excludesModel reads the list of those who may call a tool. Without such a list, everyone may.
func excludesModel(visibility gjson.Result) bool {
	return visibility.IsArray() && !slices.Contains(jsontext.Strings(visibility), "model")
}

// readHints counts a tool as read-only only when its hints say so beyond doubt.
func readHints(annotations gjson.Result) (readOnly, destructive bool) {
	wellFormed := true
	for name, hint := range jsontext.Members(annotations) {
		switch name {
		case "readOnlyHint":
			readOnly = hint.Type == gjson.True
		case "destructiveHint":
			destructive = hint.Type == gjson.True
		case "idempotentHint", "openWorldHint":
			// Only the type of these matters.
		default:
			continue
		}
		if !hint.IsBool() && hint.Type != gjson.Null {
			wellFormed = false
		}
	}
	return readOnly && wellFormed && !destructive, destructive
}

// Tokens estimates what the definition costs in a model's context.
func (d Definition) Tokens() int {
	size := len(d.Name) + len(d.Description) + len(d.Schema)
	return (size + bytesPerToken - 1) / bytesPerToken
}

// Names lists the tools' names, and is never nil.
func Names(tools []Definition) []string {
	names := make([]string, len(tools))
	for i := range tools {
		names[i] = tools[i].Name
	}
	return names
}
