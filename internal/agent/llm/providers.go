package llm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"patchbay/internal/settings"
)

// provider says how to call one provider's models.
type provider struct {
	name string
	dialect
	// class is the LangChain class through which dcode calls the provider.
	class string
	// obstacle says why the provider cannot be called, unless config.toml gives it an address.
	obstacle string

	// baseURL is the provider's own address. It is empty if there is none, and the person must name one.
	baseURL string
	// baseVariables names the variables that replace baseURL. The first that is set counts.
	baseVariables []string
	// hostVariable names a variable that replaces baseURL, and may leave out the scheme and the port.
	hostVariable string

	// keyVariable names the variable that holds the key. It is empty if no key is needed.
	keyVariable string
	keyNeed     keyNeed
	// tokenVariable names a variable with a bearer token, which is used when keyVariable is not set.
	tokenVariable string
	// headersVariable names a variable with a header on each line.
	headersVariable string
	// otherKeys names the variables in which other programs look for the provider's credentials.
	otherKeys []string

	// window is how many tokens a request may hold, if that is not defaultWindow.
	window int
	// cacheOnRequest starts the ids of the models whose prompts the provider caches only when it is asked to.
	cacheOnRequest string
}

// keyNeed says when a provider cannot be used without its key.
type keyNeed int

const (
	// unlessRedirected lets a base_url in config.toml do without a key, since it may be the person's own server.
	unlessRedirected keyNeed = iota
	always
	never
)

const (
	hostedWindow  = 200_000
	localWindow   = 32_000
	defaultWindow = 128_000
)

const geminiURL = "https://generativelanguage.googleapis.com/v1beta/openai"

// knownProviders is the one table of providers. To add a provider, add a row. The names, the variables and their
// order are dcode's, which shares the person's files.
//
// patchbay cannot call the rows with an obstacle, but it guards their keys.
//
// Each step of a run reads the table several times, so it is built once, at its first use. Nothing may change it.
var knownProviders = sync.OnceValue(listProviders)

