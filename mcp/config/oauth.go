package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// OAuth is a server's "oauth" object.
type OAuth struct {
	ClientID          string
	ClientSecret      string
	ClientMetadataURL string
	CallbackPort      string
	// Scopes are separated by spaces.
	Scopes string
	Grant  string
	// PrivateKey is in PEM form.
	PrivateKey       string
	PrivateKeyFile   string
	SigningAlgorithm string
	// RedirectURI is where the browser is sent after a login.
	RedirectURI string
	// Issuer is the name that the authorization server must publish.
	Issuer string
	// Resource is what tokens are asked for, or NoResource.
	Resource string
	// Isolated means that a repository chose the Routing, or that the server is ad hoc.
	// Such a login is stored apart from all others. No file can set it.
	Isolated bool
}

// These are the keys that decide where a credential goes.
const (
	KeyRedirectURI = "redirectUri"
	KeyIssuer      = "issuer"
	KeyResource    = "resource"
)

// NoResource is the value of OAuth.Resource that leaves the resource out of every request.
const NoResource = "false"

// GrantClientCredentials is the value of OAuth.Grant that logs in with no person.
const GrantClientCredentials = "client_credentials"

// oauthField is a field of OAuth, with the two keys that it may have in a file.
type oauthField struct {
	key, snakeKey string
	value         *string
	// takesList means that the file may give a list of words in place of a string.
	takesList bool
}

func (o *OAuth) fields() []oauthField {
	return []oauthField{
		{key: "clientId", snakeKey: "client_id", value: &o.ClientID},
		{key: "clientSecret", snakeKey: "client_secret", value: &o.ClientSecret},
		{key: "clientMetadataUrl", snakeKey: "client_metadata_url", value: &o.ClientMetadataURL},
		{key: "callbackPort", snakeKey: "callback_port", value: &o.CallbackPort},
		{key: "scopes", snakeKey: "scope", value: &o.Scopes, takesList: true},
		{key: "grant", snakeKey: "grant_type", value: &o.Grant},
		{key: "privateKey", snakeKey: "private_key", value: &o.PrivateKey},
		{key: "privateKeyFile", snakeKey: "private_key_file", value: &o.PrivateKeyFile},
		{key: "signingAlgorithm", snakeKey: "signing_algorithm", value: &o.SigningAlgorithm},
		{key: KeyRedirectURI, snakeKey: "redirect_uri", value: &o.RedirectURI},
		{key: KeyIssuer, snakeKey: KeyIssuer, value: &o.Issuer},
		{key: KeyResource, snakeKey: KeyResource, value: &o.Resource},
	}
}

// Pairs lists the fields that are set.
func (o OAuth) Pairs() []Pair {
	var pairs []Pair
	for _, field := range o.fields() {
		if *field.value != "" {
			pairs = append(pairs, Pair{Name: field.key, Value: *field.value})
		}
	}
	return pairs
}

// Routing returns the keys that decide where a credential goes, as one text for comparing. It is "" if none is set.
func (o OAuth) Routing() string {
	if o.RedirectURI == "" && o.Issuer == "" && o.Resource == "" {
		return ""
	}
	return jsontext.List([]string{o.RedirectURI, o.Issuer, o.Resource})
}

func readOAuth(r *fieldReader) OAuth {
	var oauth OAuth
	if r.take("oauth").IsBool() {
		return oauth
	}
	given := maps.Collect(r.object("oauth"))
	for _, field := range oauth.fields() {
		value := given[field.key]
		if !value.Exists() {
			value = given[field.snakeKey]
		}
		switch {
		case field.takesList && value.IsArray():
			*field.value = strings.Join(jsontext.Strings(value), " ")
		case value.Type == gjson.JSON:
			r.refuse("oauth", `sets %q in "oauth" to a list or an object. Write it as a string.`, field.key)
		case value.Type != gjson.Null:
			*field.value = jsontext.Plain(value)
		}
	}
	if oauth.Resource == "true" {
		oauth.Resource = ""
	}
	noteUnknownOAuthKeys(r, given)
	if !slices.Contains([]string{"", "authorization_code", GrantClientCredentials}, oauth.Grant) {
		r.refuse("oauth", `has the unknown grant %q. `+
			`Write "client_credentials", or leave it out to log in as a person.`, oauth.Grant)
	}
	return oauth
}

// noteUnknownOAuthKeys hands the reader the members of "oauth" as "oauth.KEY", so that it reports those that have no
// effect as it does for the entry's own fields.
func noteUnknownOAuthKeys(r *fieldReader, given map[string]gjson.Result) {
	const prefix = "oauth."
	unknown := maps.Clone(given)
	var known OAuth
	for _, field := range known.fields() {
		delete(unknown, field.key)
		delete(unknown, field.snakeKey)
	}
	if len(unknown) == 0 {
		return
	}
	for _, field := range known.fields() {
		// A field of the entry that is spelt with the dot has no effect either, and must stay unread.
		if _, written := r.fields[prefix+field.key]; !written {
			r.take(prefix + field.key)
		}
	}
	for key := range unknown {
		// The value is left out, so that a key such as "skipServerCheck" is not taken for a filter of tools.
		r.fields[prefix+key] = gjson.Result{}
	}
}

// OAuthValue returns the JSON that gives a key of "oauth" a value.
func OAuthValue(key, value string) string {
	if key == KeyResource && value == NoResource {
		return NoResource
	}
	return jsontext.Quote(value)
}

// SetOAuth sets one key in a server's "oauth" object, and makes the object if there is none.
func (t Text) SetOAuth(name, key, value string) (Text, error) {
	doc, server, err := t.parseServer(name)
	if err != nil {
		return t, err
	}
	raw := OAuthValue(key, value)
	oauth := lastMember(server, "oauth")
	if oauth == nil || oauth.Value.Value.Kind() != kindObject {
		return t.SetField(name, "oauth", "{"+jsontext.Quote(key)+":"+raw+"}")
	}
	if member := lastMember(&oauth.Value, key); member != nil {
		t.Content = doc.replaceValue(member, raw)
	} else {
		t.Content = doc.appendMember(&oauth.Value, key, raw)
	}
	return t, nil
}
