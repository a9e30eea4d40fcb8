package views

import (
	"fmt"
	"strings"

	"patchbay/internal/text/sanitize"
	"patchbay/mcp/config"
	"patchbay/ui"
)

// Target writes the command or the address of a server, with the credentials in it masked.
func Target(spec config.Spec) string { return spec.Masked().Target() }

// Definition adds every field that decides what runs, whole and with nothing invisible.
func Definition(page *ui.Page, spec config.Spec) {
	if spec.Command != "" {
		values(page, "command", spec.Target())
	}
	values(page, "cwd", spec.Cwd)
	values(page, "env", joinPairs(spec.Env, "=")...)
	values(page, "envFile", spec.EnvFile)
	values(page, "url", spec.URL)
	values(page, "headers", joinPairs(spec.Headers, ": ")...)
	if spec.NeedsLogin {
		values(page, "auth", "oauth")
	}
	values(page, "oauth", joinPairs(spec.OAuth.Pairs(), ": ")...)
	values(page, "allowed", strings.Join(spec.Filter.Include, " "))
	values(page, "disabled", strings.Join(spec.Filter.Exclude, " "))
}

// values adds a line for each value that is not empty. Only the first line has the label.
func values(page *ui.Page, label string, all ...string) {
	for _, value := range all {
		if value != "" {
			page.Field(label, ui.Code(sanitize.Strict(value)))
			label = ""
		}
	}
}

func joinPairs(pairs []config.Pair, separator string) []string {
	var lines []string
	for _, pair := range pairs {
		lines = append(lines, pair.Name+separator+pair.Value)
	}
	return lines
}

// Source adds where an entry is defined, and which of its fields have no effect.
func Source(page *ui.Page, entry config.Entry, sources config.Sources) {
	place := fmt.Sprintf("%s:%d", sources.Shorten(entry.Path), entry.Line)
	if entry.Scope == config.AdHoc {
		place = "the command line"
	}
	page.Field("source", ui.Text(place), ui.Muted("  "+string(entry.Scope)+" · "+string(entry.Transport)))
	if len(entry.Ignored) > 0 {
		page.Field("ignored", ui.Muted(sanitize.Strict(strings.Join(entry.Ignored, ", "))))
	}
}
