package llm

import (
	"maps"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
)

// arguments is a model's params: what dcode would give to the constructor of a LangChain class.
// Each part of patchbay takes out those that it applies, so that what is left is known not to be applied.
type arguments map[string]gjson.Result

const (
	keyArgument   = "api_key"
	queryArgument = "default_query"
)

func argumentsOf(params settings.Values) arguments {
	given := arguments{}
	for name, value := range params {
		given[name] = gjson.ParseBytes(value)
	}
	// LangChain hands the members of model_kwargs to the SDK, which takes these two for itself.
	for _, name := range []string{"extra_body", "extra_headers"} {
		if inner := given["model_kwargs"].Get(name); inner.Exists() {
			given[name] = inner
		}
	}
	return given
}

// take removes an argument under all of its names, and returns the first value that is there.
func (a arguments) take(names ...string) gjson.Result {
	var first gjson.Result
	for _, name := range names {
		if !first.Exists() {
			first = a[name]
		}
		delete(a, name)
	}
	return first
}

// takeTexts removes an argument that is a table of texts. Any other value stays, and so is reported.
func (a arguments) takeTexts(name string) map[string]string {
	texts := map[string]string{}
	if !a[name].IsObject() {
		return texts
	}
	for key, value := range jsontext.Members(a.take(name)) {
		texts[key] = jsontext.Plain(value)
	}
	return texts
}

// takeAddress removes the base URL, for which some classes have a name of their own.
func (a arguments) takeAddress() string {
	return a.take("base_url", "api_base", "endpoint", "azure_endpoint", "anthropic_api_url", "openai_api_base",
		"groq_api_base", "fireworks_api_base", "openrouter_api_base", "together_api_base", "xai_api_base").Str
}

// takeHeaders removes the arguments that become headers.
func (a arguments) takeHeaders() map[string]string {
	written := map[string]string{}
	if betas := jsontext.Strings(a.take("betas")); len(betas) > 0 {
		written["Anthropic-Beta"] = strings.Join(betas, ",")
	}
	if organization := a.take("organization", "openai_organization").Str; organization != "" {
		written["OpenAI-Organization"] = organization
	}
	for _, name := range []string{"default_headers", "additional_headers", "extra_headers"} {
		maps.Copy(written, a.takeTexts(name))
	}
	headers := map[string]string{}
	for name, value := range written {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	return headers
}

// takeAPI removes the choice between OpenAI's two APIs, and returns the API to speak.
func (a arguments) takeAPI(d dialect) api {
	if _, isMessages := d.api.(messagesAPI); isMessages {
		return d.api
	}
	if choice := a["use_responses_api"]; choice.IsBool() {
		a.take("use_responses_api")
		if choice.Bool() {
			return responsesAPI{}
		}
		return chatAPI{}
	}
	// LangChain takes an argument that only the Responses API has as a wish for that API.
	takesReasoning := d.fields != nil && d.fields()["reasoning"] != ""
	onlyInResponses := a["reasoning"].IsObject() && !takesReasoning
	if onlyInResponses || a["truncation"].Exists() {
		return responsesAPI{}
	}
	return d.api
}
