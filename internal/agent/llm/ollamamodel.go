package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/tidwall/gjson"
)

// AllTools is left out for a model that supports no tools.
const AllTools Omission = "tools"

const noToolsNote = "\n\nYou have no tools in this conversation, whatever is said above. Answer from what you know."

// ollamaModel asks Ollama what a model can do, and then speaks Ollama's own API to it.
// Where that API is not served, it is the model of Chat Completions that it embeds.
type ollamaModel struct {
	*model
	// ownFields is a JSON object of what the person's params add to a request of Ollama's own API.
	ownFields string
	// chosenWindow is the size of context that the person has set, or zero.
	chosenWindow int

	mu sync.Mutex
	// described is nil until Ollama has described the model.
	described *ollamaDescription
}

// describe asks Ollama once.
func (o *ollamaModel) describe(ctx context.Context) (ollamaDescription, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.described != nil {
		return *o.described, nil
	}
	described, err := describeOllama(ctx, o.model)
	if err == nil {
		o.described = &described
	}
	return described, err
}

// contextSize is the num_ctx of every request, since Ollama loads a model again whenever that changes.
// It is not the largest that the model can use, which may take more memory than the machine has.
func (o *ollamaModel) contextSize(described ollamaDescription) int {
	size := cmp.Or(o.chosenWindow, max(described.ownWindow, 0), localWindow)
	if described.trainedWindow > 0 {
		return min(size, described.trainedWindow)
	}
	return size
}

func (o *ollamaModel) Window() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.described == nil {
		return cmp.Or(o.chosenWindow, o.model.Window())
	}
	return o.contextSize(*o.described)
}

func (o *ollamaModel) Generate(ctx context.Context, request Request, stream func(Delta)) (Message, error) {
	described, err := o.describe(ctx)
	if errors.Is(err, errNoOllamaAPI) {
		return o.model.Generate(ctx, request, stream)
	}
	if err != nil {
		return Message{}, o.failure(ctx, err, complaint{}, nil)
	}
	own := *o.model
	own.api = ollamaAPI{}
	own.fields = o.fieldsFor(described)
	request, omitted := o.withinCapabilities(request, described)
	answer, err := own.Generate(ctx, request, stream)
	answer.Omitted = append(answer.Omitted, omitted...)
	return answer, err
}

func (o *ollamaModel) fieldsFor(described ollamaDescription) string {
	t := translation{fields: o.ownFields}
	t.set(ollamaWindowField, strconv.Itoa(o.contextSize(described)))
	if t.get(ollamaThinkField).Str == "none" {
		t.set(ollamaThinkField, "false")
	}
	// A provider's params hold for all of its models, and Ollama refuses to ask one to think that cannot.
	if described.lacks(thinkingCapability) {
		t.drop(ollamaThinkField, "this model does not think")
	}
	return t.fields
}

// withinCapabilities leaves out the tools that Ollama would refuse, and the images that it would silently pass over.
// It returns the omissions that the thread does not record yet.
func (o *ollamaModel) withinCapabilities(request Request, described ollamaDescription) (Request, []Omission) {
	request.Messages = slices.Clone(request.Messages)
	request.Tools = slices.Clone(request.Tools)
	request.omitAsBefore(o.name)
	var omitted []Omission
	hasImages := func(message Message) bool { return len(message.Images) > 0 }
	if described.lacks(visionCapability) && slices.ContainsFunc(request.Messages, hasImages) {
		request.omit(Images, len(request.Messages))
		omitted = append(omitted, Images)
	}
	if !described.lacks(toolsCapability) || len(request.Tools) == 0 {
		return request, omitted
	}
	hadNoTools := func(message Message) bool {
		return message.Model == o.name && slices.Contains(message.Omitted, AllTools)
	}
	if !slices.ContainsFunc(request.Messages, hadNoTools) {
		omitted = append(omitted, AllTools)
	}
	request.Tools = nil
	request.System += noToolsNote
	for i, message := range request.Messages {
		request.Messages[i] = withCallsAsText(message)
	}
	return request, omitted
}

// withCallsAsText lets a model without tools read another model's calls, for which its template has no place.
func withCallsAsText(message Message) Message {
	if message.Role == ToolRole {
		return Message{Role: User, Text: "[A tool's result]\n" + message.resultText(), Images: message.Images}
	}
	for _, call := range message.Calls {
		message.Text += fmt.Sprintf("\n[Called %s with %s]", call.Name, call.Object())
	}
	message.Calls = nil
	return message
}

// newOllamaModel takes the size of the context from the params, or else from the window that the person has set.
func newOllamaModel(compatible *model, ownFields string, setWindow int) *ollamaModel {
	inParams := int(gjson.Get(ownFields, ollamaWindowField).Int())
	return &ollamaModel{model: compatible, ownFields: ownFields, chosenWindow: cmp.Or(max(inParams, 0), setWindow)}
}
