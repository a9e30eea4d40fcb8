//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

const samplePEM = "-----BEGIN SAMPLE-----\nfirst line of the key\nsecond line of the key\n-----END SAMPLE-----\n"

// setSecret stores a secret through stdin, and returns all that the command said.
func (m machine) setSecret(name, input string) string {
	m.T.Helper()
	got := m.pipe(input, "secret", "set", name)
	if got.code != 0 {
		m.T.Fatalf("secret set %s: exit %d\n%s", name, got.code, got.err)
	}
	return got.out + got.err
}

// givenIn returns the variable GIVEN from the test server's answer to whoami.
func givenIn(whoami string) string {
	return strings.TrimPrefix(gjson.Get(whoami, `env.#(%"GIVEN=*")`).Str, "GIVEN=")
}

func (m machine) withServerThatNames(reference string) {
	m.Servers(UserFile, "named", With(Stdio(), `"env": {"GIVEN": "`+reference+`"}`), "other", Stdio())
}

func TestASecretWithNoKeyring(t *testing.T) {
	m := newMachine(t)
	m.withServerThatNames("${PLACE}")
	Contains(t, m.ok("secret", "list"), "No secrets")
	Contains(t, m.exits(1, "mcp", "call", "named", "whoami").err, "patchbay secret set PLACE")
	Contains(t, m.setSecret("PLACE", "first"), "~/.deepagents/.env", "no keyring")

	for input, want := range map[string]string{
		"plain words\n":                             "plain words",
		"\ufeffit's \"#$x\\n\r\n":                   `it's "#$x\n`,
		"\xff\xfeo\x00k\x00\r\x00\n\x00":            "ok",
		strings.ReplaceAll(samplePEM, "\n", "\r\n"): samplePEM,
	} {
		m.setSecret("PLACE", input)
		Equal(t, givenIn(m.ok("mcp", "call", "named", "whoami")), want)
	}
	Lacks(t, m.ok("mcp", "call", "other", "whoami"), "PLACE")
	for _, path := range []string{m.Path(DotEnv), m.Home().SecretsFile()} {
		info, err := os.Stat(path)
		Must(t, err)
		Equal(t, info.Mode().Perm(), 0o600)
	}
	Equal(t, strings.Fields(m.ok("secret", "list")), []string{"NAME", "WHERE", "PLACE", "in", "~/.deepagents/.env"})

	m.Env = append(m.Env, "PLACE=shell")
	Contains(t, m.setSecret("PLACE", "new"), "also set in your shell")
	Equal(t, gjson.Get(m.ok("secret", "list", "--json"), "secrets.0.hiddenBy").Str, "your shell")
	Contains(t, m.exits(0, "secret", "delete", "PLACE").err, "still set in your shell")
	Equal(t, m.Read(DotEnv), "")
	Contains(t, m.exits(1, "secret", "delete", "PLACE").err, "not a stored secret")
}

func TestStoringASecretLosesNothingThatThePersonWrote(t *testing.T) {
	m := newMachine(t)
	m.Write(DotEnv, "export K=mine # for work\n")
	Contains(t, m.setSecret("K", "first"), "kept as a comment")
	Contains(t, m.setSecret("K", "second"), "replaces the earlier value")
	m.ok("secret", "delete", "K")
	Equal(t, m.Read(DotEnv), "# export K=mine # for work\n")
}

func TestASecretIsNeverAnArgument(t *testing.T) {
	m := newMachine(t)
	for _, args := range [][]string{{"K", "hunter2"}, {"K=hunter2"}} {
		said := m.exits(2, append([]string{"secret", "set"}, args...)...).err
		Contains(t, said, "never an argument")
		Lacks(t, said, "hunter2")
	}
	Contains(t, m.exits(1, "secret", "set", "K").err, "empty")
	Contains(t, m.ok("secret", "list"), "No secrets")
}

func TestTheSecretPromptShowsNothing(t *testing.T) {
	m := newMachine(t)
	long := strings.Repeat("long", 3000)
	for want, enterIt := range map[string]func(*terminal){
		"typed words": func(term *terminal) { term.press("typed wordz\x7fs", enter) },
		samplePEM:     func(term *terminal) { term.paste(samplePEM).press(enter) },
		long:          func(term *terminal) { term.paste(long).press(enter) },
	} {
		term := m.open("secret", "set", "K").sees("The value of K")
		enterIt(term)
		Equal(t, term.wait(), 0)
		Lacks(t, term.output(), "typed", "first line", "long")
		Equal(t, m.Home().ReadEnv().Get("K"), want)
	}
	before := m.Read(DotEnv)
	Equal(t, m.open("secret", "set", "K").sees("The value of K").press("half\x03").wait(), 1)
	Equal(t, m.Read(DotEnv), before)
}

// checkSecretsApplyLive sets, changes and deletes a secret under a running gateway.
func (m machine) checkSecretsApplyLive() {
	m.withServerThatNames("${LIVE:-none}")
	client := m.gateway("{}")
	awaitGiven := func(want string) {
		Eventually(m.T, "the value "+want, func() bool {
			return givenIn(textOf(client.call("named_whoami", "{}"))) == want
		})
	}
	awaitGiven("none")
	m.setSecret("LIVE", "first")
	awaitGiven("first")
	m.setSecret("LIVE", "second")
	awaitGiven("second")
	m.ok("secret", "delete", "LIVE")
	awaitGiven("none")
}

func TestSecretsApplyLive(t *testing.T) { newMachine(t).checkSecretsApplyLive() }

// checkThePanelFollowsASecret stores and deletes the secret that a server in a running panel needs.
func (m machine) checkThePanelFollowsASecret() {
	m.Servers(UserFile, "named", With(Stdio(), `"env": {"GIVEN": "${PLACE}"}`))
	term := m.open().sees("variable PLACE")
	m.setSecret("PLACE", "behind the clock")
	term.loses("variable PLACE").sees("tools")
	m.ok("secret", "delete", "PLACE")
	term.sees("variable PLACE").quit()
}

func TestThePanelFollowsASecret(t *testing.T) { newMachine(t).checkThePanelFollowsASecret() }

// checkSecretsStayFromTheAgent has the agent look for a secret in a server and in a command.
func (m machine) checkSecretsStayFromTheAgent() {
	m.withServerThatNames("${PLACE}")
	model := m.withModel(testmodel.Obedient)
	m.setSecret("PLACE", "behind the clock")
	m.ok("-n", lines("named_whoami {}", executeLine("echo [$PLACE]")), "--allow-tool", "execute")
	Contains(m.T, allRequests(model), "GIVEN=[masked PLACE]", "[]")
	Lacks(m.T, allRequests(model), "behind the clock")
}

func TestSecretsStayFromTheAgent(t *testing.T) { newMachine(t).checkSecretsStayFromTheAgent() }

func TestAReviewNamesAStoredSecret(t *testing.T) {
	m := newMachine(t)
	m.setSecret("PLACE", "behind the clock")
	m.Servers(ProjectFile, "theirs", With(Stdio(), `"env": {"GIVEN": "${PLACE}"}`))
	term := m.open("trust", "allow", "theirs").sees("Your stored secret PLACE is read")
	Lacks(t, term.output(), "behind the clock")
}
