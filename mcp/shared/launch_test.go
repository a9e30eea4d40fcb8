package shared

import (
	"testing"

	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/proc"
	"patchbay/mcp/config"
)

func TestWhatKeepsLaunchesApart(t *testing.T) {
	inProject := func(project string, roots bool) config.Spec {
		return config.Spec{Roots: roots, Place: config.Place{Project: project}}
	}
	confined := func(grants confine.Grants) config.Spec {
		return config.Spec{Confinement: config.Confinement{On: true, Grants: grants}}
	}
	setsTerminal := config.Spec{Env: []config.Pair{{Name: "TERM", Value: "dumb"}}}
	tests := []struct {
		name            string
		spec, otherSpec config.Spec
		otherEnv        envvars.Map
		equal           bool
	}{
		{name: "no arguments, spelt in two ways", otherSpec: config.Spec{Args: []string{}}, equal: true},
		{name: "the caller is a gateway", otherEnv: envvars.Map{proc.GatewayMark: "1"}, equal: true},
		{name: "the caller's terminal", otherEnv: envvars.Map{"TERM": "xterm"}, equal: true},
		{name: "the entry's own terminal", otherSpec: setsTerminal, otherEnv: envvars.Map{"TERM": "dumb"}},
		{name: "a variable that is empty", otherEnv: envvars.Map{"A": ""}},
		{name: "where arguments part", spec: config.Spec{Args: []string{"a b"}},
			otherSpec: config.Spec{Args: []string{"a", "b"}}},
		{name: "an untold project", spec: inProject("/a", false), otherSpec: inProject("/b", false), equal: true},
		{name: "the config file", otherSpec: config.Spec{Sharing: config.Sharing{File: "/a/.mcp.json"}}},
		{name: "confinement", otherSpec: confined(confine.Grants{})},
		{name: "a grant", spec: confined(confine.Grants{}), otherSpec: confined(confine.Grants{Network: true})},
		{name: "a told project", spec: inProject("/a", true), otherSpec: inProject("/b", true)},
	}
	for _, test := range tests {
		launch := NewLaunch(config.Launch{Spec: test.spec}, nil)
		other := NewLaunch(config.Launch{Spec: test.otherSpec}, test.otherEnv)
		if launch.Equal(other) != test.equal {
			t.Errorf("%s: Equal is %t", test.name, !test.equal)
		}
		if named := launch.Differences(other); (len(named) == 0) != test.equal {
			t.Errorf("%s: the differences are %q", test.name, named)
		}
	}
}

func TestAConfinedEntryDoesNotChooseTheHoldersProxy(t *testing.T) {
	spec := config.Spec{Env: []config.Pair{{Name: "HTTPS_PROXY", Value: "a"}}}
	spec.Confinement.On = true
	shell := NewLaunch(config.Launch{Spec: spec}, envvars.Map{"HTTPS_PROXY": "a", "HTTP_PROXY": "b"}).Shell()
	if shell.Get("HTTPS_PROXY") != "" || shell.Get("HTTP_PROXY") != "b" {
		t.Errorf("the shell is %v", shell)
	}
}

func TestALaunchThatJSONWouldChangeIsRefused(t *testing.T) {
	if _, err := (Launch{Dir: "/caf\xe9"}).encode(); err == nil {
		t.Error("it was encoded")
	}
}
