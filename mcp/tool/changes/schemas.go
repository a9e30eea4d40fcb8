package changes

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxChanges bounds those of one schema. A definition that is referred to from many places changes in all of them.
	maxChanges = 200
	// maxNesting bounds the descent through references.
	maxNesting = 1000
)

// side is one of a tool's two schemas. Its value starts the paths into that schema.
type side string

const (
	input  side = "input"
	output side = "output"
)

// effect is what a change does to the set of values that a schema allows.
type effect struct {
	narrows, widens bool
}

// pair identifies the two versions of one part of a schema.
type pair struct {
	old, now string
}

// comparison is the work on two versions of one schema. Its paths are relative, and grow as its methods return.
type comparison struct {
	side     side
	old, now *document
	finished map[pair][]Change
	// underWay holds the pairs that are being compared, and whether a cycle has led back to them.
	underWay map[pair]bool
	// harmless lists the finished pairs that have no breaking change, oldest first.
	harmless []pair
}

func compareSchemas(of side, before, after string) []Change {
	if before == after {
		return nil
	}
	c := &comparison{
		side:     of,
		old:      newDocument(before),
		now:      newDocument(after),
		finished: map[pair][]Change{},
		underWay: map[pair]bool{},
	}
	if spellSchema(c.old.root) == spellSchema(c.now.root) {
		return nil
	}
	// Arguments are always an object, whether or not the schema says so.
	var implied conjunction
	if of == input {
		implied = conjunction{gjson.Parse(`{"type":"object"}`)}
	}
	changes := c.compare(append(conjunction{c.old.root}, implied...), append(conjunction{c.now.root}, implied...))
	if c.old.isExhausted() || c.now.isExhausted() {
		changes = []Change{{Kind: Other, Breaking: true, Message: "has changed, and is too intricate to compare"}}
	} else if len(changes) == 0 {
		changes = []Change{{Kind: Other, Message: "is written differently, and allows the same"}}
	}
	return below(string(of), changes)
}

// below returns a copy of the changes, with a step put in front of their paths.
func below(step string, changes []Change) []Change {
	moved := slices.Clone(changes)
	for i := range moved {
		moved[i].Path = step + moved[i].Path
	}
	return moved
}

// change returns one change, or none if there is no effect.
func (c *comparison) change(kind Kind, result effect, message string) []Change {
	if result == (effect{}) {
		return nil
	}
	breaking := c.side == input && result.narrows || c.side == output && result.widens
	return []Change{{Kind: kind, Breaking: breaking, Message: message}}
}

// compare takes a pair that leads back to itself as unchanged, since its changes are found on the first way round.
func (c *comparison) compare(old, now conjunction) []Change {
	key := pair{old: old.key(), now: now.key()}
	if key.old == key.now && !strings.Contains(key.old, "$ref") {
		return nil
	}
	if changes, ok := c.finished[key]; ok {
		return changes
	}
	if _, ok := c.underWay[key]; ok {
		c.underWay[key] = true
		return nil
	}
	if len(c.underWay) > maxNesting {
		c.old.steps += maxSteps
	}
	if c.old.isExhausted() || c.now.isExhausted() {
		return nil
	}
	c.underWay[key] = false
	firstInside := len(c.harmless)
	changes := breakingFirst(c.compareChoices(c.old.choicesOf(old), c.now.choicesOf(now)))
	changes = changes[:min(len(changes), maxChanges)]
	if CountBreaking(changes) == 0 {
		c.harmless = append(c.harmless, key)
	} else if c.underWay[key] {
		// The pairs inside may have been found harmless only because this one was taken to be.
		for _, inside := range c.harmless[firstInside:] {
			delete(c.finished, inside)
		}
		c.harmless = c.harmless[:firstInside]
	}
	delete(c.underWay, key)
	c.finished[key] = changes
	return changes
}

func (c *comparison) compareChoices(old, now choices) []Change {
	var changes []Change
	var types effect
	for _, of := range allTypes() {
		had := old.has(of)
		has := now.has(of)
		types.narrows = types.narrows || had && !has
		types.widens = types.widens || has && !had
		if had && has {
			changes = append(changes, c.compareValues(of, old, now)...)
			changes = append(changes, c.compareShapes(old.shapesOf(of), now.shapesOf(of))...)
		}
	}
	retyped := c.change(Type, types, "is now "+now.typeName()+", not "+old.typeName())
	return slices.Concat(retyped, changes, compareNotes(old.notes, now.notes))
}

func compareNotes(old, now map[string]string) []Change {
	var changes []Change
	for _, name := range namesOfBoth(old, now) {
		switch {
		case old[name] == now[name]:
		case name == "title" || name == "description":
			changes = append(changes, Change{Kind: Wording, Message: "has another " + name})
		default:
			changes = append(changes, Change{Kind: Other, Message: describeSetting(name, old[name], now[name])})
		}
	}
	return changes
}

// compareValues compares the enums of a type that both versions allow.
func (c *comparison) compareValues(of jsonType, old, now choices) []Change {
	wasOpen := len(old.shapesOf(of)) > 0
	isOpen := len(now.shapesOf(of)) > 0
	lost := valuesOnlyIn(old, now, of)
	gained := valuesOnlyIn(now, old, of)
	closed := effect{narrows: wasOpen && !isOpen && !now.holdsEvery(of)}
	opened := effect{widens: isOpen && !wasOpen && !old.holdsEvery(of)}
	return slices.Concat(
		c.change(Enum, closed, "is now limited to "+briefList(now.valuesOf(of))),
		c.change(Enum, opened, "is no longer limited to "+briefList(old.valuesOf(of))),
		c.change(Enum, effect{narrows: len(lost) > 0}, "can no longer be "+briefList(lost)),
		c.change(Enum, effect{widens: len(gained) > 0}, "can now be "+briefList(gained)),
	)
}

func valuesOnlyIn(these, others choices, of jsonType) []string {
	isInOthers := func(spelling string) bool { return others.holds(spelling, these.values[spelling]) }
	return slices.DeleteFunc(these.valuesOf(of), isInOthers)
}

func (c *comparison) compareShape(old, now shape) []Change {
	c.old.steps++
	var changes []Change
	if !old.isInteger && now.isInteger {
		changes = c.change(Type, effect{narrows: true}, "is now integer, not number")
	} else if old.isInteger && !now.isInteger {
		changes = c.change(Type, effect{widens: true}, "is now number, not integer")
	}
	changes = slices.Concat(changes, c.compareLimit(old.lower, now.lower), c.compareLimit(old.upper, now.upper))
	changes = append(changes, c.compareRules(old, now)...)
	switch old.of {
	case objectType:
		return slices.Concat(changes, c.compareProperties(old, now), c.compareOtherProperties(old, now))
	case arrayType:
		return append(changes, c.compareItems(old, now)...)
	default:
		return changes
	}
}
