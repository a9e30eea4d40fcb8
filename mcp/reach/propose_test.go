//go:build unix

package reach_test

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
	"patchbay/mcp/reach"
)

func TestThePathsOfAnEntryAreProposedForReading(t *testing.T) {
	p := newPerson(t, tree{
		"docs/a": "", "data/b.db": "", ".config/gh/hosts.yml": "", ".deepagents/.env": "",
		"srv/package.json": "", "srv/dist/main.js": "#!/bin/x\n", "package.json": "", "lone.js": "",
		project + "/link": "-> ~/docs", project + "/keys": "-> ~/.ssh",
	}, "SECRET=~/docs")
	for line, want := range map[string]string{
		"x ~/docs ~/docs/a --db=~/data/b.db":             "~/data/b.db ~/docs",
		"x ${HOME}/docs,${userHome}/data":                "~/data ~/docs",
		"x sqlite:///~/data/b.db":                        "~/data/b.db",
		"x link":                                         "~/docs",
		"x . ${workspaceFolder} /usr /dev/null ~/none":   "",
		"x ~ / ~/.ssh keys ~/.config ~/.deepagents/.env": "",
		"x ${SECRET}":                                    "",
		"x ${SECRET:-~/data}":                            "~/data",
		"node ~/srv/dist/main.js":                        "~/srv",
		"~/srv/dist/main.js":                             "~/srv",
		"node ~/lone.js":                                 "~/lone.js",
	} {
		t.Run(line, func(t *testing.T) {
			grants := reach.Propose(config.Entry{Spec: p.spec(strings.Fields(line)...)}, p.home)
			Equal(t, p.short(grants.Read), want)
			Equal(t, len(grants.Write), 0)
		})
	}
	for cwd, want := range map[string]string{"~/docs": "~/docs", "~": "", "keys": ""} {
		entry := config.Entry{Spec: p.spec("x")}
		entry.Cwd = cwd
		Equal(t, p.short(reach.Propose(entry, p.home).Read), want)
	}
}

func TestARunnersRegistryIsProposed(t *testing.T) {
	npmrc := tree{".npmrc": "registry=http://me:pw@127.0.0.1:4873/\n; registry=https://old.example"}
	uvToml := tree{".config/uv/uv.toml": "[[index]]\nurl = 'https://py.example/simple'\ndefault = true\n"}
	tests := []struct {
		files             tree
		shell, line, want string
	}{
		{files: npmrc, line: "npx -y x", want: "127.0.0.1:4873"},
		{files: npmrc, line: "env A=1 pnpm dlx x", want: "127.0.0.1:4873"},
		{files: npmrc, shell: "NPM_CONFIG_REGISTRY=https://shell.example", line: "npx x", want: "shell.example"},
		{files: npmrc, line: "npx --registry https://own.example x", want: "own.example"},
		{files: npmrc, line: "npm start"},
		{files: npmrc, line: "node x.js"},
		{files: uvToml, line: "uvx x", want: "py.example"},
		{files: uvToml, line: "uvx --index=extra=https://more.example x", want: "more.example py.example"},
		{shell: "UV_INDEX_URL=https://pypi.org/simple", line: "uvx x", want: "files.pythonhosted.org pypi.org"},
	}
	for _, test := range tests {
		t.Run(test.line, func(t *testing.T) {
			p := newPerson(t, test.files, test.shell)
			grants := reach.Propose(config.Entry{Spec: p.spec(strings.Fields(test.line)...)}, p.home)
			Equal(t, p.short(grants.Hosts), test.want)
		})
	}
}

func TestTheWishesOfVSCodeAreProposed(t *testing.T) {
	p := newPerson(t, tree{"docs/a": "", project + "/out/a": "", project + "/link": "-> ~/docs", ".deepagents/a": ""})
	entry := config.Entry{Spec: p.spec("x", "~/docs"), Raw: `{"sandbox": {
		"filesystem": {"allowWrite": ["${workspaceFolder}/out/**", "link", "~/.deepagents", "*.log", "missing", 7]},
		"network": {"allowedDomains": ["API.example.com", "*.cdn.example.com", "*", "a b"]}}}`}
	grants := reach.Propose(entry, p.home)
	Equal(t, p.short(grants.Write), "~/docs ~/src/shop/out")
	Equal(t, p.short(grants.Hosts), "*.cdn.example.com api.example.com")
	Equal(t, len(grants.Read), 0)
	Equal(t, grants.Network, false)
}
