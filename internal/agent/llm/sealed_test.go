package llm_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"patchbay/internal/agent/llm"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
)

func TestSealedVariablesOpenOnlyForACall(t *testing.T) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		JSON(http.StatusOK, `{"data": [{"id": "`+r.Header.Get("Authorization")+`"}]}`)(w, r)
	}))
	defer provider.Close()
	w := NewWorld(t)
	w.Write(Settings, "[models.providers.own]\nbase_url_env = 'OWN_URL'\napi_key_env = 'OWN_KEY'")
	keyring := &Keyring{}
	masks := &redact.Redactor{}
	sealed := map[string]string{"OWN_URL": provider.URL, "OWN_KEY": "plain", "DEEPAGENTS_CODE_OWN_KEY": "prefixed"}
	for name, value := range sealed {
		_, err := w.Home().WithSecrets(keyring, nil).SetSecret(Context(t), name, value)
		Must(t, err)
	}
	current := w.Home().WithSecrets(keyring, masks).ReadSettings()

	keyring.Locked.Store(true)
	keyring.Reads.Store(0)
	Must(t, llm.Providers(current, masks)["own"])
	llm.Unapplied(current, "own:m")
	Equal(t, keyring.Reads.Load(), 0)
	_, err := llm.Open(current, masks, "own:m")
	Fails(t, err, "keyring is locked")

	keyring.Locked.Store(false)
	ids, err := llm.List(Context(t), current, masks, "own")
	Must(t, err)
	Equal(t, ids, []string{"Bearer prefixed"})
	Equal(t, masks.String("prefixed") == "prefixed", false)
	Equal(t, current.Env.Get("DEEPAGENTS_CODE_OWN_KEY"), "")
}
