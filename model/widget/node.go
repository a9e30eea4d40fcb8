package widget

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/mcp/tool"
)

// presence says whether a value is sent.
type presence int

const (
	leftOut presence = iota
	given
	givenAsNull
)

// maxOpenedAtOnce bounds the fields that appear unasked, since a short schema can describe a vast value.
const maxOpenedAtOnce = 5000

// node is one value of a schema's form. It keeps what was typed in it even while it is left out.
type node struct {
	shape  *tool.Shape
	parent *node
	role   nodeRole

	presence presence
	text     string
	// choice is the position of the chosen value, or of the chosen branch.
	choice int
	// children holds an array's elements, an object's properties and then its entries, or a union's branches. A
	// branch is nil until it is first chosen.
	children []*node
	// key holds the name of an entry.
	key *node
}

// nodeRole says what a node is to its parent.
type nodeRole int

const (
	asProperty nodeRole = iota
	asElement
	asEntry
	asKey
	asBranch
)

func newRoot(schema string) *node {
	root := &node{shape: tool.ShapeOf(schema)}
	root.open(new(maxOpenedAtOnce))
	return root
}

func (n *node) newChild(shape *tool.Shape, role nodeRole) *node {
	child := &node{shape: shape, parent: n, role: role}
	if role == asEntry {
		name := tool.Param{Name: "key", Types: []string{"string"}}
		child.key = child.newChild(&tool.Shape{Param: name, Kind: tool.ScalarKind}, asKey)
	}
	return child
}

func (n *node) clone(parent *node) *node {
	if n == nil {
		return nil
	}
	twin := *n
	twin.parent = parent
	twin.key = n.key.clone(&twin)
	twin.children = slices.Clone(n.children)
	for i, child := range n.children {
		twin.children[i] = child.clone(&twin)
	}
	return &twin
}

func (n *node) is(kind tool.ShapeKind) bool { return n.shape.Kind == kind }
func (n *node) isRequired() bool            { return n.role != asProperty || n.shape.Required }
func (n *node) isText() bool                { return n.is(tool.ScalarKind) || n.is(tool.AnyKind) }
func (n *node) isChoice() bool              { return n.is(tool.ChoiceKind) || n.is(tool.UnionKind) }
func (n *node) isContainer() bool           { return n.is(tool.ObjectKind) || n.is(tool.ArrayKind) }

// body returns the chosen branch of a union, and any other node itself.
func (n *node) body() *node {
	if n.is(tool.UnionKind) && n.presence == given {
		return n.children[n.choice]
	}
	return n
}

// start gives a new node its default, and shows the fields of one that is required.
func (n *node) start(budget *int) {
	*budget--
	preset := gjson.Parse(n.shape.Default)
	isBlank := slices.Contains([]string{`""`, "[]", "null"}, preset.Raw)
	// An optional object gets its default only once it is opened, so that it is not sent untouched.
	if (n.isRequired() || !isBlank && !preset.IsObject()) && n.tryFill(preset) {
		return
	}
	isTag := n.role == asProperty && n.is(tool.ChoiceKind) && n.shape.Name == n.parent.shape.Tag()
	switch {
	case !n.isRequired() && !isTag:
	case n.shape.Nullable:
		n.presence = givenAsNull
	case n.is(tool.ChoiceKind) && (len(n.shape.Choices) == 1 || isTag):
		n.presence = given
	case *budget > 0 && !n.parent.holds(n.shape):
		n.open(budget)
	}
}

// holds reports whether the node or one around it has the shape already, so that to open it again would never end.
func (n *node) holds(shape *tool.Shape) bool {
	if shape.Kind == tool.UnionKind && n.holds(shape.Branches[0]) {
		return true
	}
	for around := n; around != nil; around = around.parent {
		if shape.Repeats(around.shape) {
			return true
		}
	}
	return false
}

