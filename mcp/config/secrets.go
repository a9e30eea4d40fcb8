package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/expand"
	"patchbay/internal/jsontext"
	"patchbay/internal/redact"
)

// secrets lists the values to mask: all of env and headers, and the credentials elsewhere.
func (s Spec) secrets() []Pair {
	all := slices.Concat(s.credentials(), s.Env, s.Headers)
	return slices.DeleteFunc(all, func(p Pair) bool { return p.Value == s.Place.Project || p.Value == s.Place.User })
}

// credentials lists the values that evidently grant access, by their name or their place.
func (s Spec) credentials() []Pair {
	found := []Pair{{"clientSecret", s.OAuth.ClientSecret}, {"privateKey", s.OAuth.PrivateKey}}
	for _, pair := range slices.Concat(s.Env, s.Headers) {
		if namesCredential(pair.Name) {
			found = append(found, Pair{pair.Name, withoutScheme(pair.Value)})
		}
		found = append(found, urlCredentials(pair.Value)...)
	}
	for i, arg := range s.Args {
		if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && i+1 < len(s.Args) && !strings.HasPrefix(s.Args[i+1], "-") {
			found = append(found, namedCredential(arg, s.Args[i+1])...)
		}
		found = append(found, credentialsIn(arg, maxArgumentNesting)...)
		for _, token := range redact.Tokens(arg) {
			found = append(found, Pair{"token", token})
		}
	}
	found = append(found, urlCredentials(s.URL)...)
	return slices.DeleteFunc(found, func(p Pair) bool { return p.Value == "" })
}

// maxArgumentNesting is room for --env=CONFIG={"headers":{"Authorization":"…"}} and more.
const maxArgumentNesting = 6

// credentialsIn looks into an argument that is a URL, a JSON object, an assignment or a header, and into its values.
func credentialsIn(text string, depth int) []Pair {
	found := urlCredentials(text)
	if depth == 0 {
		return found
	}
	var pairs []Pair
	if object := gjson.Parse(text); object.IsObject() {
		for name, value := range jsontext.Members(object) {
			pairs = append(pairs, Pair{name, jsontext.Plain(value)})
		}
	} else if name, value, isHeader := cutHeader(text); isHeader {
		pairs = []Pair{{name, value}}
	} else if name, value, assigns := strings.Cut(text, "="); assigns {
		pairs = []Pair{{name, value}}
	}
	for _, pair := range pairs {
		found = append(found, namedCredential(pair.Name, pair.Value)...)
		found = append(found, credentialsIn(pair.Value, depth-1)...)
	}
	return found
}

// cutHeader needs a space after the colon, or a header's name, since an image's tag and a port follow one too.
func cutHeader(text string) (name, value string, isHeader bool) {
	name, value, _ = strings.Cut(text, ":")
	lower := strings.ToLower(name)
	known := strings.HasPrefix(lower, "x-") || slices.Contains([]string{"authorization", "api-key", "apikey", "cookie"}, lower)
	return name, strings.TrimSpace(value), !strings.Contains(name, "=") && (known || strings.HasPrefix(value, " "))
}

func namedCredential(name, value string) []Pair {
	if !namesCredential(name) || strings.Contains(name, "/") {
		return nil
	}
	return []Pair{{strings.TrimLeft(name, "-"), withoutScheme(value)}}
}

// LiteralCredentials names the credentials that are written out in place of a ${VAR}.
func (s Spec) LiteralCredentials() []string {
	var names []string
	for _, credential := range s.credentials() {
		if value := expand.Defaults(credential.Value); !harmless(credential.Name, value) {
			names = append(names, credential.Name)
		}
	}
	for _, f := range s.detach() {
		if names == nil && redact.Evident(*f.value) {
			return []string{f.label}
		}
	}
	return names
}

// harmless is true of a setting that only has a credential's name, such as USE_AUTH=true or SORT_KEY=name.
func harmless(name, value string) bool {
	name = strings.ToLower(name)
	plainKey := strings.HasSuffix(name, "key") && len(value) < 12 && !strings.Contains(name, "api") && !strings.Contains(name, "access") && !strings.Contains(name, "secret")
	return plainKey || strings.HasPrefix(name, "no-") || slices.Contains([]string{"", "true", "false", "0", "1", "yes", "no", "none"}, strings.ToLower(value)) ||
		strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
}

// MaskLiterals adds the secrets that are written out in the definition. It expands nothing.
func (s Spec) MaskLiterals(secrets *redact.Redactor) {
	for _, secret := range s.secrets() {
		if !strings.Contains(secret.Value, "${") {
			secrets.Add(secret.Name, secret.Value)
		}
	}
}

// Masked is the spec with its literal env values, header values and credentials hidden.
// References stay, since they are what the person needs to see.
func (s Spec) Masked() Spec {
	var secrets redact.Redactor
	for _, credential := range s.credentials() {
		if !strings.Contains(credential.Value, "${") {
			secrets.Add(credential.Name, credential.Value)
		}
	}
	for _, f := range s.detach() {
		group, name, _ := strings.Cut(f.label, ".")
		whole := group == "env" || group == "headers" || name == "clientSecret" || name == "privateKey"
		if whole && *f.value != "" && !strings.Contains(*f.value, "${") {
			*f.value = redact.Mask(name)
		} else {
			*f.value = secrets.String(*f.value)
		}
	}
	return s
}

func withoutScheme(value string) string {
	if scheme, token, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		return token
	}
	return value
}

func namesCredential(name string) bool {
	return slices.ContainsFunc([]string{
		"key", "token", "secret", "password", "passwd", "pass", "credential", "credentials", "auth", "authorization", "cookie", "_pwd", "_pat",
	}, func(word string) bool { return strings.HasSuffix(strings.ToLower(name), word) })
}

func urlCredentials(text string) []Pair {
	if !strings.Contains(text, "://") {
		return nil
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil
	}
	password, _ := u.User.Password()
	found := []Pair{{"password", password}}
	for name, values := range u.Query() {
		if namesCredential(name) {
			found = append(found, Pair{name, values[0]})
		}
	}
	return found
}
