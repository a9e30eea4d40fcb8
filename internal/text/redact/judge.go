package redact

import (
	"cmp"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// maxNesting is room for --env=CONFIG={"headers":{"Authorization":"…"}} and more.
	maxNesting = 8
	// minKeyLength tells a key that opens something from one that names a project or a column.
	minKeyLength = 12
	// unnamed is what a credential is called that has no name of its own.
	unnamed = "token"
)

// Credential is a secret that was found in a setting.
type Credential struct {
	Name, Value string
	// Guessed means that it only looks random, or has a name that only suggests a secret.
	// That is reason to mask a value, but not to refuse it.
	Guessed bool
}

// Credentials judges a setting by its name, which may be empty, and its shape. Under a credential's name, all but
// a switch or a path is secret. Under any name, so are a URL's password, a well-known token and what looks random.
// A value that is made of settings, as JSON, a URL, a header or a connection string is, has each of them judged.
func Credentials(name, value string) []Credential {
	var j judge
	j.setting(name, value, maxNesting)
	return j.found
}

// Hide is value with the credentials that were found in it masked, however short they are.
func Hide(value string, credentials []Credential) string {
	if len(credentials) == 0 {
		// Most values have none, and a Redactor takes 8 kB.
		return value
	}
	var secrets Redactor
	for _, credential := range credentials {
		if credential.Value == strings.TrimSpace(value) {
			return Mask(credential.Name)
		}
		secrets.AddSecret(credential.Name, credential.Value)
	}
	return secrets.String(value)
}

// judge gathers the credentials of one setting.
type judge struct{ found []Credential }

// keep takes the first name that a value is found under.
func (j *judge) keep(c Credential) {
	if c.Value == "" {
		return
	}
	for i, known := range j.found {
		if known.Value == c.Value {
			j.found[i].Guessed = known.Guessed && c.Guessed
			return
		}
	}
	c.Name = cmp.Or(c.Name, unnamed)
	j.found = append(j.found, c)
}

func (j *judge) setting(name, value string, depth int) {
	name = strings.TrimLeft(name, "-")
	value = strings.TrimSpace(value)
	if value == "" || depth == 0 {
		return
	}
	if isPath(value) {
		// Keys and tokens are often given as files. A password may only look like one.
		if kindOf(name) == credentialName && strings.Contains(strings.ToLower(name), "pass") {
			j.keep(Credential{Name: name, Value: value, Guessed: true})
		}
		return
	}
	if scheme, rest, _ := strings.Cut(value, " "); isScheme(scheme) && rest != "" {
		j.authorization(name, scheme, strings.TrimSpace(rest))
	} else {
		j.byName(name, value)
	}
	if strings.IndexByte("{[", value[0]) >= 0 && gjson.Valid(value) {
		j.members(name, gjson.Parse(value), depth-1)
		return
	}
	for _, token := range Tokens(value) {
		j.keep(Credential{Name: name, Value: token})
	}
	if strings.HasPrefix(value, "-----BEGIN ") {
		if strings.Contains(value, "PRIVATE KEY") {
			j.keep(Credential{Name: name, Value: value})
		}
		return
	}
	if looksGenerated(value) && !strings.HasPrefix(value, "-") {
		j.keep(Credential{Name: name, Value: value, Guessed: true})
	}
	j.parts(name, value, depth-1)
}

func (j *judge) byName(name, value string) {
	if isSwitch(name, value) {
		return
	}
	switch kindOf(name) {
	case credentialName:
		j.keep(Credential{Name: name, Value: value})
	case keyName:
		j.keep(Credential{Name: name, Value: value, Guessed: len(value) < minKeyLength})
	case suggestiveName:
		if !isNumber(value) && !strings.Contains(value, "://") {
			j.keep(Credential{Name: name, Value: value, Guessed: true})
		}
	case ordinaryName:
	}
}