// open makes an object, an array or a union a part of what is sent, and gives it fields if it has none.
func (n *node) open(budget *int) {
	if n.is(tool.UnionKind) {
		n.choose(n.choice, budget)
		return
	}
	if !n.isContainer() {
		return
	}
	n.presence = given
	if len(n.children) > 0 {
		return
	}
	if n.is(tool.ObjectKind) {
		for _, property := range n.shape.Properties() {
			n.addChild(property, asProperty).start(budget)
		}
		return
	}
	for i := range n.shape.FirstElements() {
		if element := n.shape.Element(i); !n.holds(element) {
			n.addChild(element, asElement).start(budget)
		}
	}
}

func (n *node) addChild(shape *tool.Shape, role nodeRole) *node {
	child := n.newChild(shape, role)
	n.children = append(n.children, child)
	return child
}

// choose takes one of the choices, or one of the branches.
func (n *node) choose(position int, budget *int) {
	n.presence = given
	n.choice = position
	if !n.is(tool.UnionKind) {
		return
	}
	branch := n.branch(position)
	branch.open(budget)
	if branch.is(tool.ChoiceKind) && len(branch.shape.Choices) == 1 {
		branch.presence = given
	}
}

func (n *node) branch(position int) *node {
	if n.children == nil {
		n.children = make([]*node, len(n.options()))
	}
	if n.children[position] == nil {
		n.children[position] = n.newChild(n.shape.Branches[position], asBranch)
	}
	return n.children[position]
}

func (n *node) options() []string {
	if n.is(tool.UnionKind) {
		return n.shape.BranchLabels()
	}
	return n.shape.ChoiceLabels()
}

// grow opens a container that is left out, or else adds an element or an entry. It returns what is new.
func (n *node) grow() *node {
	budget := new(maxOpenedAtOnce)
	if n.presence != given {
		preset := gjson.Parse(n.shape.Default)
		hasDefault := n.children == nil && preset.IsObject() && n.tryFill(preset)
		if !hasDefault {
			n.open(budget)
		}
		if len(n.children) > 0 || !n.takesMore() {
			return n
		}
	}
	var child *node
	if n.is(tool.ArrayKind) {
		child = n.addChild(n.shape.Element(len(n.children)), asElement)
	} else {
		child = n.addChild(n.shape.Entry(), asEntry)
	}
	child.start(budget)
	if child.presence == leftOut {
		child.open(budget)
	}
	return child
}

func (n *node) takesMore() bool { return n.is(tool.ArrayKind) || n.shape.Entry() != nil }

// remove takes an element or an entry out of its container, and leaves any other node out.
func (n *node) remove() {
	if n.role == asProperty {
		n.presence = leftOut
		return
	}
	n.parent.children = slices.DeleteFunc(n.parent.children, func(child *node) bool { return child == n })
}

// name returns the step from the node's container to the node.
func (n *node) name() string {
	switch n.role {
	case asElement:
		return strconv.Itoa(slices.Index(n.parent.children, n))
	case asEntry:
		return n.key.text
	default:
		return n.shape.Name
	}
}

// path names the node as the validator's messages do.
func (n *node) path() string {
	switch {
	case n.parent == nil:
		return n.shape.Name
	case n.role == asBranch:
		return n.parent.path()
	case n.role == asKey:
		return "a key of " + n.parent.parent.path()
	}
	isTop := n.parent.parent == nil || n.parent.role == asBranch && n.parent.parent.parent == nil
	if isTop {
		return n.name()
	}
	return strings.TrimSuffix(n.parent.path()+"."+n.name(), ".")
}

// find returns the node at a path, or the last one on the way if there is none.
func (n *node) find(path []string) (found *node, exact bool) {
	body := n.body()
	if len(path) == 0 || !body.isContainer() || body.presence != given {
		return n, len(path) == 0
	}
	for i, child := range body.children {
		isAtPosition := child.role == asElement && strconv.Itoa(i) == path[0]
		if isAtPosition || child.role != asElement && child.name() == path[0] {
			return child.find(path[1:])
		}
	}
	return n, false
}
