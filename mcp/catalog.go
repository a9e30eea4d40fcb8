package mcp

import (
	"fmt"
	"slices"

	"patchbay/mcp/config"
	"patchbay/mcp/tool"
	"patchbay/trust"
)

// Catalog is a server's tools and what its filter makes of them. It is replaced, never changed.
type Catalog struct {
	Tools []tool.Definition
	// Matches has the filter's outcome for each of Tools.
	Matches []config.Match
	Filter  config.Filter
	Enabled []tool.Definition
	// Tokens estimates what the enabled tools cost in a model's context.
	Tokens   int
	Warnings []string
	// Drifts holds the tools that have changed since the person last accepted them, by name.
	Drifts map[string]trust.Drift
	// Edited holds in place of Drifts the tools that have changed while the server's source was watched. Their author
	// is not asked about them in this run, but they are not accepted either.
	Edited map[string]trust.Drift

	list  toolList
	index map[string]int
}

// newCatalog applies filter to a server's tools.
func newCatalog(server string, list toolList, filter config.Filter) *Catalog {
	matches, unmatched := filter.Apply(server, tool.Names(list.tools))
	c := &Catalog{
		Tools:    list.tools,
		Matches:  matches,
		Filter:   filter,
		Enabled:  make([]tool.Definition, 0, len(list.tools)),
		Warnings: slices.Clone(list.warnings),
		Drifts:   list.drifts,
		Edited:   list.edited,
		list:     list,
		index:    make(map[string]int, len(list.tools)),
	}
	for i, definition := range list.tools {
		c.index[definition.Name] = i
		if matches[i].Kept {
			c.Enabled = append(c.Enabled, definition)
		}
		if matches[i].Kept && !definition.AppOnly {
			c.Tokens += definition.Tokens()
		}
	}
	for _, entry := range unmatched {
		c.Warnings = append(c.Warnings, fmt.Sprintf("filter entry %q matches no tool", entry))
	}
	if list.pinErr != nil {
		c.Warnings = append(c.Warnings, "changes to its tools cannot be tracked: "+list.pinErr.Error())
	}
	return c
}

// Hidden lists the names of the tools that the filter drops, and is never nil.
func (c *Catalog) Hidden() []string {
	hidden := []string{}
	for i, match := range c.Matches {
		if !match.Kept {
			hidden = append(hidden, c.Tools[i].Name)
		}
	}
	return hidden
}

// Find returns a tool that may be called, or says why there is none of that name.
func (c *Catalog) Find(server, name string) (tool.Definition, error) {
	i, exists := c.index[name]
	if !exists {
		err := fmt.Errorf("server %q has no tool %q; `patchbay mcp tools %[1]s` lists them", server, name)
		return tool.Definition{}, err
	}
	if !c.Matches[i].Kept {
		return tool.Definition{}, filteredOutError(server, name, c.Matches[i])
	}
	return c.Tools[i], nil
}

func filteredOutError(server, name string, match config.Match) error {
	if match.Pattern != "" {
		return fmt.Errorf("tool %q is filtered out by %q in disabledTools of server %q", name, match.Pattern, server)
	}
	return fmt.Errorf("tool %q is filtered out: it is not in allowedTools of server %q", name, server)
}
