package settings_test

import (
	"os"
	"runtime"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestASavedKeyLeavesTheOtherLinesAlone(t *testing.T) {
	tests := map[string]struct{ before, key, after string }{
		"an empty file":       {key: "new", after: "K='new'\n"},
		"no last line break":  {before: "# K=x\nA=1", key: "new", after: "# K=x\nA=1\nK='new'\n"},
		"Windows line breaks": {before: "A=1\r\n", key: "new", after: "A=1\r\nK='new'\r\n"},
		"an empty value":      {before: "export K=\r\nA=1", key: "new", after: "export K='new'\r\nA=1"},
		"the last one counts": {before: "K=1\nK=\"2\n3\"\nA=1\n", key: "new", after: "K=1\nK='new'\nA=1\n"},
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
