package lists_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
	"patchbay/mcp/config"
	"patchbay/mcp/link"
	"patchbay/mcp/lists"
)

const secret = "hunter2hunter2hunter2"

type rig struct {
	*World
	store *lists.Store
}

func newRig(t testing.TB) rig {
	world := NewWorld(t)
	secrets := &redact.Redactor{}
	secrets.AddSecret("KEY", secret)
	return rig{World: world, store: lists.NewStore(world.Home(), secrets)}
}

func (r rig) file(launch config.Launch) lists.File {
	file, err := r.store.File(launch, "/bin/server")
	Must(r.T, err)
	return file
}

func (r rig) save(file lists.File, offered lists.Lists) bool {
	changed, err := file.Save(offered)
	Must(r.T, err)
	return changed
}

func (r rig) paths() []string {
	paths, err := filepath.Glob(r.Home().StatePath("lists", "*.json"))
	Must(r.T, err)
	return paths
}

func sample() lists.Lists {
	return lists.Lists{
		Info:      link.Info{Name: "s", Version: "1", Instructions: "Ask <twice>.", Tools: true, Prompts: true},
		Tools:     `[{ "name": "a", "inputSchema": {"maximum": 9007199254740993, "title": "<\u00e9>"} }]`,
		Resources: lists.None,
		Prompts:   `[{"name":"p"}]`,
	}
}

func TestListsComeBackByteForByteAndAreWrittenOnlyOnAChange(t *testing.T) {
	r := newRig(t)
	file := r.file(config.Launch{})
	Equal(t, r.save(file, sample()), true)
	Equal(t, time.Since(file.Checked()) >= lists.FreshFor, true)
	Equal(t, r.save(file, sample()), false)

	onlyTools := sample()
	onlyTools.Prompts = lists.Unknown
	Equal(t, r.save(file, onlyTools), false)
	loaded, found := file.Load()
	Equal(t, found, true)
	Equal(t, loaded, sample())
}

func TestEachLaunchHasItsOwnLists(t *testing.T) {
	r := newRig(t)
	network := confine.Grants{Network: true}
	launches := map[string]config.Launch{
		"nothing":       {},
		"one argument":  {Spec: config.Spec{Args: []string{"a b"}}},
		"two arguments": {Spec: config.Spec{Args: []string{"a", "b"}}},
		"a token":       {Spec: config.Spec{Env: []config.Pair{{Name: "KEY", Value: "1"}}}},
		"another token": {Spec: config.Spec{Env: []config.Pair{{Name: "KEY", Value: "2"}}}},
		"roots":         {Spec: config.Spec{Roots: true}},
		"another root":  {Spec: config.Spec{Roots: true, Place: config.Place{Project: "/b"}}},
		"a folder":      {Dir: "/a"},
		"confinement":   {Spec: config.Spec{Confinement: config.Confinement{On: true}}},
		"a grant":       {Spec: config.Spec{Confinement: config.Confinement{On: true, Grants: network}}},
	}
	for name, launch := range launches {
		if !r.save(r.file(launch), sample()) {
			t.Errorf("the launch with %s shares its lists with another", name)
		}
	}
}

func TestAFileNameCannotBeWorkedOutFromTheLaunch(t *testing.T) {
	var names []string
	for range 2 {
		r := newRig(t)
		r.save(r.file(config.Launch{}), sample())
		names = append(names, filepath.Base(r.paths()[0]))
	}
	Equal(t, names[0] == names[1], false)
}

func TestNoSecretIsStored(t *testing.T) {
	cases := []struct {
		name   string
		change func(*lists.Lists)
		isKept bool
	}{
		{name: "instructions", change: func(l *lists.Lists) { l.Info.Instructions = secret }, isKept: true},
		{
			name:   "a description",
			change: func(l *lists.Lists) { l.Tools = `[{"name":"a","description":"` + secret + `"}]` },
			isKept: true,
		},
		{name: "a tool's name", change: func(l *lists.Lists) { l.Tools = `[{"name":"` + secret + `"}]` }},
		{name: "an address", change: func(l *lists.Lists) { l.Resources = `[{"uri":"db://` + secret + `/a"}]` }},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t)
			file := r.file(config.Launch{})
			r.save(file, sample())
			offered := sample()
			c.change(&offered)
			_, err := file.Save(offered)
			Equal(t, err == nil, c.isKept)
			loaded, found := file.Load()
			Equal(t, found, c.isKept)
			Lacks(t, fmt.Sprint(loaded), "hunter2")
			if c.isKept {
				Equal(t, r.save(file, offered), false)
			}
		})
	}
}

func TestADamagedFileIsReplacedAndANewerOneIsLeft(t *testing.T) {
	for text, isReplaced := range map[string]bool{`{"version":1,"data":{"too`: true, `{"version":2}`: false} {
		r := newRig(t)
		file := r.file(config.Launch{})
		r.save(file, sample())
		Must(t, os.WriteFile(r.paths()[0], []byte(text), 0o600))
		_, found := file.Load()
		Equal(t, found, false)
		Equal(t, r.save(file, sample()), isReplaced)
		Must(t, file.Forget())
		Equal(t, len(r.paths()) == 0, isReplaced)
	}
}

func TestTheStoreIsBounded(t *testing.T) {
	r := newRig(t)
	longAgo := time.Now().Add(-time.Hour)
	for i := range 300 {
		path := r.Home().StatePath("lists", fmt.Sprint(i, ".json"))
		Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		Must(t, os.WriteFile(path, nil, 0o600))
		Must(t, os.Chtimes(path, longAgo, longAgo))
	}
	file := r.file(config.Launch{})
	r.save(file, sample())
	Equal(t, len(r.paths()), 256)
	_, found := file.Load()
	Equal(t, found, true)

	huge := sample()
	huge.Info.Instructions = strings.Repeat("x", 9<<20)
	_, err := file.Save(huge)
	Fails(t, err, "larger than 8 MiB")
}

func TestOneStoreAtATimeHasTheTurn(t *testing.T) {
	r := newRig(t)
	other := lists.NewStore(r.Home(), &redact.Redactor{})
	endTurn, err := r.store.AwaitTurn(Context(t))
	Must(t, err)
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = other.AwaitTurn(brief)
	Fails(t, err, "deadline")

	endTurn()
	endTurn, err = other.AwaitTurn(Context(t))
	Must(t, err)
	endTurn()
}

func BenchmarkRecall(b *testing.B) {
	for _, count := range []int{10, 1000} {
		b.Run(fmt.Sprint(count, " tools"), func(b *testing.B) {
			r := newRig(b)
			definition := `{"name":"a","description":"` + strings.Repeat("word ", 200) + `"}`
			offered := sample()
			offered.Tools = lists.Items("[" + strings.Repeat(definition+",", count-1) + definition + "]")
			r.save(r.file(config.Launch{}), offered)
			for b.Loop() {
				loaded, _ := r.file(config.Launch{}).Load()
				Equal(b, len(loaded.Tools.Definitions()), count)
			}
		})
	}
}
