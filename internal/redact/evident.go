package redact

import "regexp"

// Evident reports whether text holds what is plainly a credential, by its well-known shape.
func Evident(text string) bool {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY|` +
		`\b(sk-[A-Za-z0-9_-]{20,}|[sr]k_live_\w{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abeprs]-[\w-]{10,}|` +
		`AKIA[0-9A-Z]{16}|AIza[\w-]{30,}|lsv2_\w{20,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.)|` +
		`://[^/\s:@]+:[^/\s@$]{6,}@|(?i:bearer) [\w.~+/-]{20,}`).MatchString(text)
}
