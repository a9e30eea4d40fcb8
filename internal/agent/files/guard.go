package files

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/agent/tools"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// Guard is what limits the file tools. Its paths are absolute, and each stands for the file itself, under any name.
type Guard struct {
	Rules []Rule
	// Hidden holds the folders that are never read or written, and Frozen is one that is never written.
	// The same goes for whatever the links in them lead to.
	Hidden []string
	Frozen string
	// Scratch holds the folders in Hidden that other programs fill, whose links say nothing of the person's files.
	Scratch []string
	// Configs decide what runs, and Secrets hold credentials. A person is asked before a config is written,
	// and before a file of secrets is read or written.
	Configs, Secrets []string
	// Home is the person's home folder. In a root that contains it, every read is protected.
	Home string
	// Sandboxed means that the files are the agent's own, so none is protected.
	Sandboxed bool
}

// checker applies a Guard to one root, for the length of one call.
type checker struct {
	Guard
	root            string
	hidden, secrets *fileSet
	// scanned holds the folders whose dotenv files are already in secrets.
	scanned map[string]bool
}

func newChecker(guard Guard, root, mount string) checker {
	c := checker{Guard: guard, root: root, hidden: newFileSet(), secrets: newFileSet(), scanned: map[string]bool{}}
	c.Rules = make([]Rule, len(guard.Rules))
	for i, rule := range guard.Rules {
		c.Rules[i] = rule.forRoot(root, mount, guard.Home)
	}
	if !guard.Sandboxed {
		for _, folder := range guard.Hidden {
			c.hidden.addTree(folder, root, guard.Scratch...)
		}
		c.secrets = newFileSet(guard.Secrets...)
		c.secrets.add(filepath.Join(root, ".env"))
	}
	return c
}

// onHost is false in memory and in a sandbox, where only the rules apply.
func (c checker) onHost(at place) bool { return !at.inMemory() && !c.Sandboxed }

// applyRules rules on the name that was asked for, and on the one that the file really has. The stricter wins.
func (c checker) applyRules(at place, operation Operation) tools.Effect {
	var effect tools.Effect
	for _, name := range at.spellings {
		switch c.modeFor(name, operation) {
		case Deny:
			effect.Denied = fmt.Sprintf("a permission denies the %s of %s", operation, name)
		case Interrupt:
			effect.Interrupt = fmt.Sprintf("a permission asks about the %s of %s", operation, name)
		}
	}
	return effect
}

// check rules on one operation: first by the folder's rules, then by the protections that are always on.
func (c checker) check(at place, operation Operation) tools.Effect {
	effect := c.applyRules(at, operation)
	if !c.onHost(at) {
		return effect
	}
	switch {
	case c.isHidden(at):
		effect.Denied = at.shown() + " belongs to patchbay's own home, which is out of reach"
	case operation == Write && c.isFrozen(at):
		effect.Denied = "the agent's own folder cannot be changed"
	case c.holdsSecrets(at):
		effect.Protected = at.shown() + " may hold secrets"
	case operation == Write && c.isConfig(at):
		effect.Protected = at.shown() + " decides what runs"
	case operation == Read && c.containsHome():
		effect.Protected = "the project contains your home"
	}
	return effect
}

// checkAll is check for a call that does several things.
func (c checker) checkAll(at place, operations []Operation) tools.Effect {
	var effect tools.Effect
	for _, operation := range operations {
		more := c.check(at, operation)
		effect.Denied = cmp.Or(effect.Denied, more.Denied)
		effect.Interrupt = cmp.Or(effect.Interrupt, more.Interrupt)
		effect.Protected = cmp.Or(more.Protected, effect.Protected)
	}
	return effect
}

func (c checker) containsHome() bool {
	if c.Home == "" {
		return false
	}
	home := textfile.Resolve(c.Home)
	return textfile.Within(strings.ToLower(c.root), strings.ToLower(home))
}

func (c checker) isHidden(at place) bool { return c.onHost(at) && c.hidden.contains(at.diskPath) }

func (c checker) isFrozen(at place) bool {
	frozen := newFileSet()
	frozen.addTree(c.Frozen, c.root)
	return frozen.contains(at.diskPath)
}

// holdsSecrets reports whether a file is a dotenv file or one of Secrets, under any name.
func (c checker) holdsSecrets(at place) bool {
	if !c.onHost(at) {
		return false
	}
	if slices.ContainsFunc(at.spellings, isDotenv) {
		return true
	}
	if !c.scanned[filepath.Dir(at.diskPath)] {
		for _, dir := range c.foldersAbove(at) {
			c.scanForDotenv(dir)
		}
	}
	return c.secrets.contains(at.diskPath)
}

// scanForDotenv finds the files that are dotenv files under another name, such as the target of a link called .env.
func (c checker) scanForDotenv(dir string) {
	if c.scanned[dir] {
		return
	}
	c.scanned[dir] = true
	children, _ := os.ReadDir(dir) // The call may be about to create the folder.
	for _, child := range children {
		if !child.IsDir() && isDotenv(child.Name()) {
			c.secrets.add(filepath.Join(dir, child.Name()))
		}
	}
}

// isConfig reports whether a file decides what runs, by its name or because a config links to it.
func (c checker) isConfig(at place) bool {
	if slices.ContainsFunc(at.spellings, config.DecidesWhatRuns) {
		return true
	}
	configs := newFileSet(c.Configs...)
	configs.add(filepath.Join(c.root, ".git"))
	dirs := c.foldersAbove(at)
	if c.Home != "" {
		dirs = append(dirs, c.Home)
	}
	for _, dir := range dirs {
		for _, name := range config.RunFiles() {
			path := filepath.Join(dir, filepath.FromSlash(name))
			configs.addTree(path, c.root, c.Scratch...)
		}
	}
	return configs.contains(at.diskPath)
}

// foldersAbove lists the folders from the one that holds a file up to the root.
func (c checker) foldersAbove(at place) []string {
	var dirs []string
	dir := at.diskPath
	for len(dir) > len(c.root) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
