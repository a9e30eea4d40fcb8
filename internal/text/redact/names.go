package redact

import (
	"slices"
	"strings"
)

const nameCharacters = letters + digits + "_-."

// nameKind is what a name says of its value.
type nameKind int

const (
	ordinaryName nameKind = iota
	// suggestiveName has a credential's word, but not as its subject: TOKEN_GITHUB, MAX_TOKENS.
	suggestiveName
	// keyName ends in a "key" that may open something or only identify it: JIRA_KEY.
	keyName
	credentialName
)

func kindOf(name string) nameKind {
	words := wordsOf(name)
	if len(words) == 0 || isAmong(words[0], "no use enable disable require skip allow") {
		return ordinaryName
	}
	last := words[len(words)-1]
	switch {
	case isKeyWord(last):
		return kindOfKey(words)
	case isCredentialWord(last) || isAmong(last, "auth sig signature pin pw salt"):
		return credentialName
	case describesCredential(last):
		return ordinaryName
	case slices.ContainsFunc(words, suggestsCredential):
		return suggestiveName
	}
	return ordinaryName
}

func kindOfKey(words []string) nameKind {
	qualifier := strings.TrimSuffix(strings.Join(words[max(0, len(words)-2):], ""), "key")
	if isAmong(qualifier, "cache foreign idempotency issue object partition primary project public range sort space") {
		return ordinaryName
	}
	for mark := range strings.FieldsSeq("api access secret private") {
		if strings.Contains(strings.Join(words, ""), mark) {
			return credentialName
		}
	}
	return keyName
}

func isKeyWord(word string) bool {
	return strings.HasSuffix(word, "key") && !isAmong(word, "hotkey monkey turkey")
}

// isCredentialWord goes by endings, for names that are written as one word, such as PGPASSWORD.
func isCredentialWord(word string) bool {
	const endings = "password passwd passphrase passcode pass secret token credential credentials authorization cookie"
	for ending := range strings.FieldsSeq(endings) {
		if strings.HasSuffix(word, ending) {
			return !isAmong(word, "bypass compass")
		}
	}
	return isAmong(word, "pwd pat jwt bearer creds mnemonic")
}

func suggestsCredential(word string) bool {
	singular := strings.TrimSuffix(word, "s")
	return isCredentialWord(word) || isCredentialWord(singular) || isKeyWord(singular)
}

// describesCredential is true of the last word of TOKEN_URL or PASSWORD_FILE.
func describesCredential(word string) bool {
	return isAmong(word, `account address alg algorithm arn audience backend bucket cache cmd column command count dir
		directory domain email enabled encoding endpoint env expiry field file filename format header helper host id
		issuer length lifetime limit location manager method mode model name namespace param path policy port prefix
		profile project provider region required scheme scope scopes server service size source storage store strategy
		suffix table timeout ttl type uri url user username var variable vault version`)
}

// wordsOf splits a name in any convention into its words, in lower case and without numbers.
func wordsOf(name string) []string {
	var spaced []byte
	for i := range len(name) {
		c := name[i]
		if i > 0 && isUpper(c) && isLower(name[i-1]) {
			spaced = append(spaced, ' ')
		}
		if !isUpper(c) && !isLower(c) {
			c = ' '
		}
		spaced = append(spaced, c)
	}
	return strings.Fields(strings.ToLower(string(spaced)))
}

// isAmong looks for word in a list that is separated by white space.
func isAmong(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

// NamesLogin reports whether a name speaks of a session, a cookie or authentication. Such a value may open something
// even where it is only an id, so it is not to be shown or kept without need.
func NamesLogin(name string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool {
		isAuth := strings.Contains(word, "auth") && !isAmong(word, "author authors authority")
		return isAuth || strings.Contains(word, "session") || strings.Contains(word, "cookie")
	})
}
