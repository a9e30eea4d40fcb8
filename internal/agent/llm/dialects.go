package llm

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// dialect is how a provider speaks its API.
type dialect struct {
	api api
	// path is where the API lies below an address that the person gives. dcode's client for such a provider adds a
	// path of its own, or speaks another API there, so a shared setting stops short of it.
	path string
	// responsesPath is a further path below which the Responses API lies.
	responsesPath string
	// fields adds to and changes chatFields. It may be nil.
	fields func() fieldTable
	quirks quirks
}

// quirks are the ways in which a provider is stricter than its API.
type quirks struct {
	// noStreamOptions means that the provider reports usage unasked, and has no field to ask with.
	noStreamOptions bool
	// shortCallIDs means that the id of a call must be nine letters or digits.
	shortCallIDs bool
	// reservesOutput means that a request with no output limit is refused unless the account could pay for the
	// longest answer that the model can give.
	reservesOutput bool
	// hasDeployments means that a request names a deployment in place of a model.
	hasDeployments bool
	// mayMeanVertex means that a setting can send dcode to Vertex AI in place of this provider.
	mayMeanVertex bool
	// hasOllamaAPI means that Ollama's own API may lie beside Chat Completions, and is better if it does.
	hasOllamaAPI bool
}

// fieldTable maps each argument of a LangChain constructor to the path of the request field that it fills.
// An empty path, like a missing one, means that a request has no place for the argument.
type fieldTable map[string]string

// withSame adds the arguments whose fields have the same names.
func (t fieldTable) withSame(names ...string) fieldTable {
	for _, name := range names {
		t[name] = name
	}
	return t
}

// effortArgument is the name that all of LangChain's classes have for the reasoning effort.
const effortArgument = "reasoning_effort"

func messagesFields() fieldTable {
	renamed := fieldTable{
		"max_tokens_to_sample": "max_tokens",
		"stop":                 "stop_sequences",
		"effort":               "output_config.effort",
		effortArgument:         "output_config.effort",
	}
	return renamed.withSame("temperature", "top_p", "top_k", "max_tokens", "stop_sequences", "thinking",
		"output_config", "context_management", "inference_geo", "service_tier", "metadata")
}

func responsesFields() fieldTable {
	renamed := fieldTable{
		"max_tokens":            "max_output_tokens",
		"max_completion_tokens": "max_output_tokens",
		"verbosity":             "text.verbosity",
		effortArgument:          "reasoning.effort",
	}
	return renamed.withSame("temperature", "top_p", "max_output_tokens", "reasoning", "text", "truncation", "store",
		"service_tier", "parallel_tool_calls", "metadata", "user", "safety_identifier", "prompt_cache_key",
		"prompt_cache_retention", "prompt_cache_options")
}

func chatFields() fieldTable {
	renamed := fieldTable{"stop_sequences": "stop"}
	return renamed.withSame("temperature", "top_p", "max_tokens", "max_completion_tokens", "stop", "seed",
		"frequency_penalty", "presence_penalty", "logit_bias", effortArgument, "verbosity", "service_tier", "store",
		"parallel_tool_calls", "metadata", "user", "safety_identifier", "prompt_cache_key", "prompt_cache_retention")
}

// These are the paths of the fields in Ollama's own API that depend on the model.
const (
	ollamaWindowField = "options.num_ctx"
	ollamaThinkField  = "think"
)

// ollamaFields also has the names that Chat Completions uses for the same things.
func ollamaFields() fieldTable {
	table := fieldTable{
		"max_tokens":            "options.num_predict",
		"max_completion_tokens": "options.num_predict",
		"stop_sequences":        "options.stop",
		"reasoning":             ollamaThinkField,
		effortArgument:          ollamaThinkField,
	}
	options := []string{
		"num_ctx", "num_predict", "num_gpu", "num_thread", "temperature", "top_p", "top_k", "min_p", "seed", "stop",
		"repeat_last_n", "repeat_penalty", "frequency_penalty", "presence_penalty",
	}
	for _, name := range options {
		table[name] = "options." + name
	}
	return table.withSame("keep_alive")
}

