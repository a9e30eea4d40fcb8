package conform

import (
	"fmt"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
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
	var flaws []Flaw
	if !result.Ordinary {
		flaws = revision.resultFlaws(result.Raw)
	}
	return listBreaches(result, flaws, outputBreaches(definition, result))
}

// ReadBreaches lists each way in which the result of resources/read breaks the protocol.
func ReadBreaches(result tool.Result) []string {
	read := openResult(gjson.Parse(result.Raw))
	return listBreaches(result, read.listFlaws("contents", requireContents), nil)
}

// PromptBreaches lists each way in which the result of prompts/get breaks the protocol.
func PromptBreaches(result tool.Result) []string {
	prompt := openResult(gjson.Parse(result.Raw))
	prompt.expect("description", "a string", isString)
	return listBreaches(result, prompt.listFlaws("messages", requireMessage), nil)
}

func listBreaches(result tool.Result, flaws []Flaw, others []string) []string {
	var breaches []string
	if Unicode(result.Raw) != result.Raw {
		breaches = append(breaches, "the result holds bytes that are not UTF-8, or half of a surrogate pair")
	}
	for _, flaw := range flaws {
		breaches = append(breaches, flaw.Cause())
	}
	breaches = append(breaches, others...)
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
	return result.listFlaws("content", r.requireBlock)
}

// listFlaws judges each object in a list that is required, and returns their flaws after those noted so far.
func (o *object) listFlaws(key string, judge func(*object)) []Flaw {
	o.require(key, "a list", isArray)
	flaws := o.flaws
	for i, value := range jsontext.Elements(o.get(key)) {
		place := fmt.Sprintf("%s[%d]", key, i)
		if !value.IsObject() {
			flaws = append(flaws, Flaw{Member: place, Problem: "is not an object"})
			continue
		}
		element := open(value)
		judge(element)
		for _, flaw := range element.flaws {
			flaw.Member = place + "." + flaw.Member
			flaws = append(flaws, flaw)
		}
	}
	return flaws
}

func requireMessage(message *object) {
	message.require("role", `"user" or "assistant"`, isRole)
	message.require("content", "one object", isObject)
	if message.get("content").IsObject() {
		message.within("content", Strictest.requireBlock)
	}
}

func (r Revision) requireBlock(block *object) {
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
