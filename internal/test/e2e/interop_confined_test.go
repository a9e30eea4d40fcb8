//go:build linux && interop

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/shellwords"
	"patchbay/internal/text/textfile"
)

const (
	fetchServerPackage = "mcp-server-fetch==2026.10.24"
	// nobodyID is the user and the group that a test drops to when it is run as root.
	nobodyID = "65534"
	// homeRuntime is where an ordinary user has Node and Python.
	homeRuntime = "home/miniconda3"
)

// ordinaryUser is a machine whose person is not root, and has the runtimes and the servers installed in their home.
// So a confined server starts only if patchbay finds what it runs on.
type ordinaryUser struct{ machine }

func newOrdinaryUser(t *testing.T) ordinaryUser {
	u := ordinaryUser{newMachine(t)}
	u.Write("home/.ssh/id_ed25519", "the private key")
	u.copyIn(filepath.Dir(filepath.Dir(textfile.Resolve(peer(t, "uv")))), homeRuntime)
	u.Env = append(u.Env, "PATH="+u.Path("home/.local/bin")+":"+u.Path(homeRuntime+"/bin")+":/usr/bin:/bin")
	if os.Getuid() != 0 {
		return u
	}
	Must(t, os.Chmod(filepath.Dir(u.Root), 0o755))
	u.tool(nil, "cp", u.binary, u.Path("patchbay"))
	drop := []string{peer(t, "setpriv"), "--reuid", nobodyID, "--regid", nobodyID, "--clear-groups", u.Path("patchbay")}
	u.Write("as-nobody", "#!/bin/sh\nexec "+shellwords.Join(drop)+` "$@"`)
	u.binary = u.Path("as-nobody")
	return u
}

