package changes

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// limit is an upper bound. A lower bound is kept as the upper bound of the negated value, so that one logic serves.
type limit struct {
	most        float64
	isExclusive bool
	// keyword and text are as the schema has them, and are "" where it sets no bound.
	keyword, text string
}

func (l limit) allows(value float64) bool { return value < l.most || value == l.most && !l.isExclusive }

func (l limit) isTighterThan(other limit) bool {
	return l.most < other.most || l.most == other.most && l.isExclusive && !other.isExclusive
}

// measure returns what the limits of a value's type apply to.
func measure(value gjson.Result) float64 {
	switch typeOf(value) {
	case stringType:
		return float64(utf8.RuneCountInString(value.Str))
	case arrayType:
		return float64(len(value.Array()))
	case objectType:
		return float64(len(jsontext.Fields(value)))
	default:
		return value.Num
	}
}

func (s shape) limits() (lower, upper limit) {
	switch s.of {
	case numberType:
		return s.limit(-1, "minimum", "exclusiveMinimum"), s.limit(1, "maximum", "exclusiveMaximum")
	case stringType:
		return s.limit(-1, "minLength", ""), s.limit(1, "maxLength", "")
	case arrayType:
		return s.limit(-1, "minItems", ""), s.limit(1, "maxItems", "")
	case objectType:
		return s.limit(-1, "minProperties", ""), s.limit(1, "maxProperties", "")
	default:
		return limit{most: math.Inf(1)}, limit{most: math.Inf(1)}
	}
}

// limit finds the tightest bound on one side. The sign is -1 for the lower side.
func (s shape) limit(sign float64, inclusive, exclusive string) limit {
	tightest := limit{most: math.Inf(1)}
	if s.of != numberType && sign < 0 {
		tightest.most = 0
	}
	for _, part := range s.parts {
		for _, keyword := range []string{inclusive, exclusive} {
			value := part[keyword]
			// Zod gives every integer the bounds of JavaScript's own, which no author means as a restriction.
			if keyword == "" || value.Type != gjson.Number || sign*value.Num == maxExactInteger {
				continue
			}
			bound := limit{most: sign * value.Num, keyword: keyword, text: spell(value)}
			// In draft 4, the exclusive keyword is a switch on the inclusive one.
			if keyword == exclusive || part[exclusive].Type == gjson.True {
				bound.isExclusive = true
				bound.keyword = exclusive
			}
			if s.isInteger {
				bound = bound.forIntegers()
			}
			if bound.isTighterThan(tightest) {
				tightest = bound
			}
		}
	}
	return tightest
}

func (l limit) forIntegers() limit {
	if l.isExclusive && isWhole(l.most) {
		l.most--
	}
	l.most = math.Floor(l.most)
	l.isExclusive = false
	return l
}

func (c *comparison) compareLimit(old, now limit) []Change {
	var message string
	switch {
	case old.keyword == now.keyword && old.text == now.text:
		return nil
	case old.keyword == "" || now.keyword == "" || old.keyword == now.keyword:
		message = describeSetting(cmp.Or(old.keyword, now.keyword), old.text, now.text)
	default:
		message = describeSetting(now.keyword, old.keyword+" "+old.text, now.text)
	}
	return c.change(Bound, effect{narrows: now.isTighterThan(old), widens: old.isTighterThan(now)}, message)
}

// rule is a constraint that is compared only by its text, so that any change to it counts as breaking.
type rule struct {
	keyword, value string
	// targets spells out what the value refers to.
	targets string
}

func ruleKeywords(of jsonType) []string {
	// A $ref is left among the keywords only if it could not be resolved.
	general := []string{"not", "if", "then", "else", "$ref", "$dynamicRef"}
	switch of {
	case stringType:
		return append(general, "pattern", "format", "contentEncoding", "contentMediaType")
	case numberType:
		return append(general, "multipleOf")
	case arrayType:
		return append(general, "uniqueItems", "contains", "minContains", "maxContains", "unevaluatedItems")
	case objectType:
		return append(general, "patternProperties", "propertyNames", "dependentRequired", "dependentSchemas",
			"dependencies", "unevaluatedProperties")
	default:
		return general
	}
}

func (d *document) rulesOf(parts branch, of jsonType) map[rule]bool {
	rules := map[rule]bool{}
	for _, keyword := range ruleKeywords(of) {
		for _, value := range parts.all(keyword) {
			found := rule{keyword: keyword, value: spellSchema(value)}
			targets := map[string]string{}
			d.referredTo(value, targets)
			found.targets = sortedObject(targets)
			if !found.allowsAll() {
				rules[found] = true
			}
		}
	}
	return rules
}

func (r rule) allowsAll() bool {
	return r.keyword == "uniqueItems" && r.value == "false" ||
		r.keyword == "propertyNames" && r.value == `{"type":"string"}`
}

// meetsRules is false for a rule that it cannot judge.
func (s shape) meetsRules(value gjson.Result) bool {
	for r := range s.rules {
		operand := gjson.Parse(r.value)
		isMet := false
		switch r.keyword {
		case "pattern":
			matches, err := regexp.MatchString(operand.Str, value.Str)
			isMet = err == nil && matches
		case "multipleOf":
			isMet = isWhole(value.Num / operand.Num)
		}
		if !isMet {
			return false
		}
	}
	return true
}

func (c *comparison) compareRules(old, now shape) []Change {
	var changes []Change
	for _, keyword := range ruleKeywords(old.of) {
		dropped := rulesOnlyIn(old, now, keyword)
		added := rulesOnlyIn(now, old, keyword)
		result := effect{narrows: added != "", widens: dropped != ""}
		message := describeSetting(keyword, dropped, added)
		if dropped == added {
			message = "has a change in what its " + keyword + " refers to"
		}
		if keyword == "multipleOf" && result.narrows && result.widens {
			before := gjson.Parse(dropped).Num
			after := gjson.Parse(added).Num
			result = effect{narrows: !isWhole(before / after), widens: !isWhole(after / before)}
		}
		changes = append(changes, c.change(Rule, result, message)...)
	}
	return changes
}

// rulesOnlyIn spells the values that a keyword has in one shape and not in the other.
func rulesOnlyIn(s, other shape, keyword string) string {
	var values []string
	for r := range maps.Keys(s.rules) {
		if r.keyword == keyword && !other.rules[r] {
			values = append(values, r.value)
		}
	}
	slices.Sort(values)
	return strings.Join(values, " and ")
}
