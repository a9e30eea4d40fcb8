package trust

import (
	"github.com/tidwall/gjson"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// Pins remembers one server's tool definitions as the person first saw or last accepted them.
type Pins struct {
	record settings.Record[map[string]string]
	// keptElsewhere means that the process which delegated the server compares its tools.
	keptElsewhere bool
}

// Pins finds the pins of the server. They belong to its name and to its origin, which is usually a file.
func (g Grant) Pins(home settings.Home) Pins {
	fileName := g.spec.Name + "-" + jsontext.ShortDigest(g.origin) + ".json"
	path := home.StatePath("tools", fileName)
	return Pins{record: settings.Record[map[string]string]{Path: path}, keptElsewhere: g.IsDelegated()}
}

// Drift is a tool that differs from its pin.
type Drift struct {
	// Before and After are JSON. Before is "" for a tool that has appeared.
	Before, After string
	WasReadOnly   bool
}

// Diff shows the change.
func (d Drift) Diff() string { return diffJSON(d.Before, d.After) }

// pinned returns the part of a definition that steers a model or an approval.
func pinned(definition tool.Definition) string {
	var object jsontext.Object
	for key, value := range jsontext.Members(gjson.Parse(definition.Raw)) {
		if key != "_meta" && key != "icons" {
			object.Set(key, value.Raw)
		}
	}
	return object.String()
}

// Check lists the tools that differ, by name. The first tools that a server ever lists are pinned as they are.
func (p Pins) Check(tools []tool.Definition) (map[string]Drift, error) {
	if p.keptElsewhere {
		return nil, nil
	}
	stored, err := p.record.LoadJSON()
	if err == nil && !stored.IsObject() {
		if len(tools) == 0 {
			return nil, nil
		}
		return nil, p.Accept(tools)
	}
	pins := quotedPins(stored, len(tools))
	drifts := map[string]Drift{}
	for _, definition := range tools {
		quoted := pins[definition.Name]
		if plainlySpells(quoted, definition.Raw) {
			continue
		}
		if drift, changed := compareWithPin(definition, gjson.Parse(quoted).Str); changed {
			drifts[definition.Name] = drift
		}
	}
	return drifts, err
}

// compareWithPin tries the cheap comparisons first, since most tools have not changed.
func compareWithPin(definition tool.Definition, pin string) (drift Drift, changed bool) {
	if pin == definition.Raw {
		return Drift{}, false
	}
	current := pinned(definition)
	if pin == current {
		return Drift{}, false
	}
	if pin != "" && jsontext.Canonical(pin) == jsontext.Canonical(current) {
		return Drift{}, false
	}
	// A new tool has no pin to parse, and so was never read-only.
	old, _ := tool.ParseDefinition(gjson.Parse(pin))
	return Drift{Before: pin, After: current, WasReadOnly: old.ReadOnly}, true
}

// Accept pins tools as they are now. The pins of other tools stay, in case they come back changed.
func (p Pins) Accept(tools []tool.Definition) error {
	return p.record.Update(func(pins *map[string]string) {
		if *pins == nil {
			*pins = map[string]string{}
		}
		for _, definition := range tools {
			(*pins)[definition.Name] = pinned(definition)
		}
	})
}