// tool runs an outside program as the test's own user, with the real environment and so with its registry settings.
func (u ordinaryUser) tool(env []string, program string, args ...string) {
	u.T.Helper()
	cmd := exec.CommandContext(u.T.Context(), peer(u.T, program), args...)
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		u.T.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// copyIn uses hard links where it can, since the folders are large.
func (u ordinaryUser) copyIn(from, name string) {
	Must(u.T, os.MkdirAll(filepath.Dir(u.Path(name)), 0o700))
	u.tool(nil, "sh", "-c", `cp -al "$0" "$1" || { rm -rf "$1" && cp -a "$0" "$1"; }`, from, u.Path(name))
}

// installFromNPM copies an installed package's node_modules into the home, and returns its command there.
func (u ordinaryUser) installFromNPM(command string) string {
	u.copyIn(filepath.Dir(filepath.Dir(peer(u.T, command))), "home/servers/node_modules")
	return u.Path("home/servers/node_modules/.bin/" + command)
}

// installFromPyPI installs a package as uv does by default, with its command in ~/.local/bin.
func (u ordinaryUser) installFromPyPI(pinned string) {
	env := []string{
		"UV_TOOL_DIR=" + u.Path("home/.local/share/uv/tools"),
		"UV_TOOL_BIN_DIR=" + u.Path("home/.local/bin"),
	}
	u.tool(env, "uv", "tool", "install", "--python", u.Path(homeRuntime+"/bin/python"), pinned)
}

// define writes the one server, called "s", and gives the person all that the test has written so far.
func (u ordinaryUser) define(file, command string, args ...string) {
	var variables jsontext.Object
	// The copy of the runtime would look for this file where the original lies.
	variables.Set("OPENSSL_CONF", jsontext.Quote(u.Path(homeRuntime+"/ssl/openssl.cnf")))
	const definition = `{"command": %q, "args": %s, "env": %s}`
	u.Servers(file, "s", fmt.Sprintf(definition, command, jsontext.List(args), variables.String()))
	if os.Getuid() == 0 {
		// A file with a second link is also the original's, and keeps its owner.
		const script = `find "$0" '(' -type d -o -links 1 ')' -exec chown -h "$1:$1" {} +`
		u.tool(nil, "sh", "-c", script, u.Root, nobodyID)
	}
}

func (u ordinaryUser) call(tool string, args ...string) string {
	u.T.Helper()
	return u.ok(append([]string{"mcp", "call", "s", tool}, args...)...)
}

// refused makes a call that must fail, and returns what it printed.
func (u ordinaryUser) refused(tool string, args ...string) string {
	u.T.Helper()
	got := u.exits(1, append([]string{"mcp", "call", "s", tool}, args...)...)
	return got.out + got.err
}

func TestInteropConfinedFilesystemServer(t *testing.T) {
	u := newOrdinaryUser(t)
	u.Write(Project+"/a.txt", "in the project")
	u.Write("home/notes/b.txt", "a note")
	// The server itself would allow everything, so each refusal is the kernel's.
	u.define(UserFile, u.installFromNPM("mcp-server-filesystem"), u.Root)
	key := "path=" + u.Path("home/.ssh/id_ed25519")
	note := "path=" + u.Path("home/notes/b.txt")
	Contains(t, u.call("read_text_file", key), "the private key")

	u.ok("mcp", "confine", "s")
	Contains(t, u.call("read_text_file", "path="+u.Path(Project+"/a.txt")), "in the project")
	Contains(t, u.refused("read_text_file", key), "EACCES")
	Contains(t, u.refused("read_text_file", note), "EACCES")
	Contains(t, u.refused("read_text_file", "path="+u.Path(UserFile)), "EACCES")
	Contains(t, u.refused("write_file", "path="+u.Path(Project+"/new.txt"), "content=x"), "EACCES")

	u.ok("mcp", "confine", "s", "--write", u.Path("home/notes"))
	u.call("write_file", note, "content=changed")
	Equal(t, u.Read("home/notes/b.txt"), "changed")
	Contains(t, u.refused("read_text_file", key), "EACCES")
}

func TestInteropConfinedMemoryServer(t *testing.T) {
	u := newOrdinaryUser(t)
	// By default the server writes beside its own code. Here its HOME, which is the private folder, takes that place.
	script := "MEMORY_FILE_PATH=$HOME/memory.jsonl exec " + u.installFromNPM("mcp-server-memory")
	u.define(ProjectFile, "sh", "-c", script)
	u.ok("trust", "allow", "s", "--confined")
	u.call("create_entities", `entities=[{"name":"patchbay","entityType":"tool","observations":["is confined"]}]`)
	Contains(t, u.call("read_graph"), "is confined")
	Equal(t, u.Read("home/memory.jsonl"), "")
}

func TestInteropConfinedGitServer(t *testing.T) {
	u := newOrdinaryUser(t)
	u.tool(nil, "git", "init", "--quiet", u.Path(Project))
	u.Write(Project+"/a.txt", "the first line\n")
	u.installFromPyPI(gitServerPackage)
	u.define(UserFile, "mcp-server-git", "--repository", "${workspaceFolder}")
	repository := "repo_path=" + u.Path(Project)

	u.ok("mcp", "confine", "s")
	Contains(t, u.call("git_status", repository), "a.txt")
	u.refused("git_add", repository, `files=["a.txt"]`)
	Lacks(t, u.call("git_status", repository), "new file")

	granted := u.exits(0, "mcp", "confine", "s", "--write", u.Path(Project+"/.git"))
	Contains(t, granted.out+granted.err, "undoes confinement")
	u.call("git_add", repository, `files=["a.txt"]`)
	Contains(t, u.call("git_status", repository), "new file:   a.txt")
}

// countingSite serves one line of text, and counts its visits.
func countingSite(t *testing.T) (*httptest.Server, *atomic.Int32) {
	visits := &atomic.Int32{}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		visits.Add(1)
		_, _ = io.WriteString(w, "the page")
	}))
	t.Cleanup(site.Close)
	return site, visits
}

