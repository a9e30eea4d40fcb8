package changes

import (
	"maps"
	"slices"

	"patchbay/internal/text/distinct"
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
	const lost = "can no longer be "
	const gained = "can now be "
	if c.side == input {
		return c.compareUnions(formsOf(c.old, old), formsOf(c.now, now), lost, gained)
	}
	return c.compareUnions(formsOf(c.now, now), formsOf(c.old, old), gained, lost)
}

// compareUnions takes the words for a needed form that nothing covers, and for an offered one that covers nothing.
func (c *comparison) compareUnions(needed, offered []form, uncovered, spare string) []Change {
	covers := make([]cover, len(needed))
	isKept := map[int]bool{}
	for i, f := range needed {
		covers[i] = c.bestCover(f, offered)
		if CountBreaking(covers[i].changes) == 0 {
			isKept[covers[i].index] = true
		}
	}
	var changes []Change
	isUsed := map[int]bool{}
	for i, best := range covers {
		// A form that stands for another one unharmed is not what this one has turned into.
		belongsToAnother := CountBreaking(best.changes) > 0 && isKept[best.index]
		if best.index < 0 || belongsToAnother {
			changes = append(changes, Change{Kind: Type, Breaking: true, Message: uncovered + needed[i].describe()})
			continue
		}
		isUsed[best.index] = true
		changes = append(changes, best.changes...)
	}
	for i, f := range offered {
		isSame := func(other form) bool { return !f.contradicts(other) && len(c.compareForms(other, f)) == 0 }
		if !isUsed[i] && !slices.ContainsFunc(needed, isSame) {
			changes = append(changes, Change{Kind: Type, Message: spare + f.describe()})
		}
	}
	// What has changed in a part that several forms share is reported once.
	return distinct.Of(changes)
}

// cover is the offered form that differs least from a needed one. Its index is -1 if none comes close.
type cover struct {
	index   int
	changes []Change
}

func (c *comparison) bestCover(f form, offered []form) cover {
	best := cover{index: -1}
	for i, other := range offered {
		if f.contradicts(other) || c.old.isExhausted() {
			continue
		}
		candidate := cover{index: i, changes: c.compareForms(f, other)}
		if len(candidate.changes) == 0 {
			return candidate
		}
		if best.index < 0 || isMilder(candidate.changes, best.changes) {
			best = candidate
		}
	}
	return best
}

func (c *comparison) compareForms(needed, offered form) []Change {
	if c.side == input {
		return c.compareShape(needed.shape, offered.shape)
	}
	return c.compareShape(offered.shape, needed.shape)
}

func isMilder(a, b []Change) bool {
	if CountBreaking(a) != CountBreaking(b) {
		return CountBreaking(a) < CountBreaking(b)
	}
	return len(a) < len(b)
}
