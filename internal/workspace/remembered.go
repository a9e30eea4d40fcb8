package workspace

import "patchbay/mcp/tool"

// RememberedTools lists a server's tools as they were last accepted, less those that its filter drops. It starts
// nothing, and lists none for a server that may not run.
func (w *Workspace) RememberedTools(name string) ([]tool.Definition, error) {
	w.mu.Lock()
	plan, found := findPlan(w.plans, name)
	w.mu.Unlock()
	if !found || !plan.runs() {
		return nil, nil
	}
	pinned, err := plan.verdict.Grant.Pins(w.Home).Tools()
	if err != nil {
		return nil, err
	}
	matches, _ := plan.entry.Filter.Apply(name, tool.Names(pinned))
	var kept []tool.Definition
	for i, match := range matches {
		if match.Kept {
			kept = append(kept, pinned[i])
		}
	}
	return kept, nil
}
