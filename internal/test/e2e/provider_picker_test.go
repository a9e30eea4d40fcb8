//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/internal/agent/llm"
	"patchbay/internal/settings"
	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
	"patchbay/internal/text/redact"
)

// withoutLocalServers points each preset that needs no key at a server that has no models, so that the picker
// looks for none on its usual port.
func (m machine) withoutLocalServers() {
	server := httptest.NewServer(http.NotFoundHandler())
	m.T.Cleanup(server.Close)
	var tables strings.Builder
	for name, obstacle := range llm.Providers(settings.Settings{}, &redact.Redactor{}) {
		if obstacle == nil {
			fmt.Fprintf(&tables, "\n[models.providers.%s]\nbase_url = '%s'\n", name, server.URL)
		}
	}
	m.Write(Settings, m.Read(Settings)+tables.String())
}

const pickerKey = `gsk_Zq8'right"#$key\0123456789`

// withGuardedGroq serves the provider groq to those who have pickerKey, and the provider zlocal to all.
func (m machine) withGuardedGroq() {
	model := &testmodel.Model{Script: testmodel.Obedient}
	open := httptest.NewServer(model)
	m.T.Cleanup(func() { Unplug(open) })
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+pickerKey {
			JSON(http.StatusUnauthorized, `{"error":{"message":"Invalid API Key"}}`)(w, r)
			return
		}
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/openai")
		model.ServeHTTP(w, r)
	}))
	m.T.Cleanup(func() { Unplug(guarded) })
	m.Env = append(m.Env, "GROQ_BASE_URL="+guarded.URL)
	m.Write(Settings, fmt.Sprintf("[models.providers.zlocal]\nbase_url = '%s/v1'\n", open.URL))
	m.withoutLocalServers()
}

func TestThePickerTakesAMissingKey(t *testing.T) {
	m := newMachine(t)
	m.withGuardedGroq()
	m.Env = append(m.Env, "XAI_API_KEY=key-for-xai", "DEEPAGENTS_CODE_DEBUG=1")
	m.Write(DotEnv, "# mine\nOTHER=1\n")

	term := m.chat().press(enter).sees("Choose a provider", "running here", "has a key", "needs a key")
	shown := term.screen()
	Equal(t, strings.Index(shown, "zlocal") < strings.Index(shown, "xai"), true)
	Equal(t, strings.Index(shown, "xai") < strings.Index(shown, "anthropic"), true)

	term.press("groq", enter).sees("The key for groq", "GROQ_API_KEY")
	term.say("Zq8 two words").sees("Paste the key alone")
	term.press("Zq8-mistyped", enter).sees("groq refused that key")
	term.paste(pickerKey + "\n").sees("••••")
	term.press(enter).sees("Choose a model of groq", "Stored GROQ_API_KEY in")
	term.press(enter).sees("groq:small · manual")
	term.say("hello").sees("You said: hello", idle)
	term.quit()

	Equal(t, m.Read(DotEnv), "# mine\nOTHER=1\n"+`GROQ_API_KEY='gsk_Zq8\'right"#$key\\0123456789'`+"\n")
	Lacks(t, term.output(), "Zq8")
	Must(t, filepath.WalkDir(m.Path(""), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path == m.Path(DotEnv) {
			return err
		}
		content, err := os.ReadFile(path)
		Lacks(t, string(content), "Zq8")
		return err
	}))
}

func TestNamingAModelAsksForItsKey(t *testing.T) {
	m := newMachine(t)
	m.withGuardedGroq()
	term := m.chat().say("/model groq:large").sees("The key for groq")
	term.say(pickerKey).sees("groq:large · manual", "Stored GROQ_API_KEY in")
	term.say("hello").sees("You said: hello", idle)
	term.quit()

	info, err := os.Stat(m.Path(DotEnv))
	Must(t, err)
	Equal(t, info.Mode().Perm(), 0o600)
}
