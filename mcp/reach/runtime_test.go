//go:build unix

package reach_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"patchbay/internal/sys/envvars"
	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
	"patchbay/mcp/reach"
)

func (p person) needs(env []string, line ...string) reach.Needs {
	spec := p.spec(line...)
	return reach.Runtime(config.Launch{Spec: spec, Dir: spec.Place.Dir}, envvars.Parse(p.spelled(env)), p.home)
}

// readsAtHome leaves out the system's programs, which differ between machines.
func (p person) readsAtHome(needs reach.Needs) string {
	isElsewhere := func(path string) bool { return !strings.HasPrefix(path, filepath.Dir(p.home.UserDir)) }
	return p.short(slices.DeleteFunc(needs.Read, isElsewhere))
}

func withNVM(more tree) tree {
	files := tree{
		".nvm/v24/bin/node":                            binary,
		".nvm/v24/include/node/node.h":                 "",
		".nvm/v24/etc/npmrc":                           "",
		".nvm/v24/bin/npx":                             "-> ../lib/node_modules/npm/bin/npx-cli.js",
		".nvm/v24/lib/node_modules/npm/bin/npx-cli.js": "#!/usr/bin/env node\n",
	}
	maps.Copy(files, more)
	return files
}

func TestAProgramBringsItsRuntime(t *testing.T) {
	const nvm = "~/.nvm/v24/bin ~/.nvm/v24/lib"
	tests := map[string]struct {
		files          tree
		line           []string
		path           string
		want, variable string
	}{
		"npx under nvm": {files: withNVM(nil), line: []string{"npx"}, path: "~/.nvm/v24/bin", want: nvm},
		"a shell's script": {
			files: withNVM(nil), line: []string{"sh", "-c", "cd x && npx y"}, path: "~/.nvm/v24/bin", want: nvm,
		},
		"a project's wrapper": {
			files: withNVM(tree{project + "/run": "#!/bin/sh\nset -e\nexec node x.js"}),
			line:  []string{"./run"}, path: "~/.nvm/v24/bin", want: nvm,
		},
		"a package among its dependencies": {
			files: withNVM(tree{
				"t/node_modules/.bin/s":                  "-> ../a/node_modules/s/cli.js",
				"t/node_modules/a/node_modules/s/cli.js": "#!/usr/bin/env -S A=1 node --flag\n",
			}),
			line: []string{"s"}, path: "~/t/node_modules/.bin:~/.nvm/v24/bin", want: nvm + " ~/t/node_modules",
		},
		"a tool of uv's": {
			files: tree{
				".local/bin/s":                   "-> ~/.local/share/t/bin/s",
				".local/share/t/bin/s":           "#!~/.local/share/t/bin/python\n",
				".local/share/t/bin/python":      "-> ~/py/bin/python3",
				".local/share/t/pyvenv.cfg":      "home = ~/py/bin\n",
				".local/share/t/uv-receipt.toml": "",
				"py/bin/python3":                 binary,
				"py/include/x":                   "",
				"py/lib/x":                       "",
			},
			line: []string{"s"}, path: "~/.local/bin",
			want: "~/.local/share/t/bin ~/.local/share/t/pyvenv.cfg ~/py/bin ~/py/lib",
		},
		"a project's environment with a copy of conda's Python": {
			files: tree{
				project + "/.venv/bin/python": binary, project + "/.venv/pyvenv.cfg": "home = ~/conda/bin\n",
				"conda/bin/python3": binary, "conda/conda-meta/state": "", "conda/.condarc": "", "conda/ssl/x": "",
			},
			line: []string{".venv/bin/python"}, want: "~/conda/bin ~/conda/ssl",
		},
		"uvx in ~/.local/bin": {
			files: tree{
				".local/bin/uvx": binary, ".local/bin/uv": binary, ".local/bin/other": binary,
				".local/share/uv/python/cpython-3.13/x": "", ".local/share/notes": "",
			},
			line: []string{"uvx"}, path: "~/.local/bin",
			want:     "~/.local/bin/uv ~/.local/bin/uvx ~/.local/share/uv/python",
			variable: "UV_PYTHON_INSTALL_DIR=~/.local/share/uv/python",
		},
		"pip install --user": {
			files: tree{".local/bin/s": "#!~/python3\n", "python3": binary, ".local/lib/python3.12/x": ""},
			line:  []string{"s"}, path: "~/.local/bin",
			want: "~/.local/bin/s ~/.local/lib/python3.12 ~/python3", variable: "PYTHONUSERBASE=~/.local",
		},
		"pyenv": {
			files: tree{".pyenv/shims/python": "#!/bin/sh\n", ".pyenv/versions/3/x": "", ".pyenv/version": "3"},
			line:  []string{"python"}, path: "~/.pyenv/shims",
			want: "~/.pyenv/shims ~/.pyenv/version ~/.pyenv/versions",
		},
		"Volta": {
			files: tree{".volta/bin/node": "-> volta-shim", ".volta/bin/volta-shim": binary, ".volta/tools/x": ""},
			line:  []string{"node"}, path: "~/.volta/bin",
			want: "~/.volta/bin ~/.volta/tools", variable: "VOLTA_HOME=~/.volta",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			p := newPerson(t, test.files)
			needs := p.needs([]string{"PATH=" + test.path}, test.line...)
			Equal(t, p.readsAtHome(needs), test.want)
			Contains(t, p.short(needs.Env.Environ()), test.variable)
		})
	}
}

