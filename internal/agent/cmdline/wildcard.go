package cmdline

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"patchbay/internal/text/textfile"
)

// This file says what the * of a pattern may stand for. Only a program knows which of its arguments are paths, so
// each is taken for one. A wrong guess costs the person a question.

// Project is the folder in which a line starts.
type Project struct {
	Dir string
	// IsOrdinary reports whether a path, absolute or from Dir, lies in the project and is in no way protected.
	IsOrdinary func(path string) bool
}

// workplace is where a command of a line runs.
type workplace struct {
	project *Project
	// folders holds each folder that the shell may be in, since a cd may fail or be skipped. It is nil if that is
	// not known.
	folders []string
}

// after returns the workplace of the next command. It follows only the first cd of a line.
func (w workplace) after(words command) workplace {
	if words[0] != "cd" {
		return w
	}
	namesFolder := len(words) == 2 && !strings.HasPrefix(words[1], "-") && !goesUp(words[1])
	if namesFolder && len(w.folders) == 1 {
		return workplace{project: w.project, folders: []string{".", words[1]}}
	}
	return workplace{project: w.project}
}

// wordsToSpell counts the words of a command up to the last one that a * may not stand for.
func (w workplace) wordsToSpell(words command) int {
	if w.mayCompareFolders(words) {
		return len(words)
	}
	risky := riskyOptions(words[0])
	for count := len(words); count > 1; count-- {
		last := words[count-1]
		if slices.Contains(risky, optionName(last)) || slices.ContainsFunc(pathsIn(last), w.isOffLimits) {
			return count
		}
	}
	return 1
}

func (w workplace) isOffLimits(path string) bool {
	if w.project == nil {
		return false
	}
	if w.folders == nil || goesUp(path) {
		return true
	}
	return slices.ContainsFunc(w.folders, func(folder string) bool { return !w.project.IsOrdinary(from(folder, path)) })
}

// mayCompareFolders finds a git diff of two folders. Outside a repository, that prints every file in them.
func (w workplace) mayCompareFolders(words command) bool {
	if w.project == nil || words[0] != "git" || !slices.Contains(words, "diff") {
		return false
	}
	count := 0
	for _, word := range words[1:] {
		isFolderIn := func(folder string) bool { return textfile.IsFolder(from(w.project.Dir, from(folder, word))) }
		if slices.ContainsFunc(w.folders, isFolderIn) {
			count++
		}
	}
	return count > 1
}

// goesUp reports whether a path has a "..". After a link, that leads elsewhere than the path's text says.
func goesUp(path string) bool { return slices.Contains(strings.Split(path, "/"), "..") }

func from(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// pathsIn returns the parts of an argument that a program may take for a path: all of it, and the PATH in
// --file=PATH, HEAD:PATH, @PATH, a,PATH, -fPATH and -xfPATH.
func pathsIn(argument string) []string {
	// The slashes before a web address's host start no path.
	withoutSchemes := strings.NewReplacer("http://", "", "https://", "").Replace(argument)
	paths := strings.FieldsFunc(withoutSchemes, func(r rune) bool { return strings.ContainsRune("=:@,", r) })
	paths = append(paths, argument)
	if letters, isOption := strings.CutPrefix(argument, "-"); isOption && letters != "" {
		paths = append(paths, letters[1:], strings.TrimLeftFunc(letters, unicode.IsLetter))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// riskyOptions lists the options with which a known prefix would run another program, rewrite the sources, or use a
// file of the caller's choice.
func riskyOptions(program string) []string {
	switch program {
	case "git":
		return []string{"output", "ext-diff", "no-index"}
	case "go":
		return []string{
			"exec", "toolexec", "vettool", "compiler", "ldflags", "gcflags", "asmflags", "gccgoflags",
			"C", "overlay", "modfile", "pkgdir", "o", "outputdir", "trace", "testlogfile", "gocoverdir", "fuzzcachedir",
			"coverprofile", "cpuprofile", "memprofile", "blockprofile", "mutexprofile",
			"debug-trace", "debug-actiongraph", "debug-runtime-trace", "fix",
		}
	case "cargo":
		return []string{"config", "manifest-path", "target-dir", "artifact-dir", "lockfile-path", "logfile", "Z"}
	default:
		return nil
	}
}

// optionName returns "exec" for -exec, --exec and -exec=sh, and "" for an argument that is no option.
func optionName(argument string) string {
	if !strings.HasPrefix(argument, "-") {
		return ""
	}
	// Cargo takes the value of -Z in the same word.
	if strings.HasPrefix(argument, "-Z") {
		return "Z"
	}
	name, _, _ := strings.Cut(strings.TrimLeft(argument, "-"), "=")
	// Go takes the options of a test binary with this prefix too.
	return strings.TrimPrefix(name, "test.")
}
