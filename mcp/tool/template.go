package tool

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/yosida95/uritemplate/v3"
)

// templateParams returns nil for a template that does not parse.
func templateParams(pattern string) []Param {
	template, err := uritemplate.New(pattern)
	if err != nil {
		return nil
	}
	var params []Param
	for _, name := range template.Varnames() {
		params = append(params, Param{Name: name, Types: []string{"string"}})
	}
	return params
}

// FitsTemplate reports whether some values would expand a URI template to uri.
func FitsTemplate(pattern, uri string) bool {
	template, err := uritemplate.New(pattern)
	return err == nil && template.Match(uri) != nil
}

// FillTemplate expands an RFC 6570 URI template, escaping the values as it asks.
func FillTemplate(pattern string, values map[string]string) (string, error) {
	template, err := uritemplate.New(withPrefixesInBytes(pattern, values))
	if err != nil {
		return "", err
	}
	variables := uritemplate.Values{}
	for name, value := range values {
		variables.Set(name, uritemplate.String(bytesAsRunes(value)))
	}
	return template.Expand(variables)
}

// withPrefixesInBytes rewrites the length in each {name:3}. RFC 6570 counts characters, and the library counts bytes.
func withPrefixesInBytes(pattern string, values map[string]string) string {
	prefix := regexp.MustCompile(`([\w.%]+):(\d{1,4})\b`)
	rewrite := func(variable string) string {
		name, digits, _ := strings.Cut(variable, ":")
		length, _ := strconv.Atoi(digits)
		value := []rune(values[name])
		kept := string(value[:min(length, len(value))])
		return fmt.Sprint(name, ":", max(length, len(bytesAsRunes(kept))))
	}
	return regexp.MustCompile(`\{[^}]*\}`).ReplaceAllStringFunc(pattern, func(expression string) string {
		return prefix.ReplaceAllStringFunc(expression, rewrite)
	})
}

// bytesAsRunes gives each byte of a text a character of its own. The library escapes a character's code point, where
// RFC 6570 asks for its UTF-8 bytes, so it would write "é" as %E9 and not as %C3%A9.
func bytesAsRunes(text string) string {
	runes := make([]rune, len(text))
	for i := range len(text) {
		runes[i] = rune(text[i])
	}
	return string(runes)
}
