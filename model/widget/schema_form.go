package widget

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"patchbay/mcp/tool"
	"patchbay/ui"
)

// indentStep is how far the fields of an object or an array stand to the right of it.
const indentStep = 2

// schemaForm shows a tree of nodes as rows, one of which has the focus.
type schemaForm struct {
	root *node
	rows []formRow
	list ui.List
	// input edits the text of the focused row. The other rows need none, which makes a large form quick to open.
	input        *Input
	longestLabel int
}

// formRow is one line of a schemaForm.
type formRow struct {
	node  *node
	label string
	depth int
}

func newSchemaForm(root *node) schemaForm {
	form := schemaForm{root: root}
	form.layOut()
	form.focusWithin(root)
	return form
}

// layOut lists the rows again, after a change to the tree.
func (f *schemaForm) layOut() {
	f.rows = nil
	f.longestLabel = 0
	if f.root.is(tool.UnionKind) {
		f.addRows(f.root, f.root.name(), 0)
	} else {
		f.addChildRows(f.root, 0)
	}
	f.list.SetCount(len(f.rows))
	f.focus(f.list.Cursor())
}

func (f *schemaForm) addRows(n *node, label string, depth int) {
	f.rows = append(f.rows, formRow{node: n, label: label, depth: depth})
	f.longestLabel = max(f.longestLabel, depth*indentStep+ui.Line{ui.Text(label)}.Width())
	body := n.body()
	switch {
	case n.presence != given:
	case body.isContainer():
		f.addChildRows(body, depth+1)
	case body != n:
		f.addRows(body, "value", depth+1)
	}
}

func (f *schemaForm) addChildRows(container *node, depth int) {
	for i, child := range container.children {
		switch child.role {
		case asElement:
			f.addRows(child, "["+strconv.Itoa(i)+"]", depth)
		case asEntry:
			f.addRows(child.key, "key", depth)
			f.addRows(child, "value", depth+1)
		default:
			f.addRows(child, child.name(), depth)
		}
	}
}

// focused returns the node with the focus. In a form without rows, that is the root.
func (f schemaForm) focused() *node {
	if len(f.rows) == 0 {
		return f.root
	}
	return f.rows[f.list.Cursor()].node
}

func (f *schemaForm) focus(row int) {
	f.list.Select(row)
	n := f.focused()
	f.input = nil
	if !n.isText() {
		return
	}
	f.input = NewInput("", n.shape.TypeName())
	if n.presence == given {
		f.input.Set(n.text)
	}
}

func (f *schemaForm) moveFocus(step int) {
	if count := len(f.rows); count > 0 {
		f.focus((f.list.Cursor() + step + count) % count)
	}
}

func (f schemaForm) rowOf(n *node) int {
	return slices.IndexFunc(f.rows, func(row formRow) bool { return row.node == n })
}

// focusOn gives the focus to a node's row, or to the row that stands for it.
func (f *schemaForm) focusOn(n *node) {
	for ; n != nil; n = n.parent {
		if row := f.rowOf(n); row >= 0 {
			f.focus(row)
			return
		}
	}
}

// focusWithin gives the focus to the first field of a node.
func (f *schemaForm) focusWithin(n *node) {
	for n.key == nil && n.isContainer() && n.presence == given && len(n.children) > 0 {
		n = n.children[0]
	}
	if n.key != nil {
		n = n.key
	}
	f.focusOn(n)
}

// check says why the form cannot be sent, and gives the focus to the field at fault.
func (f *schemaForm) check(schema string) error {
	for i, row := range f.rows {
		if err := row.node.check(); err != nil {
			f.focus(i)
			return err
		}
	}
	err := tool.ValidateBranches(schema, f.root.json(false), f.chosenShape)
	mismatch, ok := errors.AsType[*tool.MismatchError](err)
	if !ok {
		return err
	}
	atFault, hasField := f.root.find(mismatch.Path)
	f.focusOn(atFault.body())
	if !hasField && !atFault.body().takesMore() {
		return fmt.Errorf("%w. The form has no field for it, so switch to JSON", err)
	}
	return err
}

func (f schemaForm) chosenShape(path []string) *tool.Shape {
	n, exact := f.root.find(path)
	if !exact {
		return nil
	}
	return n.body().shape
}
