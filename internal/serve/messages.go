package serve

import (
	"cmp"
	"encoding/json"
	"fmt"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
)

// messageType is LangChain's name for a kind of message.
type messageType string

const (
	humanMessage messageType = "human"
	aiMessage    messageType = "ai"
	aiChunk      messageType = "AIMessageChunk"
	toolMessage  messageType = "tool"
)

// message is a message as LangChain writes it in JSON.
type message struct {
	Type             messageType      `json:"type"`
	ID               string           `json:"id"`
	Content          content          `json:"content"`
	AdditionalKwargs struct{}         `json:"additional_kwargs"`
	ResponseMetadata responseMetadata `json:"response_metadata"`

	// These are for the model's messages, which have a list of calls even when it is empty.
	ToolCalls      []toolCall      `json:"tool_calls,omitzero"`
	ToolCallChunks []toolCallChunk `json:"tool_call_chunks,omitempty"`
	Usage          usage           `json:"usage_metadata,omitzero"`
	// ChunkPosition is "last" in the chunk that ends an answer.
	ChunkPosition string `json:"chunk_position,omitempty"`

	// These are for the result of a tool.
	ToolCallID string `json:"tool_call_id,omitempty"`
	Name       string `json:"name,omitempty"`
	Status     string `json:"status,omitempty"`
}

// content is written as a string, or as a list of parts if it has images.
type content struct {
	Text   string
	Images []llm.Image
}

// contentPart has the fields of a text, of an image_url, or of an image in LangChain's own form.
type contentPart struct {
	Type     string   `json:"type"`
	Text     string   `json:"text,omitempty"`
	ImageURL imageURL `json:"image_url,omitzero"`
	MIME     string   `json:"mimeType,omitempty"`
	Data     string   `json:"data,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

// MarshalJSON gives each image back in the form in which it came, since that is the one that the page can show.
func (c content) MarshalJSON() ([]byte, error) {
	if len(c.Images) == 0 {
		return json.Marshal(c.Text)
	}
	var parts []contentPart
	if c.Text != "" {
		parts = append(parts, contentPart{Type: "text", Text: c.Text})
	}
	for _, image := range c.Images {
		if image.AsBlock {
			parts = append(parts, contentPart{Type: "image", MIME: image.MIME, Data: image.Data})
		} else {
			address := imageURL{URL: "data:" + image.MIME + ";base64," + image.Data}
			parts = append(parts, contentPart{Type: "image_url", ImageURL: address})
		}
	}
	return json.Marshal(parts)
}

type responseMetadata struct {
	// Incomplete marks an answer that broke off.
	Incomplete bool `json:"incomplete,omitempty"`
}

type toolCall struct {
	Type string          `json:"type"`
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type toolCallChunk struct {
	Type  string `json:"type"`
	ID    string `json:"id"`
	Name  string `json:"name"`
	Args  string `json:"args"`
	Index int    `json:"index"`
}

type usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
	Total  int `json:"total_tokens"`
}

// messageID names a message by its number in its thread, since only a caller's own come with an id.
func messageID(threadID string, number int) string {
	return fmt.Sprintf("%s-%d", threadID, number)
}

// messageOf converts the message at an index of a thread.
func messageOf(threadID string, state *threads.State, index int) message {
	stored := state.Messages[index]
	id := cmp.Or(stored.ID, messageID(threadID, state.MessageNumber(index)))
	switch stored.Role {
	case llm.Assistant:
		return answerOf(id, stored)
	case llm.ToolRole:
		return toolResultOf(id, stored, calledTool(state.Messages, index))
	default:
		return message{Type: humanMessage, ID: id, Content: content{Text: stored.Content(), Images: stored.Images}}
	}
}

func answerOf(id string, answer llm.Message) message {
	calls := make([]toolCall, len(answer.Calls))
	for i, call := range answer.Calls {
		calls[i] = toolCall{Type: "tool_call", ID: call.ID, Name: call.Name, Args: json.RawMessage(call.Object())}
	}
	tokens := answer.Usage
	return message{
		Type:             aiMessage,
		ID:               id,
		Content:          content{Text: answer.Content()},
		ResponseMetadata: responseMetadata{Incomplete: threads.BrokeOff(answer)},
		ToolCalls:        calls,
		Usage:            usage{Input: tokens.Input, Output: tokens.Output, Total: tokens.Input + tokens.Output},
	}
}

func toolResultOf(id string, result llm.Message, toolName string) message {
	status := "success"
	if result.Failed {
		status = "error"
	}
	return message{
		Type:       toolMessage,
		ID:         id,
		Content:    content{Text: result.Content()},
		ToolCallID: result.CallID,
		Name:       toolName,
		Status:     status,
	}
}

// calledTool returns the name of the tool whose result is at an index. Only the answer that made the call has the name,
// and that is the last message before the results.
func calledTool(all []llm.Message, resultIndex int) string {
	answerIndex := resultIndex
	for all[answerIndex].Role == llm.ToolRole {
		answerIndex--
	}
	name := ""
	for _, call := range all[answerIndex].Calls {
		if call.ID == all[resultIndex].CallID {
			name = call.Name
		}
	}
	return name
}

// lastChunkOf returns the chunk that ends a streamed answer. A client adds the chunks up, so this one has no text if
// earlier ones had it.
func lastChunkOf(answer message, textStreamed bool) message {
	chunk := answer
	chunk.Type = aiChunk
	chunk.ChunkPosition = "last"
	if textStreamed {
		chunk.Content = content{}
	}
	for i, call := range answer.ToolCalls {
		chunk.ToolCallChunks = append(chunk.ToolCallChunks, toolCallChunk{
			Type:  "tool_call_chunk",
			ID:    call.ID,
			Name:  call.Name,
			Args:  string(call.Args),
			Index: i,
		})
	}
	return chunk
}
