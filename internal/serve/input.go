package serve

import (
	"cmp"
	"encoding/base64"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/text/jsontext"
)

const (
	maxInputMessages  = 100
	maxContextBytes   = 16 << 10
	maxMessageIDBytes = 256
	// endNode is LangGraph's name for the end of a graph.
	endNode = "__end__"
)

// readRunRequest reads what a caller asks of a run. That is new messages, or decisions, or neither to go on from where
// the thread stopped.
func readRunRequest(r request) (agent.Request, error) {
	err := r.refuseOptions("interrupt_before", "interrupt_after", "webhook", "after_seconds")
	if err != nil {
		return agent.Request{}, err
	}
	runContext, err := readRunContext(r)
	if err != nil {
		return agent.Request{}, err
	}
	if err := checkRunBody(r.body); err != nil {
		return agent.Request{}, err
	}
	asked := agent.Request{Mode: agent.Manual, Context: runContext}
	switch {
	case endsTurn(r.body["command"]):
		asked.Dismiss = true
	case isGiven(r.body["command"]):
		asked.Resume, err = readResume(r.body["command"])
	case isGiven(r.body["input"]):
		asked.Input, err = readMessages(r.body["input"].Get("messages"))
	}
	if err != nil {
		return agent.Request{}, err
	}
	assumed, err := readPremises(r, asked.Input)
	asked.StartFrom = assumed.startFrom
	return asked, err
}

// endsTurn reports whether a command only jumps to the end of the graph, as a page does to resolve an interrupt.
func endsTurn(command gjson.Result) bool {
	targets := command.Get("goto").Array()
	doesMore := isGiven(command.Get("resume")) || isGiven(command.Get("update"))
	return len(targets) == 1 && targets[0].Str == endNode && !doesMore
}

// checkRunBody catches the mistakes that would otherwise start a run which does something else than the caller meant.
func checkRunBody(body map[string]gjson.Result) error {
	if body["messages"].Exists() || body["resume"].Exists() || body["decisions"].Exists() {
		return invalid(`send messages as {"input": {"messages": [...]}}, ` +
			`and decisions as {"command": {"resume": {"decisions": [...]}}}`)
	}
	hasInput := isGiven(body["input"]) && body["input"].Raw != "{}"
	if hasInput && isGiven(body["command"]) {
		return invalid("send input or command, not both")
	}
	return nil
}

// readRunContext returns the caller's values, with the verified identity in place of any that the caller claims.
func readRunContext(r request) (map[string]string, error) {
	verified := verifiedValues(r.caller)
	runContext := maps.Clone(verified)
	size := 0
	for _, source := range []gjson.Result{r.body["config"].Get("configurable"), r.body["context"]} {
		for key, value := range jsontext.Members(source) {
			size += len(key) + len(value.Raw)
			// Programs get the keys in upper case too, so no spelling of a verified key may pass.
			if _, reserved := verified[strings.ToLower(key)]; !reserved {
				runContext[key] = jsontext.Plain(value)
			}
		}
	}
	if size > maxContextBytes {
		return nil, invalid("context is larger than the limit of %d KiB", maxContextBytes>>10)
	}
	return runContext, nil
}

// verifiedValues returns what the server itself knows of a caller.
func verifiedValues(caller Caller) map[string]string {
	if caller.Subject == "" {
		return map[string]string{"auth": "api_key"}
	}
	return map[string]string{"auth": "jwt", "user": caller.Subject}
}

// readResume reads the decisions that answer an interrupt.
func readResume(command gjson.Result) (*agent.Resume, error) {
	interruptID, answer := unwrapAnswer(command.Get("resume"))
	decisions := answer.Get("decisions")
	if !decisions.IsArray() || isGiven(command.Get("update")) || isGiven(command.Get("goto")) {
		return nil, invalid(`command must be {"resume": {"decisions": [...]}}, ` +
			`{"resume": {INTERRUPT_ID: {"decisions": [...]}}}, or {"goto": "__end__"}`)
	}
	resume := &agent.Resume{Plan: interruptID}
	for _, decision := range decisions.Array() {
		resume.Decisions = append(resume.Decisions, readDecision(decision))
	}
	return resume, nil
}

// unwrapAnswer takes apart {INTERRUPT_ID: answer}. For an answer that names no interrupt, the id is "".
func unwrapAnswer(resume gjson.Result) (interruptID string, answer gjson.Result) {
	members := jsontext.Fields(resume)
	if len(members) == 1 && !members["decisions"].Exists() {
		for id, value := range members {
			return id, value
		}
	}
	return "", resume
}

