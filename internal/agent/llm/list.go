package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"patchbay/internal/settings"
	"patchbay/internal/sys/network"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"

	"github.com/tidwall/gjson"
)

const listTimeout = 5 * time.Second

// ErrNoList means that a provider answers, but has no list of its models.
var ErrNoList = errors.New("it does not list its models")

// Providers maps the name of each provider to the reason why it cannot be used, or to nil.
// It leaves out those that config.toml hides.
func Providers(current settings.Settings, secrets *redact.Redactor) map[string]error {
	MaskKeys(current, secrets)
	obstacles := map[string]error{}
	for _, name := range providerNames(current) {
		if err := current.CheckProvider(name); err != nil {
			obstacles[name] = err
		} else if !current.Models.Providers[name].Hidden {
			_, obstacles[name] = resolveToDescribe(current, name, "")
		}
	}
	return obstacles
}

// List asks one provider for its models, and adds those that config.toml names. It lists only allowed ones.
// If the provider does not answer, List returns the models of config.toml together with the error.
//
// A name of the form provider:model asks at the address of that model, which its params may set.
func List(ctx context.Context, current settings.Settings, secrets *redact.Redactor, name string) ([]string, error) {
	name, model, _ := strings.Cut(name, ":")
	if err := current.CheckProvider(name); err != nil {
		return nil, err
	}
	chosen, err := resolveToCall(current, secrets, name, model)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, err := getModels(ctx, chosen.api, chosen.to)
	if err != nil {
		err = secrets.Error(explainListFailure(err, chosen.to))
	}
	ids := slices.Clone(current.Models.Providers[name].Models)
	entries := gjson.ParseBytes(list)
	// Together answers with the bare list.
	if !entries.IsArray() {
		entries = entries.Get("data")
	}
	for _, listed := range jsontext.Strings(entries.Get("#.id")) {
		id := strings.TrimPrefix(listed, "models/")
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return onlyAllowed(current, name, ids), err
}

func explainListFailure(err error, to endpoint) error {
	if fault, namesTheMend := errors.AsType[*network.Error](err); namesTheMend {
		return fault
	}
	refusal, refused := errors.AsType[*statusError](err)
	if !refused {
		return fmt.Errorf("%w. Check that it runs, and its base URL", err)
	}
	switch refusal.status {
	case http.StatusNotFound:
		return ErrNoList
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w. Check %s", err, to.keySetting())
	}
	return err
}

func onlyAllowed(current settings.Settings, providerName string, ids []string) []string {
	var allowed []string
	for _, id := range ids {
		// Ollama lists a model that is named without a tag as NAME:latest.
		for _, spelling := range []string{id, strings.TrimSuffix(id, ":latest")} {
			if current.CheckModel(providerName+":"+spelling) == nil {
				allowed = append(allowed, spelling)
				break
			}
		}
	}
	return allowed
}
