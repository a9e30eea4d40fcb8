//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
)

// inUserNamespace makes cmd run as the root of a user namespace of its own.
func inUserNamespace(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return cmd
}

// machineWithGetter has the server "s", whose tool "get" fetches an address. Its entry has the variables in env.
func machineWithGetter(t *testing.T, env string) machine {
	if err := confine.Check(); err != nil {
		t.Skip(err)
	}
	if err := inUserNamespace(exec.Command("true")).Run(); err != nil {
		t.Skip("this system forbids user namespaces: ", err)
	}
	m := newMachine(t)
	const toolFile = Project + "/tools.json"
	m.Write(toolFile, `[{"name": "get", "inputSchema": {"type": "object"}},
		{"name": "whoami", "inputSchema": {"type": "object"}}]`)
	m.Servers(UserFile, "s", With(Stdio("-tool-file", m.Path(toolFile)), `"env": `+env))
	return m
}

// confineGetter also grants the project, which a server that is shared across projects would not read.
func (m machine) confineGetter(grants ...string) {
	m.ok(append([]string{"mcp", "confine", "s", "--read", m.Path(Project)}, grants...)...)
}

func (m machine) getThroughServer(address string) outcome {
	m.T.Helper()
	return m.exits(0, "mcp", "call", "s", "get", "url="+address, "--verbose")
}

func siteSaying(t *testing.T, words string) *httptest.Server {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, words) }))
	t.Cleanup(site.Close)
	return site
}

func TestAServerReachesOnlyItsGrantedHosts(t *testing.T) {
	for _, kind := range []string{"own", "shared"} {
		t.Run(kind, func(t *testing.T) {
			m := machineWithGetter(t, "{}")
			granted := siteSaying(t, "the granted site")
			other := siteSaying(t, "the other site")
			m.confineGetter("--host", granted.URL)
			if kind == "shared" {
				m.ok("mcp", "share", "s")
				m.stopSharedAtEnd()
			}
			Contains(t, m.getThroughServer(granted.URL).out, "200 OK: the granted site")

			refused := m.getThroughServer(other.URL)
			host := other.Listener.Addr().String()
			Contains(t, refused.out, "403 Forbidden", "patchbay mcp confine s --add --host "+host)
			Contains(t, refused.err, "network | refused "+host)

			_, mend, _ := strings.Cut(refused.out, "To grant it: patchbay ")
			m.ok(strings.Fields(mend)...)
			Contains(t, m.getThroughServer(other.URL).out, "the other site")
			Contains(t, m.getThroughServer(granted.URL).out, "the granted site")
		})
	}
}

func TestGrantedHostsAreReachedThroughThePersonsProxyAndNotTheEntrys(t *testing.T) {
	for _, kind := range []string{"own", "shared"} {
		t.Run(kind, func(t *testing.T) {
			entrys := NewProxy(t, siteSaying(t, "by the entry's proxy"))
			persons := NewProxy(t, siteSaying(t, "by the person's proxy"))
			m := machineWithGetter(t, `{"HTTP_PROXY": "`+entrys.URL+`", "NO_PROXY": "*"}`)
			m.Env = append(m.Env, "HTTP_PROXY="+strings.Replace(persons.URL, "//", "//me:hunter2@", 1))
			// Loopback never goes through a proxy. This address does, and is still the test's own site.
			host := strings.Replace(siteSaying(t, "directly").Listener.Addr().String(), "127.0.0.1", "0.0.0.0", 1)
			m.confineGetter("--host", host)
			if kind == "shared" {
				m.ok("mcp", "share", "s")
				m.stopSharedAtEnd()
			}
			whoami := m.ok("mcp", "call", "s", "whoami")
			Contains(t, whoami, `"NO_PROXY="`, "NODE_USE_ENV_PROXY=1")
			Lacks(t, whoami, "//me:", "PATCHBAY_EGRESS")
			Contains(t, m.getThroughServer("http://"+host).out, "by the person's proxy")
		})
	}
}

func TestWithoutUserNamespacesAServerWithHostsDoesNotStart(t *testing.T) {
	m := machineWithGetter(t, "{}")
	call := func() (string, error) {
		// The limit belongs to the namespace that the test has made, and binds nothing outside it.
		const forbid = `echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"`
		cmd := inUserNamespace(m.command("mcp", "call", "s", "whoami"))
		cmd.Args = append([]string{"sh", "-c", forbid, "sh"}, cmd.Args...)
		cmd.Path = "/bin/sh"
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	m.confineGetter("--host", "example.test")
	output, err := call()
	Fails(t, err)
	Contains(t, output, "user.max_user_namespaces is 0", "--network")

	m.confineGetter("--network")
	output, err = call()
	Must(t, err)
	Contains(t, output, `"pid"`)
}
