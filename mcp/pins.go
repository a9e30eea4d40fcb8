package mcp

import (
	"patchbay/mcp/link"
	"patchbay/mcp/tool"
	"patchbay/trust"
)

// toolList is what a server has listed, and how that differs from what the person last accepted.
type toolList struct {
	tools    []tool.Definition
	warnings []string
	drifts   map[string]trust.Drift
	edited   map[string]trust.Drift
	// pinErr says why the tools could not be compared.
	pinErr error
}

// compareWithPins finds the tools that have changed since they were accepted. The first tools that a server ever
// lists are accepted as they are. The caller has locked s.pinning.
func (s *server) compareWithPins(tools []tool.Definition, warnings []string) toolList {
	drifts, err := s.grant.Pins(s.hub.opts.Home).Check(tools)
	edited := s.loop.Load().takeEdited(tools, drifts)
	return toolList{tools: tools, warnings: warnings, drifts: drifts, edited: edited, pinErr: err}
}

// replaceTools publishes a new list, unless the link that gave it has been replaced meanwhile.
func (s *server) replaceTools(from *link.Link, tools []tool.Definition, warnings []string) {
	s.pinning.Lock()
	defer s.pinning.Unlock()
	if current, _ := s.current(); current.link == from {
		s.loop.Load().relisted(tools)
	}
	list := s.compareWithPins(tools, warnings)
	s.update(func(state *State) {
		if s.link == from {
			state.Catalog = newCatalog(s.name, list, s.filter)
		}
	})
}

// AcceptTools pins the definitions that the person was shown, so that later ones are compared with those.
func (h *Hub) AcceptTools(name string, tools []tool.Definition) error {
	s, err := h.find(name)
	if err != nil {
		return err
	}
	s.pinning.Lock()
	defer s.pinning.Unlock()
	if err := s.grant.Pins(h.opts.Home).Accept(tools); err != nil {
		return err
	}
	current := s.state.Load().Catalog.list
	list := s.compareWithPins(current.tools, current.warnings)
	s.update(func(state *State) {
		if state.Status.Offers() {
			state.Catalog = newCatalog(s.name, list, s.filter)
		}
	})
	return nil
}
