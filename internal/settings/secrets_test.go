package settings_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"patchbay/internal/settings"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
)

const secretsRecord = "home/.deepagents/.state/patchbay/secrets.json"

// newRun gives the home as a new process would find it, with no key in memory.
func newRun(w *World, keyring *Keyring) settings.Home {
	return w.Home().WithSecrets(keyring, &redact.Redactor{})
}

func store(t testing.TB, home settings.Home, name, value string) settings.Secret {
	secret, err := home.SetSecret(Context(t), name, value)
	Must(t, err)
	return secret
}

func resolved(t *testing.T, home settings.Home, name string) string {
	value, _, err := home.ReadEnv().Resolve(name)
	Must(t, err)
	return value
}

func TestTheKeyringOpensOnlyForASealedValue(t *testing.T) {
	w := NewWorld(t)
	store(t, newRun(w, &Keyring{}), "K", "hunter2")
	Lacks(t, w.Read(secretsRecord), "hunter2")

	keyring := &Keyring{}
	home := newRun(w, keyring)
	env := home.ReadSettings().Env
	Equal(t, env.Has("K"), true)
	Equal(t, env.Get("K"), "")
	Equal(t, resolved(t, home, "OTHER"), "")
	_, _, err := env.WithoutKeyring().Resolve("K")
	Fails(t, err, "cannot be used here")
	_, err = home.DeleteSecret(Context(t), "K")
	Must(t, err)
	Equal(t, home.ReadEnv().Has("K"), false)
	Equal(t, keyring.Reads.Load(), 0)
}

func TestWhichValueComesFirst(t *testing.T) {
	tests := map[string]struct{ shell, file, want, hiddenBy string }{
		"the secret alone":     {want: "stored"},
		"the shell":            {shell: "K=shell", file: "K=file", want: "shell", hiddenBy: "your shell"},
		"an empty shell value": {shell: "K=", hiddenBy: "your shell"},
		"the file":             {file: "K=file", want: "file", hiddenBy: ".env"},
		"an empty line":        {file: "K=", want: "stored"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Env = append(w.Env, test.shell)
			w.Write(DotEnv, test.file)
			home := newRun(w, &Keyring{})
			secret := store(t, home, "K", "stored")
			Equal(t, resolved(t, home, "K"), test.want)
			Equal(t, secret.Warning() != "", test.hiddenBy != "")
			Contains(t, secret.Warning(), test.hiddenBy)
			Equal(t, w.Read(DotEnv), test.file)
		})
	}
}

func TestASecretThatCannotBeOpenedIsNeverUnset(t *testing.T) {
	tests := map[string]func(w *World, keyring *Keyring) settings.Home{
		"keyring is locked": func(w *World, keyring *Keyring) settings.Home {
			keyring.Locked.Store(true)
			return newRun(w, keyring)
		},
		"has no keyring":           func(w *World, _ *Keyring) settings.Home { return w.Home() },
		"no longer in the keyring": func(w *World, _ *Keyring) settings.Home { return newRun(w, &Keyring{}) },
		"it is damaged": func(w *World, keyring *Keyring) settings.Home {
			swapped := strings.NewReplacer(`"K"`, `"OTHER"`, `"OTHER"`, `"K"`).Replace(w.Read(secretsRecord))
			w.Write(secretsRecord, swapped)
			return newRun(w, keyring)
		},
		"newer patchbay": func(w *World, keyring *Keyring) settings.Home {
			w.Write(secretsRecord, `{"version": 2}`)
			return newRun(w, keyring)
		},
	}
	for fault, spoil := range tests {
		t.Run(fault, func(t *testing.T) {
			w := NewWorld(t)
			keyring := &Keyring{}
			store(t, newRun(w, keyring), "K", "one")
			store(t, newRun(w, keyring), "OTHER", "two")
			resolver := spoil(w, keyring).ReadEnv().Resolver()
			_, err := resolver.Expand("${K:-default}${HOME}", resolver.Lookup)
			Fails(t, err, fault)
		})
	}
}

func TestALockedKeyringStoresNothingAndLosesNothing(t *testing.T) {
	w := NewWorld(t)
	keyring := &Keyring{}
	store(t, newRun(w, keyring), "K", "old")
	keyring.Locked.Store(true)
	_, err := newRun(w, keyring).SetSecret(Context(t), "K", "new")
	Fails(t, err, "keyring is locked")
	_, err = os.Stat(w.Path(DotEnv))
	Equal(t, errors.Is(err, os.ErrNotExist), true)
	keyring.Locked.Store(false)
	Equal(t, resolved(t, newRun(w, keyring), "K"), "old")
}