func listProviders() []provider {
	const (
		onBedrock = "patchbay does not sign requests for AWS"
		onVertex  = "patchbay does not sign in to Google Cloud"
	)
	bedrockKeys := []string{"AWS_BEARER_TOKEN_BEDROCK"}
	return []provider{
		{
			name:            "anthropic",
			dialect:         dialect{api: messagesAPI{}},
			class:           "ChatAnthropic",
			baseURL:         "https://api.anthropic.com",
			baseVariables:   []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"},
			keyVariable:     "ANTHROPIC_API_KEY",
			keyNeed:         always,
			tokenVariable:   "ANTHROPIC_AUTH_TOKEN",
			headersVariable: "ANTHROPIC_CUSTOM_HEADERS",
			window:          hostedWindow,
		},
		{
			name:          "azure_openai",
			dialect:       azureDialect(),
			class:         "AzureChatOpenAI",
			baseVariables: []string{"AZURE_OPENAI_ENDPOINT"},
			keyVariable:   "AZURE_OPENAI_API_KEY",
			otherKeys:     []string{"AZURE_OPENAI_AD_TOKEN"},
		},
		{
			name:          "baseten",
			dialect:       chatDialect(""),
			class:         "ChatBaseten",
			baseURL:       "https://inference.baseten.co/v1",
			baseVariables: []string{"BASETEN_BASE_URL", "BASETEN_API_BASE"},
			keyVariable:   "BASETEN_API_KEY",
		},
		{
			name:          "cohere",
			dialect:       chatDialect("compatibility/v1"),
			class:         "ChatCohere",
			baseURL:       "https://api.cohere.ai/compatibility/v1",
			baseVariables: []string{"CO_API_URL"},
			keyVariable:   "COHERE_API_KEY",
			otherKeys:     []string{"CO_API_KEY"},
		},
		{
			name:          "deepseek",
			dialect:       chatDialect(""),
			class:         "ChatDeepSeek",
			baseURL:       "https://api.deepseek.com/v1",
			baseVariables: []string{"DEEPSEEK_API_BASE"},
			keyVariable:   "DEEPSEEK_API_KEY",
		},
		{
			name:          "fireworks",
			dialect:       chatDialect("v1"),
			class:         "ChatFireworks",
			baseURL:       "https://api.fireworks.ai/inference/v1",
			baseVariables: []string{"FIREWORKS_BASE_URL", "FIREWORKS_API_BASE"},
			keyVariable:   "FIREWORKS_API_KEY",
		},
		{
			name:        "gemini",
			dialect:     geminiDialect(""),
			baseURL:     geminiURL,
			keyVariable: "GEMINI_API_KEY",
			keyNeed:     always,
			window:      hostedWindow,
		},
		{
			name:          "google_genai",
			dialect:       geminiDialect("v1beta/openai"),
			class:         "ChatGoogleGenerativeAI",
			baseURL:       geminiURL,
			baseVariables: []string{"GOOGLE_GEMINI_BASE_URL"},
			keyVariable:   "GOOGLE_API_KEY",
			window:        hostedWindow,
		},
		{
			name:          "groq",
			dialect:       groqDialect(),
			class:         "ChatGroq",
			baseURL:       "https://api.groq.com/openai/v1",
			baseVariables: []string{"GROQ_BASE_URL", "GROQ_API_BASE"},
			keyVariable:   "GROQ_API_KEY",
		},
		{name: "llamacpp", dialect: chatDialect(""), baseURL: "http://localhost:8080/v1", window: localWindow},
		{
			name:          "meta",
			dialect:       dialect{api: responsesAPI{}},
			class:         "ChatMetaModel",
			baseURL:       "https://api.meta.ai/v1",
			baseVariables: []string{"MODEL_API_BASE"},
			keyVariable:   "MODEL_API_KEY",
		},
		{
			name:          "mistralai",
			dialect:       mistralDialect(),
			class:         "ChatMistralAI",
			baseURL:       "https://api.mistral.ai/v1",
			baseVariables: []string{"MISTRAL_BASE_URL"},
			keyVariable:   "MISTRAL_API_KEY",
		},
		{
			name:          "nvidia",
			dialect:       nvidiaDialect(),
			class:         "ChatNVIDIA",
			baseURL:       "https://integrate.api.nvidia.com/v1",
			baseVariables: []string{"NVIDIA_BASE_URL"},
			keyVariable:   "NVIDIA_API_KEY",
		},
		{
			name:         "ollama",
			dialect:      ollamaDialect(),
			class:        "ChatOllama",
			baseURL:      "http://localhost:11434/v1",
			hostVariable: "OLLAMA_HOST",
			keyVariable:  "OLLAMA_API_KEY",
			keyNeed:      never,
			window:       localWindow,
		},
		{
			name:          "openai",
			dialect:       openAIDialect(responsesAPI{}),
			class:         openAIClass,
			baseURL:       "https://api.openai.com/v1",
			baseVariables: []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"},
			keyVariable:   "OPENAI_API_KEY",
			keyNeed:       always,
			otherKeys:     []string{"OPENAI_ADMIN_KEY"},
			window:        hostedWindow,
		},
		{
			name:           "openrouter",
			dialect:        openRouterDialect(),
			class:          "ChatOpenRouter",
			baseURL:        "https://openrouter.ai/api/v1",
			baseVariables:  []string{"OPENROUTER_API_BASE"},
			keyVariable:    "OPENROUTER_API_KEY",
			keyNeed:        always,
			cacheOnRequest: "anthropic/",
		},
		{
			name:          "perplexity",
			dialect:       dialect{api: chatAPI{}, responsesPath: "v1"},
			class:         "ChatPerplexity",
			baseURL:       "https://api.perplexity.ai",
			baseVariables: []string{"PERPLEXITY_BASE_URL"},
			keyVariable:   "PPLX_API_KEY",
			otherKeys:     []string{"PERPLEXITY_API_KEY"},
		},
		{
			name:          "together",
			dialect:       chatDialect(""),
			class:         "ChatTogether",
			baseURL:       "https://api.together.xyz/v1",
			baseVariables: []string{"TOGETHER_API_BASE"},
			keyVariable:   "TOGETHER_API_KEY",
		},
		{
			name:          "upstage",
			dialect:       chatDialect(""),
			class:         "ChatUpstage",
			baseURL:       "https://api.upstage.ai/v1/solar",
			baseVariables: []string{"UPSTAGE_API_BASE"},
			keyVariable:   "UPSTAGE_API_KEY",
		},
		{
			name:          "xai",
			dialect:       chatDialect(""),
			class:         "ChatXAI",
			baseURL:       "https://api.x.ai/v1",
			baseVariables: []string{"XAI_API_BASE"},
			keyVariable:   "XAI_API_KEY",
		},

		{name: "anthropic_bedrock", obstacle: onBedrock},
		{name: "azure_ai", obstacle: "patchbay does not sign in to Azure AI Foundry"},
		{name: "bedrock", obstacle: onBedrock, otherKeys: bedrockKeys},
		{name: "bedrock_converse", obstacle: onBedrock},
		{name: "bedrock_mantle_anthropic", obstacle: onBedrock},
		{name: "bedrock_mantle_openai", obstacle: onBedrock},
		{name: "google_anthropic_vertex", obstacle: onVertex},
		{name: "google_vertexai", obstacle: onVertex},
		{name: "huggingface", obstacle: inPython, keyVariable: "HUGGINGFACEHUB_API_TOKEN"},
		{name: "ibm", obstacle: "patchbay does not speak watsonx's API", keyVariable: "WATSONX_APIKEY"},
		{name: "langsmith", obstacle: noLangSmith, keyVariable: "LANGSMITH_GATEWAY_API_KEY"},
		{name: "litellm", obstacle: inPython, keyVariable: "LITELLM_API_KEY"},
		{name: "openai_codex", obstacle: "patchbay does not sign in to ChatGPT"},
	}
}

