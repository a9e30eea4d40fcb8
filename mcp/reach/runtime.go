package reach

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/network"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

const (
	// headBytes is how much of a script is searched for the programs that it starts.
	headBytes = 4096
	// maxLookups bounds the work that an entry and its scripts can cause.
	maxLookups = 64
	elfMagic   = "\x7fELF"
)

// Needs is what a server's program needs in order to start.
type Needs struct {
	// Read holds real paths outside the project.
	Read []string
	// Env holds the variables to add, by which a runtime finds what it would have found through the real HOME.
	Env envvars.Map
}

// Runtime finds a server's program and what that runs on. The server's environment is env.
//
// A repository may have written the command, the PATH and every link and script on the way. So those only ever lead to
// programs. What is opened around a program depends on what is installed there, and is only the folders of code.
func Runtime(launch config.Launch, env envvars.Map, home settings.Home) Needs {
	f := &finder{
		places: locate(home, launch.Place.Project),
		dir:    launch.Dir,
		env:    env,
		seen:   map[string]bool{},
		needs:  Needs{Env: envvars.Map{}},
	}
	f.follow(launch.Command)
	if startsOthers(launch.Command) {
		f.followCommands(strings.Join(launch.Args, " "))
	}
	// The entry's own value for one of these variables could name any file.
	own := home.ShellWithNetwork()
	for _, variable := range network.CertificateNames() {
		for _, path := range filepath.SplitList(own.Get(variable)) {
			f.open(path)
		}
	}
	f.needs.Read = outermost(f.needs.Read)
	return f.needs
}

// finder follows one command to everything that it runs on.
type finder struct {
	places
	dir string
	env envvars.Map
	// seen holds the commands that have been looked up.
	seen  map[string]bool
	needs Needs
}

// follow opens the program that a command names, its installation, and the programs that it starts.
func (f *finder) follow(command string) {
	if command == "" || f.seen[command] || len(f.seen) >= maxLookups {
		return
	}
	f.seen[command] = true
	named := lookUp(command, f.dir, f.env.Get("PATH"))
	program := realPath(named)
	head := readHead(program)
	isScript := strings.HasPrefix(head, "#!")
	if !isScript && !strings.HasPrefix(head, elfMagic) {
		return
	}
	f.open(program)
	// A virtual environment or a version manager is known by where the link is, and not by where it leads.
	f.openInstallation(realPath(filepath.Dir(named)))
	f.openInstallation(filepath.Dir(program))
	f.followCompanions(named, program)
	if isScript {
		f.followScript(head)
	}
}

// lookUp finds a command for a server that starts in dir, or returns "". Unlike proc.LookPath it opens nothing, so a
// pipe in a program's place cannot block it.
func lookUp(command, dir, searchPath string) string {
	folders := filepath.SplitList(searchPath)
	if filepath.Base(command) != command {
		folders = []string{filepath.Dir(command)}
	}
	for _, folder := range folders {
		if folder == "" {
			continue
		}
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		if path, err := exec.LookPath(filepath.Join(folder, filepath.Base(command))); err == nil {
			return path
		}
	}
	return ""
}

func (f *finder) followScript(head string) {
	shebang, body, _ := strings.Cut(strings.TrimPrefix(head, "#!"), "\n")
	words := strings.Fields(shebang)
	if len(words) == 0 {
		return
	}
	f.follow(words[0])
	interpreter := words[0]
	if filepath.Base(interpreter) == "env" {
		interpreter = firstCommand(words[1:])
		f.follow(interpreter)
	}
	if startsOthers(interpreter) {
		f.followCommands(body)
	}
}

// followCommands follows what a piece of shell script seems to start: its first command, and any runtime.
func (f *finder) followCommands(script string) {
	words := shellWords(script)
	f.follow(firstCommand(words))
	for _, word := range words {
		if isRuntime(word) {
			f.follow(word)
		}
	}
}

// followCompanions follows what a well-known program starts or reads, though nothing in its file says so.
func (f *finder) followCompanions(named, program string) {
	name := filepath.Base(named)
	for variable, value := range f.registries(ecosystemOf(name), program).variables(f.env) {
		f.set(variable, value)
	}
	switch {
	case name == "uv" || name == "uvx":
		f.follow(filepath.Join(filepath.Dir(program), "uv"))
		f.follow(f.env.Get("UV_PYTHON"))
		f.follow("python3")
		f.follow("python")
		f.follow(filepath.Join(f.dir, ".venv", "bin", "python"))
		f.openManagedPythons()
	case isPython(name):
		f.openUserPackages()
	case ecosystemOf(name) == npm:
		f.follow("node")
	}
}

// open makes a path readable, unless it is private. The project is readable already, and its links may change.
func (f *finder) open(path string) {
	if !filepath.IsAbs(path) {
		return
	}
	path = realPath(path)
	if path != "" && !textfile.Within(f.project, path) && !f.isPrivate(path) {
		f.needs.Read = append(f.needs.Read, path)
	}
}

// set gives the server a variable that it does not have yet.
func (f *finder) set(variable, value string) {
	if _, isSet := f.env.Lookup(variable); !isSet {
		f.needs.Env.Set(variable, value)
	}
}

// readHead returns the start of a regular file, or "". To open anything else, such as a pipe, could block.
func readHead(path string) string {
	if !textfile.IsFile(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headBytes)) // What was read before an error is still its start.
	return string(head)
}

// shellWords splits a script roughly, which is enough to find the names of programs in it.
func shellWords(script string) []string {
	return strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;&|()", r) })
}

// firstCommand skips options, assignments and "exec". It returns "" if no word is left.
func firstCommand(words []string) string {
	for _, word := range words {
		if word != "exec" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}

// startsOthers is true of a shell, and of env.
func startsOthers(command string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "env"}, filepath.Base(command))
}

func isRuntime(command string) bool {
	name := filepath.Base(command)
	others := []string{"node", "deno", "java", "ruby", "asdf"}
	return isPython(name) || ecosystemOf(name) != noEcosystem || slices.Contains(others, name)
}

func isPython(name string) bool { return strings.TrimRight(name, "0123456789.") == "python" }
