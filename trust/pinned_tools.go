package trust

import (
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// Tools lists the pinned definitions. The server may have changed or dropped any of them since.
func (p Pins) Tools() ([]tool.Definition, error) {
	stored, err := p.record.LoadJSON()
	if err != nil {
		return nil, err
	}
	var tools []tool.Definition
	for _, pin := range jsontext.Members(stored) {
		definition, err := tool.ParseDefinition(gjson.Parse(pin.Str))
		if err != nil {
			return nil, err
		}
		tools = append(tools, definition)
	}
	return tools, nil
}
