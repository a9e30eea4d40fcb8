package home

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"patchbay/internal/textfile"
	"patchbay/internal/tomledit"
)

// table is decoded TOML. A struct would match keys in any case, which dcode does not,
// and would lose the whole file to one value of the wrong type.
type table = map[string]any

// document reads values from one config.toml, and keeps the first fault that makes it unsafe.
type document struct {
	path string
	root table
	err  error
}

func readDocument(path string) *document {
	text, err := textfile.Read(path)
	if err != nil && !textfile.Missing(err) {
		return &document{path: path, err: fmt.Errorf("cannot read %s: %w", path, err)}
	}
	return parseDocument(path, text)
}

func parseDocument(path, text string) *document {
	d := &document{path: path}
	if err := toml.Unmarshal([]byte(text), &d.root); err != nil {
		place, cause := path, strings.TrimPrefix(err.Error(), "toml: ")
		d.root = nil
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			var line int
			line, cause = tomledit.Fault(text, decodeErr)
			place, d.root = fmt.Sprintf("%s:%d", path, line), salvage(text, line)
		}
		d.err = fmt.Errorf("cannot read %s: %s; mend that line", place, cause)
	}
	return d
}

const maxStatementLines = 20

// salvage reads what it can around a bad line, so that one slip does not switch servers on. The error still stands.
func salvage(text string, badLine int) table {
	lines := strings.SplitAfter(text, "\n")
	badLine = min(badLine, len(lines))
	attempts := [][]string{slices.Concat(lines[:badLine-1], lines[badLine:])}
	for end := badLine - 1; end > max(badLine-maxStatementLines, 0); end-- {
		attempts = append(attempts, lines[:end])
	}
	for _, kept := range attempts {
		var root table
		if toml.Unmarshal([]byte(strings.Join(kept, "")), &root) == nil {
			return root
		}
	}
	return nil
}

func (d *document) refuse(key, want string) {
	if d.err == nil {
		d.err = fmt.Errorf("cannot read %s: %s must be %s", d.path, key, want)
	}
}

func (d *document) value(section, key string) (any, bool) {
	values, _ := d.root[section].(table)
	value, present := values[key]
	return value, present
}

func isTable(value any) bool {
	_, ok := value.(table)
	return ok
}

// without spells out every value but one, for comparison.
func (d *document) without(key tomledit.Key) string {
	root := maps.Clone(d.root)
	section, _ := root[key.Table].(table)
	section = maps.Clone(section)
	delete(section, key.Name)
	delete(root, key.Table)
	return fmt.Sprint(root, section)
}

// scalar is a value as text, or "" if it is absent.
func (d *document) scalar(section, key string) string {
	if value, present := d.value(section, key); present {
		return fmt.Sprint(value)
	}
	return ""
}

func (d *document) rules() Rules {
	if section, present := d.root["mcp"]; present && !isTable(section) {
		d.refuse("mcp", "a table, [mcp]")
	}
	rules := Rules{Denied: d.names(KeyDenied), Disabled: d.names(KeyDisabled)}
	rules.Approvals, rules.HasApprovals = d.approvals()
	return rules
}

func (d *document) names(key string) []string {
	value, present := d.value("mcp", key)
	if !present {
		return nil
	}
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	}
	var names []string
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			d.refuse("[mcp] "+key, `a list of names in quotes, such as ["docs"]`)
		}
		names = append(names, SplitNames(text)...)
	}
	return names
}

// approvals has one row for each in the file. A malformed row has empty fields and matches nothing.
func (d *document) approvals() ([]Approval, bool) {
	value, present := d.value("mcp", KeyApprovals)
	rows, isArray := value.([]any)
	if present && !isArray {
		d.refuse("[mcp] "+KeyApprovals, "an array of tables")
	}
	approvals := make([]Approval, len(rows))
	for i, row := range rows {
		fields, _ := row.(table)
		approvals[i].ProjectRoot, _ = fields["project_root"].(string)
		approvals[i].Name, _ = fields["name"].(string)
		approvals[i].Fingerprint, _ = fields["fingerprint"].(string)
		approvals[i].GitCommonDir, _ = fields["git_common_dir"].(bool)
	}
	return approvals, present
}