func TestWhatGoesInTheFileThoughThereIsAKeyring(t *testing.T) {
	w := NewWorld(t)
	home := newRun(w, &Keyring{})
	Equal(t, store(t, home, "https_proxy", "http://proxy").Sealed, false)
	Equal(t, store(t, home, settings.DeniedVariable, "s").Sealed, false)

	Equal(t, store(t, home, "K", "one").Sealed, true)
	_, err := home.SetSecretInEnvFile(Context(t), "K", "two")
	Must(t, err)
	Equal(t, store(t, home, "K", "three").Sealed, false)
	Equal(t, home.ReadEnv().Get("K"), "three")

	w.Write(Settings, "[patchbay]\ntoken_store = 'file'")
	Equal(t, store(t, home, "NEW", "four").Sealed, false)
}

func TestDeletingLeavesThePersonsOwnLines(t *testing.T) {
	w := NewWorld(t)
	w.Write(DotEnv, "K=1\r\n# mine\r\nA=1\r\nK=2\r\n")
	Contains(t, store(t, w.Home(), "K", "3").Report(), "kept as a comment")
	_, err := w.Home().DeleteSecret(Context(t), "K")
	Must(t, err)
	_, err = w.Home().DeleteSecret(Context(t), "A")
	Fails(t, err, "Remove its line")
	Equal(t, w.Read(DotEnv), "# K=1\r\n# mine\r\nA=1\r\n# K=2\r\n")
}

func TestAStoredValueIsMaskedWhateverItLooksLike(t *testing.T) {
	const value = "plain words on line one\nand more on line two\n"
	for _, sealed := range []bool{true, false} {
		w := NewWorld(t)
		keyring := &Keyring{}
		if !sealed {
			w.Write(Settings, "[patchbay]\ntoken_store = 'file'")
		}
		store(t, newRun(w, keyring), "REGION", value)
		masks := &redact.Redactor{}
		Equal(t, resolved(t, w.Home().WithSecrets(keyring, masks), "REGION"), value)
		Equal(t, masks.String("got and more on line two"), "got [masked REGION]")
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	const writers = 8
	w := NewWorld(t)
	keyring := &Keyring{}
	var writing sync.WaitGroup
	for i := range writers {
		home := newRun(w, keyring)
		if i%2 == 0 {
			home = w.Home()
		}
		writing.Go(func() { store(t, home, fmt.Sprint("K", i), fmt.Sprint("value", i)) })
	}
	writing.Wait()
	for i := range writers {
		Equal(t, resolved(t, newRun(w, keyring), fmt.Sprint("K", i)), fmt.Sprint("value", i))
	}
}

func TestTrimSecret(t *testing.T) {
	tests := map[string]struct{ text, want string }{
		"a last line break": {text: "a\n", want: "a"},
		"Windows":           {text: "\ufeffa\r\n\r\n", want: "a"},
		"spaces stay":       {text: " a b \n", want: " a b "},
		"several lines":     {text: "\na\r\nb\r\n\r\n", want: "a\nb\n"},
		"with no last one":  {text: "a\nb", want: "a\nb"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { Equal(t, settings.TrimSecret(test.text), test.want) })
	}
}

func TestWhatCannotBeStored(t *testing.T) {
	tests := map[string]struct{ name, value, fault string }{
		"only spaces":     {name: "K", value: " \n", fault: "empty"},
		"too large":       {name: "K", value: strings.Repeat("x", settings.MaxSecretBytes+1), fault: "64 KiB"},
		"a NUL":           {name: "K", value: "hunter2\x00", fault: "not plain text"},
		"not UTF-8":       {name: "K", value: "hunter2\xff", fault: "not plain text"},
		"an assignment":   {name: "K=hunter2", value: "v", fault: "letters, digits"},
		"a built-in name": {name: "userHome", value: "v", fault: "another name"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, err := newRun(NewWorld(t), &Keyring{}).SetSecret(Context(t), test.name, test.value)
			Fails(t, err, test.fault)
			Lacks(t, err.Error(), "hunter2")
		})
	}
}

func BenchmarkReadEnv(b *testing.B) {
	for _, count := range []int{0, 10, 500} {
		b.Run(fmt.Sprint(count, " secrets"), func(b *testing.B) {
			home := newRun(NewWorld(b), &Keyring{})
			for i := range count {
				store(b, home, fmt.Sprint("K", i), strings.Repeat("x", 64))
			}
			for b.Loop() {
				home.ReadEnv()
			}
		})
	}
}
