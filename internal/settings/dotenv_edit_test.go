package settings_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestASavedKeyLeavesTheOtherLinesAlone(t *testing.T) {
	tests := map[string]struct{ before, key, after string }{
		"an empty file":       {key: "new", after: "K='new'\n"},
		"no last line break":  {before: "# K=x\nA=1", key: "new", after: "# K=x\nA=1\nK='new'\n"},
		"Windows line breaks": {before: "A=1\r\n", key: "new", after: "A=1\r\nK='new'\r\n"},
		"an empty value":      {before: "export K=\r\nA=1", key: "new", after: "export K='new'\r\nA=1"},
		"a comment":           {before: "K= # for work\n", key: "new", after: "K='new' # for work\n"},
		"the same value":      {before: "K=new\t# for work", key: "new", after: "K='new' # for work"},
		"the person's value":  {before: "K='old' # mine", key: "new", after: "# K='old' # mine\nK='new'\n"},
		"several of theirs":   {before: "K=1\nK=\"2\n3\"\n", key: "new", after: "# K=1\n# K=\"2\n# 3\"\nK='new'\n"},
		"inside another":      {before: "A='\nK=1\n'\n", key: "new", after: "A='\nK=1\n'\nK='new'\n"},
		"special characters":  {key: `a'b"#$c\n\`, after: `K='a\'b"#$c\\n\\'` + "\n"},
		"several lines":       {key: "a\"\n\\n'\r\n", after: `K="a\"\n\\n'\r\n"` + "\n"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Write(DotEnv, test.before)
			home := w.Home()
			Must(t, os.Chmod(home.EnvFile(), 0o644))

			_, err := home.SetSecret(Context(t), "K", test.key)
			Must(t, err)
			Equal(t, w.Read(DotEnv), test.after)
			Equal(t, home.ReadEnv().Get("K"), test.key)
			info, err := os.Stat(home.EnvFile())
			Must(t, err)
			if runtime.GOOS != "windows" {
				Equal(t, info.Mode().Perm(), 0o600)
			}
		})
	}
}

func TestAKeyThatWouldNotBeReadBackIsRefused(t *testing.T) {
	tests := map[string]struct{ before, variable, key, fault string }{
		"nothing":       {variable: "K", fault: "empty"},
		"a reference":   {variable: "K", key: "hunter2${A}", fault: "dcode"},
		"no variable":   {variable: "K=1", key: "hunter2", fault: "letters, digits"},
		"an open quote": {before: "A='x\n", variable: "K", key: "hunter2", fault: "line 1"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Write(DotEnv, test.before)
			_, err := w.Home().SetSecret(Context(t), test.variable, test.key)
			Fails(t, err, test.fault)
			Lacks(t, err.Error(), "hunter2")
			Equal(t, w.Read(DotEnv), test.before)
		})
	}
}

func TestOnlyTheLineOfAStoredSecretIsEverDropped(t *testing.T) {
	const kept = "kept as a comment"
	tests := map[string]struct{ edited, afterSet, afterDelete, says string }{
		"as it was stored": {edited: "K='old'\n", afterSet: "K='new'\n", says: "replaces the earlier value"},
		"with a comment": {
			edited:      "K='old' # mine\n",
			afterSet:    "K='new' # mine\n",
			afterDelete: "# mine\n",
			says:        "replaces the earlier value",
		},
		"written anew": {edited: "K=mine\n", afterSet: "# K=mine\nK='new'\n", afterDelete: "# K=mine\n", says: kept},
		"with a second line": {
			edited:      "K='old'\nK='mine'\n",
			afterSet:    "# K='old'\n# K='mine'\nK='new'\n",
			afterDelete: "# K='old'\n# K='mine'\n",
			says:        kept,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			Lacks(t, store(t, w.Home(), "K", "old").Report(), "replaces", kept)
			w.Write(DotEnv, test.edited)
			Contains(t, store(t, w.Home(), "K", "new").Report(), test.says)
			Equal(t, w.Read(DotEnv), test.afterSet)

			w.Write(DotEnv, test.edited)
			deleted, err := w.Home().DeleteSecret(Context(t), "K")
			Must(t, err)
			Equal(t, w.Read(DotEnv), test.afterDelete)
			Equal(t, strings.Contains(deleted.DeletionReport(), kept), test.says == kept)
		})
	}
}
