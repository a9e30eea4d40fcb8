package changes

import (
	"maps"
	"slices"
)

// form is one of the shapes of a type in a union.
type form struct {
	shape
	// tags holds the properties that can have only one value, which is how unions tell their objects apart.
	tags map[string]string
}

func formsOf(d *document, shapes []shape) []form {
	forms := make([]form, len(shapes))
	for i, s := range shapes {
		forms[i] = form{shape: s, tags: map[string]string{}}
		for name, schemas := range s.properties() {
			allowed := d.choicesOf(schemas)
			if len(allowed.shapes) == 0 && len(allowed.values) == 1 {
				forms[i].tags[name] = slices.Collect(maps.Keys(allowed.values))[0]
			}
		}
	}
	return forms
}

func (f form) contradicts(other form) bool {
	for name, value := range f.tags {
		if otherValue, ok := other.tags[name]; ok && otherValue != value {
			return true
		}
	}
	return false
}

func (f form) describe() string {
	if len(f.tags) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(f.tags)))
		return "the object whose " + name + " is " + brief(f.tags[name])
	}
	if names := slices.Sorted(maps.Keys(f.properties())); len(names) > 0 {
		return "an object with " + briefList(names)
	}
	return "another kind of " + string(f.of)
}

// compareShapes compares the shapes of one type. In a union their order means nothing. Each form that must still be
// covered, which is an old input or a new output, is compared with the form that covers it best.
func (c *comparison) compareShapes(old, now []shape) []Change {
	if len(old) == 0 || len(now) == 0 {
		return nil
	}
	if len(old) == 1 && len(now) == 1 {
		return c.compareShape(old[0], now[0])
	}
	needed := formsOf(c.old, old)
	offered := formsOf(c.now, now)
	uncovered := "can no longer be "
	spare := "can now be "
	if c.side == output {
		needed, offered = offered, needed
		uncovered, spare = spare, uncovered
	}
	var changes []Change
	isUsed := make([]bool, len(offered))
	for _, f := range needed {
		best, found := c.bestCover(f, offered)
		if best < 0 {
			changes = append(changes, Change{Kind: Type, Breaking: true, Message: uncovered + f.describe()})
			continue
		}
		isUsed[best] = true
		changes = append(changes, found...)
	}
	for i, f := range offered {
		if !isUsed[i] {
			changes = append(changes, Change{Kind: Type, Message: spare + f.describe()})
		}
	}
	return withoutRepeats(changes)
}

// bestCover returns the index of the form that differs least from f, with the changes, or -1 if none comes close.
func (c *comparison) bestCover(f form, offered []form) (int, []Change) {
	best := -1
	var fewest []Change
	for i, other := range offered {
		if f.contradicts(other) || c.old.isExhausted() {
			continue
		}
		var changes []Change
		if c.side == input {
			changes = c.compareShape(f.shape, other.shape)
		} else {
			changes = c.compareShape(other.shape, f.shape)
		}
		if len(changes) == 0 {
			return i, nil
		}
		if best < 0 || isMilder(changes, fewest) {
			best = i
			fewest = changes
		}
	}
	return best, fewest
}

func isMilder(a, b []Change) bool {
	if CountBreaking(a) != CountBreaking(b) {
		return CountBreaking(a) < CountBreaking(b)
	}
	return len(a) < len(b)
}

// withoutRepeats reports once what has changed in a part that several forms share.
func withoutRepeats(changes []Change) []Change {
	seen := map[Change]bool{}
	var distinct []Change
	for _, change := range changes {
		if !seen[change] {
			seen[change] = true
			distinct = append(distinct, change)
		}
	}
	return distinct
}