// knownProvider returns the row of a name, or an empty one.
func knownProvider(name string) provider {
	for _, known := range knownProviders() {
		if known.name == name {
			return known
		}
	}
	return provider{}
}

const (
	openAIClass = "ChatOpenAI"
	inPython    = "dcode calls it through Python code, which patchbay does not run"
	noLangSmith = "patchbay does not look up LangSmith's gateway"
)

// errUnknownProvider means that neither the table nor config.toml says where a provider is.
var errUnknownProvider = errors.New("names an unknown provider")

// providerNames lists the providers that can be called once they have their key and address, in order.
func providerNames(current settings.Settings) []string {
	var names []string
	for _, known := range knownProviders() {
		if known.obstacle == "" {
			names = append(names, known.name)
		}
	}
	for name, configured := range current.Models.Providers {
		_, hasURLInParams := configured.Params.Shared["base_url"]
		if configured.BaseURL != "" || configured.BaseVariable != "" || configured.Class != "" || hasURLInParams {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// providerCalled returns a provider's row with the changes of its table in config.toml.
// A provider that has no row speaks Chat Completions.
func providerCalled(name string, configured settings.Provider) provider {
	p := knownProvider(name)
	if p.api == nil {
		p.dialect = chatDialect("")
	}
	if configured.Class != "" {
		p = p.withClass(configured.Class)
	}
	if configured.BaseVariable != "" {
		// The person has said that the provider is elsewhere, so its own address is no fallback.
		p.baseVariables = []string{configured.BaseVariable}
		p.baseURL = ""
	}
	if configured.KeyVariable != "" {
		p.keyVariable = configured.KeyVariable
		p.keyNeed = always
	}
	return p
}

// withClass makes a provider speak as a LangChain class does. It never takes over the key of the class's own
// provider, which was not meant for this one.
func (p provider) withClass(path string) provider {
	module, class, _ := strings.Cut(path, ":")
	for _, known := range knownProviders() {
		if known.class == "" || known.class != class || !strings.HasPrefix(module, "langchain_") {
			continue
		}
		p.dialect = known.dialect
		if class == openAIClass {
			// Only the provider openai is switched to the Responses API unasked.
			p.api = chatAPI{}
		}
		p.window = cmp.Or(p.window, min(known.window, defaultWindow))
		return p
	}
	p.obstacle = inPython
	return p
}

// noAddressError says how to give a provider the address that it lacks.
func (p provider) noAddressError(name string, configured settings.Provider) error {
	switch {
	case len(p.baseVariables) > 0 && p.baseURL == "":
		return fmt.Errorf("%s is not set. Put the provider's address in it, or in base_url under [models.providers.%s]",
			p.baseVariables[0], name)
	case p.obstacle != "":
		return fmt.Errorf("%s. Choose another model with -M or /model, or set base_url under [models.providers.%s] "+
			"in config.toml to an address that serves it over Chat Completions", p.obstacle, name)
	case configured.Class != "":
		return fmt.Errorf("it has no address. Set base_url under [models.providers.%s] in config.toml", name)
	}
	return errUnknownProvider
}
