//go:build unix

package cmdline

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// randomLine mixes harmless pieces with the shell's special ones, and often joins them without a space.
func randomLine(random *rand.Rand) string {
	harmless := []string{" ", " ", " a", "b", " -x", "=", ":", "'c d'", `"e"`, "; ok ", " && ok ", " | ok ", "\nok "}
	special := strings.Fields(`' " \ \\ $ $A ${A} $(other) * ? [a] {a,b} { } ( ) ~ # ! % ^ @ , & ; | || < > >> >& <<
		2 1 - 2>&1 >&2 >/dev/null other A=b '$(other)' "\a" "'" '"' '\' "\" $'a' '' "" "!" "*" "~" 'é' é`)
	special = append(special, "`other`", "\n", "\t", "\r", "\\\n", "'\n'")
	line := "ok "
	if random.IntN(10) == 0 {
		line = ""
	}
	for range 1 + random.IntN(8) {
		pieces := harmless
		if random.IntN(2) == 0 {
			pieces = special
		}
		line += pieces[random.IntN(len(pieces))]
	}
	return line
}

// recorder is a program that writes its name and its arguments to a file of its own.
const recorder = "#!/bin/sh\nprintf '%s\\0' \"${0##*/}\" \"$@\" > \"$RECORDS/$$\"\n"

// commandsRun runs a line in a real shell, with only recorders on its PATH. It fails if the line makes a file.
func commandsRun(t *testing.T, shell, programs, line string) []command {
	records := t.TempDir()
	dir := t.TempDir()
	// A glob needs a file to match.
	must(t, os.WriteFile(filepath.Join(dir, "a"), nil, 0o600))
	cmd := exec.Command(shell, "-c", line)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + programs, "RECORDS=" + records, "HOME=" + dir, "A=expanded"}
	if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("%s ran %q: %v: %s", shell, line, err, output)
	}
	left, err := os.ReadDir(dir)
	must(t, err)
	if len(left) != 1 {
		t.Fatalf("%s made a file for %q", shell, line)
	}
	files, err := os.ReadDir(records)
	must(t, err)
	var commands []command
	for _, file := range files {
		record, err := os.ReadFile(filepath.Join(records, file.Name()))
		must(t, err)
		commands = append(commands, strings.Split(strings.TrimSuffix(string(record), "\x00"), "\x00"))
	}
	return commands
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestARealShellRunsOnlyTheWordsThatWereMatched(t *testing.T) {
	const linesToRun = 200
	programs := t.TempDir()
	for _, name := range []string{"ok", "other"} {
		must(t, os.WriteFile(filepath.Join(programs, name), []byte(recorder), 0o700))
	}
	shells := []string{"/bin/sh"}
	if _, err := os.Stat("/bin/bash"); err == nil {
		shells = append(shells, "/bin/bash")
	}
	patterns := patternsOf(t, "ok *")
	random := rand.New(rand.NewPCG(1, 2))
	for count := 0; count < linesToRun; {
		line := randomLine(random)
		if !Parse(line, nil).IsAllowedBy(patterns) {
			continue
		}
		count++
		for _, shell := range shells {
			checkWereParsed(t, line, commandsRun(t, shell, programs, line))
		}
	}
}

func checkWereParsed(t *testing.T, line string, ran []command) {
	parsed := parse(line)
	if len(ran) == 0 {
		t.Errorf("%q ran nothing", line)
	}
	for _, words := range ran {
		if !slices.ContainsFunc(parsed, func(read command) bool { return slices.Equal(read, words) }) {
			t.Errorf("%q ran %q, and was read as %q", line, words, parsed)
		}
	}
}

func TestWhatIsSuggestedAllowsTheLineOnceItIsSaved(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		line := randomLine(random)
		var saved []string
		for _, pattern := range Parse(line, nil).Suggest(nil) {
			saved = append(saved, pattern.String())
		}
		patterns := patternsOf(t, saved...)
		if saved != nil && !Parse(line, nil).IsAllowedBy(patterns) {
			t.Fatalf("%q does not allow %q", saved, line)
		}
		if slices.ContainsFunc(patterns, func(pattern Pattern) bool { return pattern.isPrefix }) {
			t.Fatalf("%q holds a prefix of an unknown program", saved)
		}
	}
}
