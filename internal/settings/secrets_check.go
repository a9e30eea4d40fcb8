package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"patchbay/internal/sys/network"
	"patchbay/internal/text/expand"
)

const (
	// MaxSecretBytes is room for any key or chain of certificates, and is half of what Linux allows a variable.
	MaxSecretBytes = 64 << 10
	maxSecretName  = 128
	maxSecrets     = 500
)

// CheckSecretName says why a secret cannot have a name, or returns nil. The error does not quote a malformed name,
// which may be the value itself.
func CheckSecretName(name string) error {
	if !expand.IsName(name) || len(name) > maxSecretName {
		const format = "a secret's name has up to %d letters, digits and underscores, and does not start with a digit"
		return fmt.Errorf(format, maxSecretName)
	}
	builtIn := []string{"workspaceFolder", "workspaceFolderBasename", "pathSeparator", "userHome", "CLAUDE_PROJECT_DIR"}
	if slices.Contains(builtIn, name) {
		return fmt.Errorf("patchbay defines ${%s} itself. Choose another name", name)
	}
	return nil
}

// CheckSecret says why a value cannot be stored, or returns nil. The error never quotes the value.
func CheckSecret(value string) error {
	isControl := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }
	switch {
	case strings.TrimSpace(value) == "":
		return errors.New("the value is empty")
	case len(value) > MaxSecretBytes:
		return fmt.Errorf("the value is larger than the limit of %d KiB", MaxSecretBytes>>10)
	case !utf8.ValidString(value) || strings.ContainsFunc(value, isControl):
		return errors.New("the value is not plain text. Enter it again, or encode it, as base64 does")
	}
	return nil
}

// TrimSecret drops what a file, a pipe or a paste adds to a value: a byte-order mark, Windows line breaks, and the
// line breaks around it. A value of several lines keeps its last one, without which OpenSSH refuses a key.
func TrimSecret(text string) string {
	text = strings.TrimPrefix(text, "\ufeff")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	value := strings.Trim(text, "\n")
	if strings.Contains(value, "\n") && strings.HasSuffix(text, "\n") {
		return value + "\n"
	}
	return value
}

// isReadBeforeKeyring is true of patchbay's own settings. Every run reads them, so a sealed one would be ignored.
func isReadBeforeKeyring(name string) bool {
	names := []string{DeniedVariable, EnabledVariable, toolTimeoutVariable}
	names = slices.Concat(names, network.ProxyNames(), network.CertificateNames())
	return slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
}
