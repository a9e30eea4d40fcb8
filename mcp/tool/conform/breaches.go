package conform

import (
	"fmt"

	"github.com/tidwall/gjson"

	"patchbay/mcp/tool"
)

// maxBreaches bounds the list, since a long result tends to repeat one breach in every element.
const maxBreaches = 20

// ResultBreaches lists each way in which the result of a call breaks the protocol, or the tool's output schema.
// An empty revision stands for Strictest.
func ResultBreaches(revision Revision, definition tool.Definition, result tool.Result) []string {
	if revision == "" {
		revision = Strictest
	}
	var breaches []string
	if Unicode(result.Raw) != result.Raw {
		breaches = append(breaches, "the result holds bytes that are not UTF-8, or half of a surrogate pair")
	}
	if !result.Ordinary {
		for _, flaw := range revision.resultFlaws(result.Raw) {
			breaches = append(breaches, flaw.Cause())
		}
	}
	breaches = append(breaches, outputBreaches(definition, result)...)
	if more := len(breaches) - maxBreaches; more > 0 {
		return append(breaches[:maxBreaches], fmt.Sprintf("and %d more", more))
	}
	return breaches
}

func outputBreaches(definition tool.Definition, result tool.Result) []string {
	if !gjson.Parse(definition.OutputSchema).IsObject() {
		return nil
	}
	structured := result.Structured
	if structured == "" {
		if result.IsError {
			return nil
		}
		structured = gjson.Get(result.Raw, "structuredContent").Raw
	}
	if structured == "" {
		return []string{"structuredContent is missing, though the tool has an outputSchema"}
	}
	mismatches, err := tool.Mismatches(definition.OutputSchema, structured)
	if err != nil {
		return []string{"the tool's outputSchema is not valid: " + err.Error()}
	}
	for i, mismatch := range mismatches {
		mismatches[i] = "structuredContent does not fit the outputSchema: " + mismatch
	}
	return mismatches
}

func (r Revision) resultFlaws(raw string) []Flaw {
	result := openResult(gjson.Parse(raw))
	result.expect("isError", "true or false", isBool)
	if r < withAnySchemas {
		result.expect("structuredContent", "an object", isObject)
	}
	result.require("content", "a list", isArray)
	content := result.get("content")
	if !content.IsArray() {
		return result.flaws
	}
	flaws := result.flaws
	for i, value := range content.Array() {
		place := fmt.Sprintf("content[%d]", i)
		if !value.IsObject() {
			flaws = append(flaws, Flaw{Member: place, Problem: "is not an object"})
			continue
		}
		for _, flaw := range r.blockFlaws(open(value)) {
			flaw.Member = place + "." + flaw.Member
			flaws = append(flaws, flaw)
		}
	}
	return flaws
}

func (r Revision) blockFlaws(block *object) []Flaw {
	kind := block.get("type")
	since := Revision("")
	switch tool.Kind(kind.Str) {
	case tool.Text:
		block.require("text", "a string", isString)
	case tool.Image:
		requireMedia(block)
	case tool.Audio:
		since = withAudio
		requireMedia(block)
	case tool.Link:
		since = withStructure
		block.require("uri", "a URI", isURIString)
		block.require("name", "a string", isString)
		block.expect("mimeType", "a string", isString)
		block.expect("size", "a whole number", isCount)
		mendDescription(block)
	case "resource":
		block.require("resource", "an object", isObject)
		if block.get("resource").IsObject() {
			block.within("resource", requireContents)
		}
	default:
		block.require("type", "text, image, audio, resource or resource_link", isOneOf())
	}
	if r < since {
		block.note(Flaw{Member: "type", Problem: fmt.Sprintf("is %s, which revision %s does not have", kind.Raw, r)})
	}
	block.optional("_meta", isObject)
	block.within("annotations", mendAnnotations)
	return block.flaws
}

func requireMedia(block *object) {
	block.require("data", "plain base64", isBase64String)
	block.require("mimeType", "a string", isString)
}

func requireContents(contents *object) {
	contents.require("uri", "a URI", isURIString)
	contents.expect("mimeType", "a string", isString)
	if contents.get("blob").Exists() {
		contents.require("blob", "plain base64", isBase64String)
	} else {
		contents.require("text", "a string", isString)
	}
}

func isURIString(value gjson.Result) bool    { return IsURI(value.Str) }
func isBase64String(value gjson.Result) bool { return isString(value) && isBase64(value.Str) }

// require notes a member that is missing, or is not what is wanted.
func (o *object) require(key, wanted string, valid func(gjson.Result) bool) {
	if !o.get(key).Exists() {
		o.note(Flaw{Member: key, Problem: "is missing"})
	}
	o.expect(key, wanted, valid)
}

// expect notes a member that is there, and is not what is wanted.
func (o *object) expect(key, wanted string, valid func(gjson.Result) bool) {
	if value := o.get(key); value.Exists() && !valid(value) {
		o.note(Flaw{Member: key, Problem: "is not " + wanted})
	}
}
