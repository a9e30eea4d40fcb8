package auth

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

const (
	maxDocumentBytes = 1 << 20
	maxRedirects     = 5
)

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// IsLoopback reports whether a URL is on this machine.
func IsLoopback(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname()) // a name gives the zero address
	return u.Hostname() == "localhost" || ip.IsLoopback()
}

// secure accepts an address that a credential may be sent to, or a person sent to with one.
func secure(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && (u.Scheme != "http" || !IsLoopback(u)) {
		return nil, fmt.Errorf("the authorization server's address %q is not HTTPS, so it was not used", address)
	}
	return u, nil
}

// httpClient follows a redirect only for a document: one for a POST would carry its secrets along.
func (s *Store) httpClient() *http.Client {
	return &http.Client{Transport: s.opts.Network, Timeout: refreshPatience, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if _, err := secure(next.URL.String()); err != nil || via[0].Method != http.MethodGet || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

func (s *Store) exchange(request *http.Request) (status int, body string, err error) {
	request.Header.Set("Accept", "application/json")
	response, err := s.httpClient().Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return 0, "", fmt.Errorf("cannot reach %s: %w", request.URL.Host, failure.Err)
	} else if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	raw, err := io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes))
	return response.StatusCode, string(raw), err
}