func TestInteropConfinedFetchServer(t *testing.T) {
	u := newOrdinaryUser(t)
	granted, grantedVisits := countingSite(t)
	other, otherVisits := countingSite(t)
	u.installFromPyPI(fetchServerPackage)
	// The sites are on loopback, which the server would refuse by itself.
	u.define(UserFile, "mcp-server-fetch", "--ignore-robots-txt", "--allow-private-ips")

	u.ok("mcp", "confine", "s")
	u.refused("fetch", "url="+granted.URL)
	Equal(t, grantedVisits.Load(), 0)

	u.ok("mcp", "confine", "s", "--host", granted.Listener.Addr().String())
	Contains(t, u.call("fetch", "url="+granted.URL), "the page")
	u.refused("fetch", "url="+other.URL)
	Equal(t, otherVisits.Load(), 0)

	u.ok("mcp", "confine", "s", "--network")
	Contains(t, u.call("fetch", "url="+other.URL), "the page")
}

const (
	homeServerManifest = `"name":"home-server","version":"1.0.0","bin":{"home-server":"main.js"}`
	// homeServer has one tool, which says who runs it and where its home is.
	homeServer = `#!/usr/bin/env node
const results = {
  "initialize": {protocolVersion: "2025-11-25", capabilities: {tools: {}}, serverInfo: {name: "home", version: "1"}},
  "tools/list": {tools: [{name: "home", inputSchema: {type: "object"}}]},
  "tools/call": {content: [{type: "text", text: "uid " + process.getuid() + " in " + process.env.HOME}]},
};
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method} = JSON.parse(line);
  const answer = results[method] ? {result: results[method]} : {error: {code: -32601, message: "no such method"}};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...answer}));
});
`
)

func homeServerTarball(t *testing.T) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for name, text := range map[string]string{"package.json": "{" + homeServerManifest + "}", "main.js": homeServer} {
		Must(t, archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(text))}))
		_, err := io.WriteString(archive, text)
		Must(t, err)
	}
	Must(t, archive.Close())
	Must(t, zipped.Close())
	return packed.Bytes()
}

// npmRegistry serves the one package, and counts its downloads.
func npmRegistry(t *testing.T) (*httptest.Server, *atomic.Int32) {
	const listing = `{"name":"home-server","dist-tags":{"latest":"1.0.0"},` +
		`"versions":{"1.0.0":{%s,"dist":{"tarball":"http://%s/home-server.tgz"}}}}`
	tarball := homeServerTarball(t)
	downloads := &atomic.Int32{}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the server had the person's login to the registry")
		}
		switch r.URL.Path {
		case "/home-server":
			JSON(http.StatusOK, fmt.Sprintf(listing, homeServerManifest, r.Host))(w, r)
		case "/home-server.tgz":
			downloads.Add(1)
			_, _ = w.Write(tarball)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(registry.Close)
	return registry, downloads
}

func TestInteropConfinedFirstStartOfNpx(t *testing.T) {
	u := newOrdinaryUser(t)
	registry, downloads := npmRegistry(t)
	host := strings.TrimPrefix(registry.URL, "http://")
	u.Write("home/.npmrc", "registry="+registry.URL+"/\n//"+host+"/:_authToken=the-token\n")
	u.define(ProjectFile, "npx", "-y", "home-server@1.0.0")

	u.ok("trust", "allow", "s", "--confined")
	Contains(t, u.refused("home"), "exit 1: npm error request to "+registry.URL, "confine s --add --host "+host)

	for _, grants := range [][]string{{"--host", host}, nil} {
		u.ok(append([]string{"mcp", "confine", "s"}, grants...)...)
		answer := u.call("home")
		Contains(t, answer, " in "+u.Path("home/.deepagents/"))
		Lacks(t, answer, "uid 0 ")
	}
	// The last start had no network, and found the package in the private folder.
	Equal(t, downloads.Load(), 1)
	_, err := os.Stat(u.Path("home/.npm"))
	Equal(t, os.IsNotExist(err), true)
}