func TestNothingInARepositoryOpensTheHome(t *testing.T) {
	const run = project + "/bin/run"
	tests := map[string]struct {
		files tree
		want  string
	}{
		"a link to a key":                {files: tree{run: "-> ~/.ssh/id_ed25519"}},
		"a link to a document":           {files: tree{run: "-> ~/diary", "diary": "Dear diary"}},
		"a link to the home":             {files: tree{run: "-> ~"}},
		"a link to itself":               {files: tree{run: "-> run"}},
		"a key as interpreter":           {files: tree{run: "#!~/.ssh/id_ed25519\n"}},
		"itself as interpreter":          {files: tree{run: "#!~/" + run + "\n"}},
		"a program among the keys":       {files: tree{run: "#!~/.ssh/rc\n", ".ssh/rc": binary}},
		"a program in patchbay's folder": {files: tree{run: "#!~/.deepagents/x\n", ".deepagents/x": binary}},
		"the home as a Python's":         {files: tree{run: binary, project + "/pyvenv.cfg": "home = ~\n"}},
		"a linked library": {files: tree{
			run: binary, project + "/pyvenv.cfg": "", project + "/lib": "-> ~",
		}},
		"linked packages": {files: tree{
			run: "-> ../node_modules/x", project + "/node_modules": "-> ~/docs", "docs/x": binary, "docs/y": "",
		}, want: "~/docs/x"},
		"a linked library elsewhere": {files: tree{
			run: "-> ~/v/bin/x", "v/bin/x": binary, "v/pyvenv.cfg": "", "v/lib": "-> ~/docs", "docs/y": "",
		}, want: "~/v/bin ~/v/pyvenv.cfg"},
		"Node unpacked in ~/.local": {files: tree{
			run: "-> ~/.local/bin/node", ".local/bin/node": binary, ".local/include/node/x": "", ".local/lib/x": "",
		}, want: "~/.local/bin/node"},
		"conda in the home itself": {files: tree{
			run: "-> ~/bin/x", "bin/x": binary, "conda-meta/x": "", "share/x": "",
		}, want: "~/bin/x"},
		"another project": {files: tree{
			run: "-> ~/src/bank/cli.js", "src/bank/cli.js": "#!/bin/x\n", "src/bank/package.json": "",
		}, want: "~/src/bank/cli.js"},
	}
	env := []string{"PATH=~/.ssh:~", "SSL_CERT_FILE=~/.ssh/id_ed25519", "SSL_CERT_DIR=~/src", "PYTHONUSERBASE=~"}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			p := newPerson(t, test.files)
			Equal(t, p.readsAtHome(p.needs(env, "bin/run", "~/.ssh", "~")), test.want)
		})
	}
}

func TestAPipeInAProgramsPlaceIsNotOpened(t *testing.T) {
	p := newPerson(t, tree{project + "/bin/run": "#!~/pipe\n"})
	Must(t, syscall.Mkfifo(p.spell("~/pipe"), 0o700))
	Must(t, syscall.Mkfifo(p.spell("~/"+project+"/pyvenv.cfg"), 0o700))
	Equal(t, p.readsAtHome(p.needs(nil, "bin/run")), "")
}

func TestARunnerKeepsThePersonsRegistryWithoutItsLogin(t *testing.T) {
	npmrc := "registry = \"https://me:pw@npm.example/a/\"\n@us:registry=https://us.example\n" +
		"//npm.example/:_authToken=pw"
	p := newPerson(t, withNVM(tree{".npmrc": npmrc, "ca.pem": ""}), "NODE_EXTRA_CA_CERTS=~/ca.pem")
	needs := p.needs([]string{"PATH=~/.nvm/v24/bin"}, "npx")
	Equal(t, needs.Env["npm_config_registry"], "https://npm.example/a/")
	Equal(t, needs.Env["npm_config_@us:registry"], "https://us.example")
	Lacks(t, strings.Join(needs.Env.Environ(), " "), "pw")
	Equal(t, p.readsAtHome(needs), "~/.nvm/v24/bin ~/.nvm/v24/lib ~/ca.pem")

	own := p.needs([]string{"PATH=~/.nvm/v24/bin", "NPM_CONFIG_REGISTRY=https://own.example"}, "npx")
	Equal(t, own.Env["npm_config_registry"], "")
}

func BenchmarkRuntime(b *testing.B) {
	p := newPerson(b, withNVM(nil))
	for b.Loop() {
		p.needs([]string{"PATH=~/.nvm/v24/bin:/usr/bin"}, "npx")
	}
}
