package llm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/settings"
	"patchbay/internal/text/redact"
)

// ErrNoModel says how to choose a model.
var ErrNoModel = errors.New("no model is set. " +
	"Pass -M provider:model, such as -M anthropic:claude-sonnet-5 or -M ollama:qwen3, " +
	`or set default = "provider:model" under [models] in ~/.deepagents/config.toml`)

// Open prepares the model called provider:model. It contacts no provider, but opens the keyring if the key
// is sealed.
func Open(current settings.Settings, secrets *redact.Redactor, name string) (Model, error) {
	name = settings.QualifyModel(name)
	if name == "" {
		return nil, ErrNoModel
	}
	providerName, id, _ := strings.Cut(name, ":")
	if id == "" {
		return nil, badNameError(current, name, errors.New("is not provider:model"))
	}
	if err := current.CheckModel(name); err != nil {
		return nil, err
	}
	opened, err := resolveToCall(current, secrets, providerName, id)
	if errors.Is(err, errUnknownProvider) {
		return nil, badNameError(current, name, err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", name, err)
	}
	if opened.ollama != nil {
		return opened.ollama, nil
	}
	return opened.model, nil
}

func badNameError(current settings.Settings, name string, fault error) error {
	const format = "%q %w. The providers are %s; add another as [models.providers.NAME] with a base_url in config.toml"
	return fmt.Errorf(format, name, fault, strings.Join(providerNames(current), ", "))
}

// Unapplied has a sentence for each setting of a model that takes effect in dcode or seems to, and not here.
// It has none for a model that cannot be opened.
func Unapplied(current settings.Settings, name string) []string {
	providerName, id, _ := strings.Cut(settings.QualifyModel(name), ":")
	opened, err := resolveToDescribe(current, providerName, id)
	if err != nil {
		return nil
	}
	var sentences []string
	for _, note := range opened.unapplied {
		sentences = append(sentences, fmt.Sprintf("For %s, %s.", opened.name, note))
	}
	return sentences
}

// resolved is a model as its settings describe it.
type resolved struct {
	*model
	// ollama takes the place of model where Ollama's own API may be served.
	ollama *ollamaModel
}

// resolve gathers all that the settings say of a model. With an empty id, it gathers what holds for the provider.
func resolve(current settings.Settings, secrets *redact.Redactor, providerName, id string) (*resolved, error) {
	configured := current.Models.Providers[providerName]
	params := configured.Params.For(id)
	maskParams(secrets, providerName, params)
	from := sources{
		name:       providerName,
		configured: configured,
		stored:     current.Models.StoredKeys[providerName],
		env:        current.Env,
		given:      argumentsOf(params),
	}
	chosen := providerCalled(providerName, configured)
	chosen.api = from.given.takeAPI(chosen.dialect)
	to, err := chosen.endpoint(from, secrets)
	if err != nil {
		return nil, err
	}
	to.transport = cmp.Or(current.Transport, http.DefaultTransport)
	inProfile := int(gjson.ParseBytes(configured.Profile.For(id)["max_input_tokens"]).Int())
	setWindow := cmp.Or(current.Models.ContextTokens, max(inProfile, 0))
	opened := &model{
		api:             chosen.api,
		to:              to,
		name:            providerName + ":" + id,
		id:              id,
		window:          cmp.Or(setWindow, chosen.window, defaultWindow),
		cachesOnRequest: chosen.cacheOnRequest != "" && strings.HasPrefix(id, chosen.cacheOnRequest),
		quirks:          chosen.quirks,
	}
	if chosen.quirks.hasDeployments {
		opened.id = cmp.Or(from.given.take("azure_deployment", "deployment_name").Str, id)
	}
	effort := current.Models.Efforts[opened.name]
	translated := translate(maps.Clone(from.given), chosen.dialect, id, effort)
	opened.fields = translated.fields
	result := &resolved{model: opened}
	if _, isChat := chosen.api.(chatAPI); isChat && chosen.quirks.hasOllamaAPI {
		translated = translate(from.given, dialect{api: ollamaAPI{}}, id, effort)
		result.ollama = newOllamaModel(opened, translated.fields, setWindow)
	}
	opened.unapplied = slices.Concat(translated.unapplied, chosen.otherUnapplied(from, id, to))
	return result, nil
}

// otherUnapplied lists the settings without effect that are not among the model's params.
func (p provider) otherUnapplied(from sources, id string, to endpoint) []string {
	var notes []string
	table := p.fieldTable().withSame("extra_body", "model_kwargs", "default_headers", queryArgument)
	for _, name := range slices.Sorted(maps.Keys(from.configured.Params.ByModel)) {
		if table[name] != "" {
			const format = "%s is not applied: as in dcode, a table right under params is one model's. " +
				"Move it to [models.providers.%s.params.%q]"
			notes = append(notes, fmt.Sprintf(format, name, from.name, id))
		}
	}
	if from.configured.Class != "" && p.obstacle == inPython {
		notes = append(notes, "class_path is not applied: patchbay runs no Python, and calls the base URL itself")
	}
	gateway := strings.ToLower(from.env.Get("LANGSMITH_GATEWAY"))
	if to.baseURL == p.baseURL && !slices.Contains([]string{"", "false", "0", "no"}, gateway) {
		notes = append(notes, "LANGSMITH_GATEWAY is not applied: give the gateway's address as the provider's base_url")
	}
	return notes
}