// authorization judges what follows a scheme such as Bearer.
func (j *judge) authorization(name, scheme, value string) {
	isBearer := strings.EqualFold(scheme, "bearer") && !strings.Contains(value, " ")
	if isBearer || kindOf(name) != ordinaryName {
		j.keep(Credential{Name: name, Value: value})
	}
	login, err := base64.StdEncoding.DecodeString(value)
	if _, password, isLogin := strings.Cut(string(login), ":"); err == nil && isLogin && utf8.Valid(login) {
		j.keep(Credential{Name: name, Value: value})
		j.keep(Credential{Name: name, Value: password})
	}
}

// members judges each value in a JSON object or array under the nearest name.
func (j *judge) members(name string, container gjson.Result, depth int) {
	container.ForEach(func(key, member gjson.Result) bool {
		memberName := cmp.Or(key.Str, name)
		if member.Type != gjson.JSON {
			j.setting(memberName, member.String(), depth)
		} else if depth > 0 {
			j.members(memberName, member, depth-1)
		}
		return true
	})
}

// parts judges a text as a header, or else as a row of assignments, options, addresses and words.
func (j *judge) parts(name, text string, depth int) {
	if header, value, isHeader := cutHeader(text); isHeader {
		j.setting(header, value, depth)
		if !strings.Contains(value, "\n") {
			return
		}
	}
	// The value of one assignment may hold the separators of several.
	if key, value, assigns := cutAssignment(text); assigns && (kindOf(key) != ordinaryName || gjson.Valid(value)) {
		j.setting(key, unquote(value), depth)
	}
	previous := ""
	for _, part := range splitParts(text) {
		if key, value, assigns := cutAssignment(part); assigns {
			j.setting(key, unquote(value), depth)
		} else if isScheme(previous) {
			j.authorization("", previous, part)
			j.word(name, part, depth)
		} else if TakesValue(previous, part) {
			j.setting(previous, unquote(part), depth)
		} else if plain := unquote(part); plain != part {
			j.setting(name, plain, depth)
		} else if !isPath(part) {
			j.word(name, part, depth)
		}
		previous = part
	}
}

func (j *judge) word(name, word string, depth int) {
	if _, address, isURL := strings.Cut(word, "://"); isURL {
		j.address(name, address, depth)
		return
	}
	// Database drivers, proxies and scp take a login with no scheme before it. An image has a digest there.
	login, host, hasHost := strings.Cut(word, "@")
	if hasHost && strings.Contains(login, ":") && !strings.Contains(login, "/") && !isDigest(host) {
		j.address(name, word, depth)
		return
	}
	j.randomRuns(name, word)
}

// address judges what follows a URL's scheme. url.Parse would refuse a password that was not encoded.
func (j *judge) address(name, address string, depth int) {
	login, rest := cutLogin(address)
	user, password, _ := strings.Cut(login, ":")
	j.keep(Credential{Name: "password", Value: password})
	j.randomRuns(name, user)
	fields := strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("?#&;", r) })
	for i, field := range fields {
		if i == 0 {
			_, path, _ := strings.Cut(field, "/")
			for segment := range strings.SplitSeq(path, "/") {
				j.randomRuns(name, segment)
			}
		} else if key, value, assigns := strings.Cut(field, "="); assigns {
			j.parameter(key, value, depth)
		} else {
			j.randomRuns(name, field)
		}
	}
}

// parameter judges a value of a query as it reads once it is decoded.
func (j *judge) parameter(name, value string, depth int) {
	decoded, _ := decode(value)
	j.setting(name, decoded, depth)
}

func (j *judge) randomRuns(name, word string) {
	if at := strings.LastIndexByte(word, '@'); at >= 0 && isDigest(word[at+1:]) {
		word = word[:at]
	}
	for _, run := range runsOf(word, tokenCharacters) {
		if !isHost(run) && !isPath(run) && looksRandom(run) {
			j.keep(Credential{Name: name, Value: run, Guessed: true})
		}
	}
}
