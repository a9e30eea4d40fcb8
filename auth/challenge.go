package auth

import (
	"net/http"
	"strings"
)

// challenge is the Bearer part of a WWW-Authenticate header.
type challenge struct {
	offered          bool
	resourceMetadata string
	scope            string
	errorCode        string
}

func readChallenge(header http.Header) challenge {
	var c challenge
	inBearer := false
	for _, item := range splitOutsideQuotes(strings.Join(header.Values("WWW-Authenticate"), ",")) {
		name, value, isParam := strings.Cut(item, "=")
		words := strings.Fields(strings.ToLower(name))
		if len(words) == 0 {
			continue
		}
		if len(words) > 1 || !isParam {
			inBearer = words[0] == "bearer"
			c.offered = c.offered || inBearer
		}
		if !inBearer {
			continue
		}
		switch value = strings.TrimSpace(value); words[len(words)-1] {
		case "resource_metadata":
			c.resourceMetadata = value
		case "scope":
			c.scope = value
		case "error":
			c.errorCode = value
		}
	}
	return c
}

// splitOutsideQuotes splits at commas, and removes the quoting.
func splitOutsideQuotes(list string) []string {
	var items []string
	var item []byte
	quoted := false
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted && i+1 < len(list):
			i++
			item = append(item, list[i])
		case c == ',' && !quoted:
			items, item = append(items, string(item)), nil
		default:
			item = append(item, c)
		}
	}
	return append(items, string(item))
}
