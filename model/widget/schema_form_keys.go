package widget

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/ui"
)

// maxNameInKey bounds the name of a field in the label of a key.
const maxNameInKey = 16

// movingKeys lists the keys that go through the fields, and through the options of one.
func (f schemaForm) movingKeys() []keys.Shortcut {
	shortcuts := keys.Hidden(keys.PreviousField, keys.Up, keys.Down)
	if f.focused().isChoice() {
		shortcuts = append(shortcuts, keys.Right.As("change"), keys.Left.Hidden())
	}
	return append(shortcuts, keys.NextField.Shown().HiddenIf(len(f.rows) < 2))
}

// containerKeys lists the keys that add and remove.
func (f schemaForm) containerKeys() []keys.Shortcut {
	var shortcuts []keys.Shortcut
	n := f.focused()
	if target := n.growable(); target != nil {
		label := "add to "
		if target.presence != given {
			label = "add "
		}
		shortcuts = append(shortcuts, keys.AddValue.As(label+target.shortName()).HiddenIf(len(f.rows) == 0))
	}
	if target := n.removable(); target != nil {
		shortcuts = append(shortcuts, keys.RemoveValue.As("remove "+target.shortName()))
	}
	return shortcuts
}

// blankKey lists the key that gives the focused field an empty text or null, if it can have one.
func (f schemaForm) blankKey() []keys.Shortcut {
	n := f.focused()
	switch next := n.nextBlank(); {
	case next == n.presence:
		return nil
	case next == givenAsNull:
		return []keys.Shortcut{keys.BlankValue.As("null")}
	case next == given && n.text == "":
		return []keys.Shortcut{keys.BlankValue.As("empty text")}
	default:
		return []keys.Shortcut{keys.BlankValue.As("undo")}
	}
}

func (n *node) shortName() string {
	switch n.role {
	case asBranch:
		return n.parent.shortName()
	case asElement:
		return "[" + n.name() + "]"
	case asEntry:
		return "entry"
	default:
		return ui.Line{ui.Text(n.name())}.Truncate(maxNameInKey).String()
	}
}

// growable returns the container that the key to add acts on from this node, or nil. From within an object that
// lists its properties, another element of an array around it is far more often wanted than another member.
func (n *node) growable() *node {
	body := n.body()
	if body.isContainer() && (body.presence != given || body.takesMore()) {
		return body
	}
	var lastResort *node
	for inner := n; inner.parent != nil; inner = inner.parent {
		if inner.role == asElement || inner.role == asEntry {
			return inner.parent
		}
		if lastResort == nil && inner.parent.takesMore() {
			lastResort = inner.parent
		}
	}
	return lastResort
}

// removable returns the nearest element, entry, or optional group of fields that the node is or lies in, or nil.
func (n *node) removable() *node {
	for ; n.parent != nil; n = n.parent {
		isOpenGroup := n.presence == given && (n.isContainer() || n.is(tool.UnionKind))
		if n.role == asElement || n.role == asEntry || isOpenGroup && !n.isRequired() {
			return n
		}
	}
	return nil
}

func (n *node) takesString() bool {
	return n.is(tool.AnyKind) || n.is(tool.ScalarKind) && n.shape.Is("string")
}

// nextBlank returns the next of left out, empty and null that the node can be. It never drops typed text.
func (n *node) nextBlank() presence {
	switch {
	case n.presence == givenAsNull && n.text != "":
		return given
	case n.presence == givenAsNull:
		return leftOut
	case n.presence == leftOut && n.takesString():
		return given
	case n.shape.Nullable:
		return givenAsNull
	case n.isText() && n.text == "":
		return leftOut
	default:
		return n.presence
	}
}

// edit takes an action that changes a value, and reports whether it was one.
func (f *schemaForm) edit(action keys.Action) bool {
	n := f.focused()
	switch action {
	case keys.Right:
		f.cycle(1)
	case keys.Left:
		f.cycle(-1)
	case keys.AddValue:
		f.grow(n.growable())
	case keys.RemoveValue:
		f.remove(n.removable())
	case keys.BlankValue:
		n.presence = n.nextBlank()
		f.layOut()
	default:
		return false
	}
	return true
}

func (f *schemaForm) grow(container *node) {
	if container == nil {
		return
	}
	added := container.grow()
	f.layOut()
	f.focusWithin(added)
}

// remove leaves the focus on what held the node.
func (f *schemaForm) remove(n *node) {
	if n == nil {
		return
	}
	n.remove()
	f.layOut()
	f.focusOn(n)
}

// cycle takes the option that is step places on. To be left out is the first option of an optional value.
func (f *schemaForm) cycle(step int) {
	n := f.focused()
	if !n.isChoice() {
		return
	}
	first := -1
	if n.isRequired() {
		first = 0
	}
	last := len(n.options()) - 1
	next := n.chosen() + step
	if next > last {
		next = first
	} else if next < first {
		next = last
	}
	f.choose(next)
}

// chosen returns the position of the chosen option, or -1.
func (n *node) chosen() int {
	if n.presence != given {
		return -1
	}
	return n.choice
}

func (f *schemaForm) choose(position int) {
	if position < 0 {
		f.focused().presence = leftOut
	} else {
		f.focused().choose(position, new(maxOpenedAtOnce))
	}
	f.layOut()
}

// typeIn takes a key or a paste, and reports whether it may have changed a value.
func (f *schemaForm) typeIn(msg tea.Msg) bool {
	n := f.focused()
	if n.isText() {
		return f.typeText(msg)
	}
	if paste, ok := msg.(tea.PasteMsg); ok && jsontext.Valid(paste.Content) && n.parent != nil {
		filled := n.tryFill(gjson.Parse(strings.TrimSpace(paste.Content)))
		if filled {
			f.layOut()
			return true
		}
	}
	key, isKey := msg.(tea.KeyPressMsg)
	switch {
	case isKey && key.Text == "", n.isChoice() && !isKey, len(f.rows) == 0:
		return false
	case n.isChoice() && key.Text == " ":
		f.cycle(1)
	case n.isChoice():
		f.chooseByLetter(key.Text)
	case key.Text == " ":
		f.grow(n.growable())
	case n.presence != given || n.takesMore():
		// Text that is typed on the row of a container goes to a new field of it.
		f.grow(n)
		if !f.focused().isContainer() {
			f.typeIn(msg)
		}
	}
	return true
}

func (f *schemaForm) typeText(msg tea.Msg) bool {
	n := f.focused()
	changed := f.input.Type(msg)
	key, _ := msg.(tea.KeyPressMsg)
	erasesBlank := key.Code == tea.KeyBackspace && n.text == ""
	if !changed && !erasesBlank {
		return false
	}
	n.text = f.input.Value()
	switch {
	case n.text != "":
		n.presence = given
	case n.isRequired() && n.shape.Nullable:
		n.presence = givenAsNull
	default:
		n.presence = leftOut
	}
	return true
}

// chooseByLetter takes the next option that starts with a letter.
func (f *schemaForm) chooseByLetter(letter string) {
	n := f.focused()
	options := n.options()
	for i := range options {
		position := (n.chosen() + 1 + i) % len(options)
		if ui.IndexFold(strings.TrimPrefix(options[position], "{"), letter) == 0 {
			f.choose(position)
			return
		}
	}
}
