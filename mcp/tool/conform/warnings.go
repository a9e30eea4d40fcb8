package conform

import (
	"fmt"
	"strconv"
	"strings"

	"patchbay/mcp/tool"
)

// maxNamed is how many of the items that share a fault a warning names.
const maxNamed = 3

// ToolWarnings says what is mended or withheld of a server's tools, with a line for each kind of fault.
func ToolWarnings(tools []tool.Definition) []string {
	var found report
	for i, item := range Strictest.mendTools(tools) {
		found.add(tools[i].Name, item)
	}
	return found.lines("tool")
}

// PromptWarnings is ToolWarnings for prompts.
func PromptWarnings(prompts []tool.Listing) []string {
	var found report
	for _, prompt := range prompts {
		found.add(prompt.Name, Prompt(prompt.Raw, prompt.Name))
	}
	return found.lines("prompt")
}

// ResourceWarnings is ToolWarnings for resources and templates.
func ResourceWarnings(resources []tool.Listing) []string {
	var found report
	for _, resource := range resources {
		item := Resource(resource, resource.URI)
		if item.JSON != "" && !resource.Template && !IsURI(resource.URI) {
			item.Faults = append(item.Faults, "uri is not a URI, so the gateway gives it an alias")
		}
		found.add(resource.Name, item)
	}
	return found.lines("resource")
}

// report gathers items by their faults, since a server tends to repeat one in every item.
type report struct {
	// faults is in the order in which they were met.
	faults []string
	// names holds the items that have each fault.
	names map[string][]string
}

func (r *report) add(name string, item Item) {
	if r.names == nil {
		r.names = map[string][]string{}
	}
	for _, fault := range item.Faults {
		if r.names[fault] == nil {
			r.faults = append(r.faults, fault)
		}
		r.names[fault] = append(r.names[fault], strconv.Quote(name))
	}
}

func (r *report) lines(noun string) []string {
	var lines []string
	for _, fault := range r.faults {
		names := r.names[fault]
		subject := noun + " " + names[0]
		if len(names) > 1 {
			named := names[:min(len(names), maxNamed)]
			subject = noun + "s " + strings.Join(named, ", ")
		}
		if len(names) > maxNamed {
			subject += fmt.Sprintf(" and %d more", len(names)-maxNamed)
		}
		lines = append(lines, subject+": "+fault)
	}
	return lines
}
