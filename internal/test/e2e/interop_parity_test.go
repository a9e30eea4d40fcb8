//go:build linux && interop

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/langgraph"
	testmodel "patchbay/internal/test/model"
	"patchbay/internal/text/textfile"
)

const (
	differencesFile = "testdata/langgraph-differences.txt"
	differencesPage = "../../../docs/serve.md"
	// parityTimeout is long because LangGraph's server takes many seconds to import its modules.
	parityTimeout = 3 * time.Minute
)

// TestInteropServeAnswersAsLangGraphDoes runs one script against both servers, with no network but loopback.
func TestInteropServeAnswersAsLangGraphDoes(t *testing.T) {
	peer(t, langgraph.Program)
	if os.Getenv(isolatedVariable) == "" {
		t.Parallel()
		runIsolated(t)
		return
	}
	raiseLoopback(t)
	m := machineFor(t)
	model := m.withModel(func(request testmodel.Request) reply {
		if request.Last().Text == "break" {
			return reply{Status: http.StatusBadRequest, Text: "no"}
		}
		return testmodel.Obedient(request)
	})
	m.agent(langgraph.Manifest)
	ours := m.recordAnswers(m.serve().url)
	theirs := m.recordAnswers(m.serveLangGraph(model))

	unexplained := langgraph.Differences(theirs, ours)
	for _, known := range knownDifferences(t) {
		if !slices.ContainsFunc(unexplained, known.MatchString) {
			t.Logf("%s lists a difference that did not show: %s", differencesFile, known)
		}
		unexplained = slices.DeleteFunc(unexplained, known.MatchString)
	}
	if len(unexplained) > 0 {
		t.Errorf("mend these, or document them and list them in %s:\n%s", differencesFile, lines(unexplained...))
	}
}

// serveLangGraph starts LangGraph's server, and returns its origin once it answers.
func (m machine) serveLangGraph(model *testmodel.Model) string {
	modelServer := httptest.NewServer(model)
	m.T.Cleanup(func() { Unplug(modelServer) })
	port := freePort(m.T)
	cmd, err := langgraph.Command(m.Path("langgraph"), port, modelServer.URL)
	Must(m.T, err)
	Must(m.T, cmd.Start())
	m.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	origin := fmt.Sprint("http://127.0.0.1:", port)
	ctx, cancel := context.WithTimeout(m.T.Context(), parityTimeout)
	defer cancel()
	Must(m.T, langgraph.AwaitServer(ctx, origin))
	return origin
}

// recordAnswers runs the script with the Python that has LangGraph's server, and so its SDK too.
func (m machine) recordAnswers(origin string) gjson.Result {
	python := filepath.Join(filepath.Dir(textfile.Resolve(peer(m.T, langgraph.Program))), "python")
	ctx, cancel := context.WithTimeout(m.T.Context(), parityTimeout)
	defer cancel()
	script := exec.CommandContext(ctx, python, "testdata/langgraph-parity.py", origin, apiKey)
	script.Env = []string{"HOME=" + m.Path("home")}
	script.Stderr = os.Stderr
	output, err := script.Output()
	if err != nil {
		m.T.Errorf("the script failed on %s: %v", origin, err)
	}
	return gjson.ParseBytes(output)
}

// knownDifferences reads the patterns of differencesFile, and checks that the manual has the words above each.
func knownDifferences(t *testing.T) []*regexp.Regexp {
	list, err := os.ReadFile(differencesFile)
	Must(t, err)
	page, err := os.ReadFile(differencesPage)
	Must(t, err)
	manual := strings.Join(strings.Fields(string(page)), " ")

	var patterns []*regexp.Regexp
	for line := range strings.SplitSeq(string(list), "\n") {
		words, isQuote := strings.CutPrefix(line, "> ")
		switch {
		case line == "" || strings.HasPrefix(line, "#"):
		case !isQuote:
			pattern := strings.ReplaceAll(regexp.QuoteMeta(line), `\*`, ".*")
			patterns = append(patterns, regexp.MustCompile("^"+pattern+"$"))
		case !strings.Contains(manual, words):
			t.Errorf("%s does not say %q", differencesPage, words)
		}
	}
	return patterns
}