// fieldTable returns the table for the API that the dialect speaks.
func (d dialect) fieldTable() fieldTable {
	switch d.api.(type) {
	case messagesAPI:
		return messagesFields()
	case responsesAPI:
		return responsesFields()
	case ollamaAPI:
		return ollamaFields()
	}
	table := chatFields()
	if d.fields != nil {
		maps.Copy(table, d.fields())
	}
	return table
}

func chatDialect(path string) dialect { return dialect{api: chatAPI{}, path: path} }

// openAIDialect renames max_tokens, which OpenAI's reasoning models refuse.
func openAIDialect(spoken api) dialect {
	fields := func() fieldTable { return fieldTable{"max_tokens": "max_completion_tokens"} }
	return dialect{api: spoken, fields: fields}
}

func azureDialect() dialect {
	azure := openAIDialect(chatAPI{})
	azure.path = "openai/v1"
	azure.quirks.hasDeployments = true
	return azure
}

func geminiDialect(path string) dialect {
	gemini := chatDialect(path)
	gemini.quirks.mayMeanVertex = path != ""
	gemini.fields = geminiFields
	return gemini
}

func geminiFields() fieldTable {
	return fieldTable{
		"max_output_tokens": "max_tokens",
		"thinking_level":    effortArgument,
		"thinking_budget":   "extra_body.google.thinking_config.thinking_budget",
	}
}

func groqDialect() dialect {
	groq := chatDialect("openai/v1")
	groq.fields = func() fieldTable { return fieldTable{}.withSame("reasoning_format") }
	return groq
}

func mistralDialect() dialect {
	return dialect{api: chatAPI{}, fields: mistralFields, quirks: quirks{noStreamOptions: true, shortCallIDs: true}}
}

func mistralFields() fieldTable {
	return fieldTable{"seed": "random_seed", "safe_mode": "safe_prompt"}.withSame("random_seed")
}

func nvidiaDialect() dialect {
	nvidia := chatDialect("v1")
	nvidia.fields = func() fieldTable { return fieldTable{"max_completion_tokens": "max_tokens"} }
	return nvidia
}

func ollamaDialect() dialect {
	ollama := chatDialect("v1")
	ollama.fields = func() fieldTable { return fieldTable{"num_predict": "max_tokens", "reasoning": effortArgument} }
	ollama.quirks.hasOllamaAPI = true
	return ollama
}

func openRouterDialect() dialect {
	return dialect{api: chatAPI{}, fields: openRouterFields, quirks: quirks{reservesOutput: true}}
}

func openRouterFields() fieldTable {
	renamed := fieldTable{"openrouter_provider": "provider"}
	return renamed.withSame("reasoning", "route", "plugins", "session_id", "trace", "top_k", "min_p",
		"repetition_penalty")
}

const shortCallIDLength = 9

// shortenCallIDs replaces the ids that Mistral would refuse, such as those of another model's calls.
// An id always gets the same replacement, so results still find their calls. It changes the slice in place.
func shortenCallIDs(messages []Message) {
	isRefused := func(call Call) bool { return shortCallID(call.ID) != call.ID }
	for i, message := range messages {
		if message.Role == ToolRole {
			messages[i].CallID = shortCallID(message.CallID)
		}
		if !slices.ContainsFunc(message.Calls, isRefused) {
			continue
		}
		message.Calls = slices.Clone(message.Calls)
		for at, call := range message.Calls {
			message.Calls[at].ID = shortCallID(call.ID)
		}
		messages[i] = message.Rewrite()
	}
}

func shortCallID(id string) string {
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if len(id) == shortCallIDLength && !strings.ContainsFunc(id, isOther) {
		return id
	}
	digest := sha256.Sum256([]byte(id))
	return hex.EncodeToString(digest[:])[:shortCallIDLength]
}
