package auth

import (
	"net/url"
	"strings"
)

// Slack and GitHub register no clients, and each has one flow that works.
const (
	slackPort = "3118"

	gitHubMetadata metadata = `{"issuer":"https://github.com/login/oauth",` +
		`"authorization_endpoint":"https://github.com/login/oauth/authorize",` +
		`"device_authorization_endpoint":"https://github.com/login/device/code",` +
		`"token_endpoint":"https://github.com/login/oauth/access_token"}`

	slackAdvice = "Slack needs the client id of a Slack app. Create one at https://api.slack.com/apps, turn on MCP and PKCE, " +
		"and add the redirect URL http://localhost:" + slackPort + "/callback."
	gitHubAdvice = "GitHub needs the client id of an OAuth app. Create one at https://github.com/settings/applications/new, " +
		"and tick Enable Device Flow."
	genericAdvice = "This server does not register clients by itself. Register a native app with its provider, with the redirect URL " +
		`http://localhost/callback on any port, or on the port that you set as "callbackPort" in the server's "oauth" object.`
)

func isGitHub(server *url.URL) bool {
	return strings.EqualFold(server.Hostname(), "api.githubcopilot.com")
}

func isSlack(address string) bool {
	u, err := url.Parse(address)
	return err == nil && strings.HasSuffix("."+strings.ToLower(u.Hostname()), ".slack.com")
}

// googleIssuer has no offline_access scope, and gives a refresh token only when asked in its own way.
const googleIssuer = "https://accounts.google.com"

// isTenantOf reports whether issuer fills in a template. Microsoft Entra's shared
// endpoints publish their issuer with "{tenantid}" for one segment of its path.
func isTenantOf(template, issuer string) bool {
	before, after, shared := strings.Cut(template, "/{tenantid}/")
	rest, sameStart := strings.CutPrefix(issuer, before+"/")
	_, rest, _ = strings.Cut(rest, "/")
	_, err := secure(before)
	return shared && err == nil && sameStart && sameIssuer(rest, after)
}