func readDecision(decision gjson.Result) agent.Decision {
	// LangChain spells this name in one way for Python, and in another for JavaScript.
	edited := decision.Get("edited_action")
	if !edited.Exists() {
		edited = decision.Get("editedAction")
	}
	return agent.Decision{
		Type:      agent.DecisionType(decision.Get("type").Str),
		Message:   decision.Get("message").Str,
		Tool:      edited.Get("name").Str,
		Arguments: edited.Get("args").Raw,
	}
}

// readMessages takes only a person's messages. A caller cannot speak as the system, the model or a tool.
func readMessages(list gjson.Result) ([]llm.Message, error) {
	var messages []llm.Message
	for _, item := range list.Array() {
		if isPlaceholder(item) {
			continue
		}
		role, content := splitMessage(item)
		if !isUserRole(role) {
			const format = `input takes only messages whose role is "user", and one has %q; ` +
				`the thread holds the earlier turns`
			return nil, invalid(format, role)
		}
		message, err := readContent(content)
		if err != nil {
			return nil, err
		}
		message.ID, err = readMessageID(item)
		if err != nil {
			return nil, err
		}
		messages = append(messages, message)
	}
	if len(messages) == 0 || len(messages) > maxInputMessages {
		const format = `input must be {"messages": [{"role": "user", "content": "..."}]}, with 1 to %d messages`
		return nil, invalid(format, maxInputMessages)
	}
	return messages, nil
}

// splitMessage reads each of the ways in which LangChain writes a message.
func splitMessage(item gjson.Result) (role string, content gjson.Result) {
	if item.Type == gjson.String {
		return "user", item
	}
	if item.IsArray() {
		return item.Get("0").Str, item.Get("1")
	}
	role = cmp.Or(item.Get("role").Str, item.Get("type").Str)
	if role == "constructor" {
		// This is a serialized object. The last part of its id is the name of its class.
		return item.Get("id|@reverse|0").Str, item.Get("kwargs.content")
	}
	return role, item.Get("content")
}

// readMessageID returns the id by which a page knows the message that it is already showing, or "".
func readMessageID(item gjson.Result) (string, error) {
	id := item.Get("id")
	if item.Get("kwargs").IsObject() {
		id = item.Get("kwargs.id")
	}
	if !item.IsObject() || !isGiven(id) {
		return "", nil
	}
	if id.Type != gjson.String || len(id.Str) > maxMessageIDBytes {
		return "", invalid("a message's id must be a string of at most %d bytes", maxMessageIDBytes)
	}
	return id.Str, nil
}

func isUserRole(role string) bool {
	return role == "user" || role == "human" || role == "HumanMessage"
}

// readContent reads a string, or a list of parts that are text or images.
func readContent(content gjson.Result) (llm.Message, error) {
	message := llm.Message{Role: llm.User}
	var texts []string
	for _, part := range content.Array() {
		switch {
		case part.Type == gjson.String:
			texts = append(texts, part.Str)
		case part.Get("type").Str == "text":
			texts = append(texts, part.Get("text").Str)
		default:
			image, err := readImage(part)
			if err != nil {
				return llm.Message{}, err
			}
			message.Images = append(message.Images, image)
		}
	}
	message.Text = strings.Join(texts, "\n")
	if strings.TrimSpace(message.Text) == "" && len(message.Images) == 0 {
		return llm.Message{}, invalid("a message has no content")
	}
	return message, nil
}

func readImage(part gjson.Result) (llm.Image, error) {
	address := cmp.Or(part.Get("image_url.url").Str, part.Get("image_url").Str)
	_, encoded, _ := strings.Cut(address, ";base64,")
	if part.Get("type").Str == "image" {
		// LangChain's own blocks have the data by itself, under one name in JavaScript and another in Python.
		encoded = cmp.Or(part.Get("data").Str, part.Get("base64").Str)
	}
	// NewImage judges whatever could be decoded.
	data, _ := base64.StdEncoding.DecodeString(encoded)
	image, usable := llm.NewImage(data)
	if !usable {
		return llm.Image{}, invalid("content holds text, and images as data: URLs of at most 5 MiB")
	}
	image.AsBlock = part.Get("data").Exists()
	return image, nil
}
