// Package browser opens web links in the person's browser, and files in the system's viewer.
package browser

import (
	"errors"
	"net/url"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/proc"
	"patchbay/internal/text/shellwords"
)

// placeholder marks where the link goes in a command of $BROWSER.
const placeholder = "%s"

// Open opens an http or https link, and does not wait for the browser. $BROWSER is a list of commands, of which the
// first that starts is used. Without it, the system's own opener is used.
func Open(shell envvars.Map, link string) error {
	if !isWebLink(link) {
		return errors.New("only http and https links are opened")
	}
	openers := filepath.SplitList(shell.Get("BROWSER"))
	if len(openers) == 0 {
		openers = []string{systemOpener()}
	}
	var failures []error
	for _, opener := range openers {
		err := start(commandLine(opener, link), shell)
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// OpenFile shows a file in the program that the system has for its type, and does not wait for that. The system may
// run a file whose extension is a program's, so the caller must have chosen the extension.
func OpenFile(shell envvars.Map, path string) error {
	// An absolute path cannot be taken for an option or an address.
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	return start(commandLine(systemOpener(), absolute), shell)
}

func isWebLink(link string) bool {
	parsed, err := url.Parse(link)
	if err != nil || parsed.Host == "" {
		return false
	}
	return parsed.Scheme == "http" || parsed.Scheme == "https"
}

func systemOpener() string {
	switch runtime.GOOS {
	case "darwin":
		return "open"
	case "windows":
		return "rundll32 url.dll,FileProtocolHandler"
	default:
		return "xdg-open"
	}
}

// commandLine puts the link in place of the placeholder in one of the opener's arguments, or else after them all.
func commandLine(opener, link string) []string {
	words := shellwords.Command(opener)
	index := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, placeholder) })
	// The first word is the program, which a link must never become a part of.
	if index < 1 {
		return append(words, link)
	}
	words[index] = strings.Replace(words[index], placeholder, link, 1)
	return words
}

func start(words []string, shell envvars.Map) error {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env = shell.Environ()
	proc.WrapBatchFile(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	// The wait only keeps the browser from becoming a zombie when it ends.
	go func() { _ = cmd.Wait() }()
	return nil
}
