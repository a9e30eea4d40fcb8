package serve

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestAnOriginIsSpelledAsBrowsersSpellIt(t *testing.T) {
	cases := []struct{ given, want, problem string }{
		{given: "http://localhost:3000", want: "http://localhost:3000"},
		{given: "HTTPS://Chat.Example:443/", want: "https://chat.example"},
		{given: "http://chat.example:443", want: "http://chat.example:443"},
		{given: "http://[::1]:80", want: "http://[::1]"},
		{given: "http://[::1]", want: "http://[::1]"},
		{given: "", problem: "http:// or https://"},
		{given: "null", problem: "http:// or https://"},
		{given: "localhost:3000", problem: "http:// or https://"},
		{given: "htps://chat.example", problem: "http:// or https://"},
		{given: "https://chat.example ", problem: "http:// or https://"},
		{given: "*", problem: "one whole origin"},
		{given: "https://*.example", problem: "one whole origin"},
		{given: "https://a.example,https://b.example", problem: "repeat the flag"},
		{given: "https://chat.example/app", problem: "use https://chat.example"},
		{given: "https://ada@chat.example", problem: "use https://chat.example"},
		{given: "https://chat.example:99999", problem: "1 to 65535"},
		{given: "https://bücher.example", problem: "xn--"},
	}
	for _, c := range cases {
		t.Run(c.given, func(t *testing.T) {
			origin, err := parseOrigin(c.given)
			if c.problem != "" {
				Fails(t, err, c.problem)
			}
			Equal(t, origin, c.want)
		})
	}
}

func TestOnlyAListedOriginMayReadResponses(t *testing.T) {
	const page = "https://chat.example"
	const served = http.StatusTeapot
	cases := []struct {
		name, method, origin string
		listed               Origins
		status               int
		allowed              string
	}{
		{name: "a preflight", method: "OPTIONS", origin: page, listed: Origins{page}, status: 204, allowed: page},
		{name: "a request", method: "POST", origin: page, listed: Origins{page}, status: served, allowed: page},
		{name: "none listed", method: "OPTIONS", origin: page, status: 403},
		{name: "a longer host", method: "OPTIONS", origin: page + ".example", listed: Origins{page}, status: 403},
		{name: "another port", method: "POST", origin: page + ":8443", listed: Origins{page}, status: served},
		{name: "no browser", method: "POST", listed: Origins{page}, status: served},
	}
	next := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(served) })
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			request := httptest.NewRequestWithContext(t.Context(), c.method, "/threads", nil)
			request.Header.Set("Origin", c.origin)
			request.Header.Set("Access-Control-Request-Method", "POST")
			response := httptest.NewRecorder()
			c.listed.allow(next).ServeHTTP(response, request)
			Equal(t, response.Code, c.status)
			Equal(t, response.Header().Get("Access-Control-Allow-Origin"), c.allowed)
		})
	}
}
