package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"patchbay/internal/sys/envvars"
)

// maxShebangBytes is how much of a script Linux reads to find its interpreter.
const maxShebangBytes = 256

// Command prepares a program as the child would find it, which is on the child's own PATH and from its own directory.
func Command(name string, args []string, dir string, env envvars.Map) (*exec.Cmd, error) {
	path, err := LookPath(name, dir, env.Get("PATH"))
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{
		Path: path,
		Args: append([]string{name}, args...),
		Dir:  dir,
		Env:  env.Environ(),
	}, nil
}

// LookPath finds the program called name for a child that starts in dir.
func LookPath(name, dir, searchPath string) (string, error) {
	isPath := filepath.Base(name) != name
	if isPath {
		path, err := exec.LookPath(resolveFrom(dir, name))
		if err != nil {
			return "", fmt.Errorf("command %q is not an executable file; %s", name, adviceFor(name))
		}
		return path, checkLineEndings(path)
	}
	for _, folder := range filepath.SplitList(searchPath) {
		// A stray separator, which many a PATH ends in, must not stand for the working folder.
		if folder == "" {
			continue
		}
		candidate := filepath.Join(resolveFrom(dir, folder), name)
		if path, err := exec.LookPath(candidate); err == nil {
			return path, checkLineEndings(path)
		}
	}
	return "", fmt.Errorf("command %q was not found on PATH; %s", name, adviceFor(name))
}

func resolveFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// adviceFor returns the next step for a command that cannot be found.
func adviceFor(name string) string {
	if strings.Contains(name, " ") {
		return `give the program alone, and each argument as a string of its own (in .mcp.json, under "args")`
	}
	return "install it, or give its full path"
}

// checkLineEndings explains a script that was saved on Windows, which the kernel would report as a missing file.
func checkLineEndings(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	line := firstLine(path)
	if strings.HasPrefix(line, "#!") && strings.HasSuffix(line, "\r") {
		return fmt.Errorf("the script %s has Windows line endings; save it with LF", path)
	}
	return nil
}

// firstLine returns "" for a file that cannot be read, since a program may be executable and yet not readable.
func firstLine(path string) string {
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, maxShebangBytes)
	length, _ := file.Read(start)
	line, _, _ := strings.Cut(string(start[:length]), "\n")
	return line
}
