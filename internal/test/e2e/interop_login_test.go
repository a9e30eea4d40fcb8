//go:build unix && interop

package e2e

import (
	"bufio"
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
)

// fillForms submits each page's form as a person would, and returns the callback address if it ends on one.
func fillForms(t *testing.T, link, userCode string) string {
	const maxPages = 8
	formAction := regexp.MustCompile(`<form[^>]* action="([^"]+)"`)
	hiddenField := regexp.MustCompile(`type="hidden" name="([^"]+)" value="([^"]*)"`)

	var callback string
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if next.URL.Path == "/callback" {
			callback = next.URL.String()
			return http.ErrUseLastResponse
		}
		return nil
	}}

	response, err := client.Get(link)
	for range maxPages {
		Must(t, err)
		page := readBody(response)
		action := formAction.FindStringSubmatch(page)
		if action == nil {
			return callback
		}
		form := url.Values{"login": {"tester"}, "password": {"any"}, "user_code": {userCode}}
		for _, field := range hiddenField.FindAllStringSubmatch(page, -1) {
			form.Set(field[1], html.UnescapeString(field[2]))
		}
		target, _ := response.Request.URL.Parse(html.UnescapeString(action[1]))
		response, err = client.PostForm(target.String(), form)
	}
	t.Fatal("the forms never end")
	return ""
}

func TestInteropLoginWithOIDCProvider(t *testing.T) {
	t.Parallel()
	for _, flow := range []string{"--no-browser", "--device"} {
		t.Run(flow, func(t *testing.T) {
			m := newMachine(t)
			_, behind := m.Listen(testserver.Options{})
			origin := m.daemon("node", "testdata/oidc-provider.cjs", behind.URL+"/mcp")
			m.Servers(UserFile, "s", Remote(origin+"/mcp"))
			m.logIn(func(next func() string) string {
				link := next()
				if flow == "--device" {
					return fillForms(t, link, next())
				}
				return fillForms(t, link, "") + "\n"
			}, "s", flow)

			// The access tokens are so short-lived that each call refreshes, and gets a new refresh token.
			files, _ := filepath.Glob(m.Home().TokenDir() + "/*.json")
			file := strings.TrimPrefix(files[0], m.Root)
			tokens := map[string]bool{}
			for range 3 {
				Equal(t, m.ok("mcp", "call", "s", "say", "text=in"), "in\n")
				tokens[gjson.Get(m.Read(file), "tokens.refresh_token").Str] = true
			}
			Equal(t, len(tokens), 3)

			// After a logout the provider refuses a copy of the old login.
			revoked := m.Read(file)
			Contains(t, m.ok("mcp", "logout", "s"), "revoked and deleted")
			m.Write(file, revoked)
			Contains(t, m.exits(1, "mcp", "list").out, "unauthenticated", "invalid_grant")
		})
	}
}

// withGnomeKeyring starts a session bus with an unlocked keyring until the test ends.
func (m machine) withGnomeKeyring() {
	t := m.T
	const script = `printf secret | gnome-keyring-daemon --unlock --components=secrets >/dev/null; ` +
		`echo "$DBUS_SESSION_BUS_ADDRESS"; exec sleep 300`
	Must(t, os.Mkdir(m.Path("run"), 0o700))
	session := exec.Command(peer(t, "dbus-run-session"), "sh", "-c", script)
	session.Env = append([]string{"XDG_RUNTIME_DIR=" + m.Path("run")}, m.Env...)
	session.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := session.StdoutPipe()
	Must(t, err)
	Must(t, session.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-session.Process.Pid, syscall.SIGTERM)
		_ = session.Wait()
	})

	address, err := bufio.NewReader(stdout).ReadString('\n')
	Must(t, err)
	m.Env = append(m.Env, "DBUS_SESSION_BUS_ADDRESS="+strings.TrimSpace(address))
	bus := m.bus().BusObject()
	Eventually(t, "the keyring", func() bool {
		var isThere bool
		Must(t, bus.Call("org.freedesktop.DBus.NameHasOwner", 0, secretService).Store(&isThere))
		return isThere
	})
}

const secretService = "org.freedesktop.secrets"

// bus connects to the session bus of withGnomeKeyring until the test ends.
func (m machine) bus() *dbus.Conn {
	conn, err := dbus.Connect(m.Home().Shell.Get("DBUS_SESSION_BUS_ADDRESS"))
	Must(m.T, err)
	m.T.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestInteropGnomeKeyring(t *testing.T) {
	m := newMachine(t)
	m.withIssuer()
	m.withGnomeKeyring()

	// With a keyring, the login is stored only in sealed form.
	m.logIn(m.byPaste, "tracker")
	Equal(t, m.ok("mcp", "call", "tracker", "say", "text=in"), "in\n")
	plain, _ := filepath.Glob(m.Home().TokenDir() + "/*.json")
	sealed, _ := filepath.Glob(m.Home().StatePath("tokens", "*.json"))
	Equal(t, len(plain), 0)
	Equal(t, len(sealed), 1)
	before := m.Read(strings.TrimPrefix(sealed[0], m.Root))

	// A locked keyring is reported, and the login is left as it is.
	m.lockKeyring()
	Contains(t, m.exits(1, "mcp", "call", "tracker", "say").err, "keyring is locked")
	Contains(t, m.exits(1, "mcp", "login", "tracker").err, "keyring is locked")
	Equal(t, m.Read(strings.TrimPrefix(sealed[0], m.Root)), before)
}

func TestInteropConformance(t *testing.T) {
	driver := filepath.Join(t.TempDir(), "driver")
	buildDriver := exec.Command("go", "build", "-o", driver, "patchbay/internal/test/conformance")
	if output, err := buildDriver.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	run := func(args ...string) string {
		cmd := exec.Command(peer(t, "conformance"), append([]string{"client", "--command", driver}, args...)...)
		cmd.Dir = t.TempDir()
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Errorf("%v: %v\n%s", args, err, output[max(len(output)-6000, 0):])
		}
		return string(output)
	}

	// Every scenario that a revision requires must pass.
	for revision, scenarios := range map[string]int{"2025-11-25": 18, "2026-07-28": 32} {
		_, summary, _ := strings.Cut(run("--requirements", revision), "SUITE SUMMARY")
		all, unscored, _ := strings.Cut(summary, "Not scored")
		scored := func(mark string) int { return strings.Count(all, mark) - strings.Count(unscored, mark) }
		Equal(t, scored("✓"), scenarios)
		Equal(t, scored("✗"), 0)
		// This one is not scored, but both revisions run it.
		Contains(t, summary, "✓ json-schema-2020-12-preservation")
	}

	// These scenarios are run by name.
	for _, scenario := range []string{
		"client-credentials-basic",
		"client-credentials-jwt",
		"2025-03-26-oauth-metadata-backcompat",
		"2025-03-26-oauth-endpoint-fallback",
	} {
		Contains(t, run("--scenario", "auth/"+scenario), "OVERALL: PASSED")
	}
}
