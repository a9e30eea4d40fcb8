package journal

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"patchbay/internal/text/redact"
)

const (
	// maxHeaders bounds the headers that are kept of one request or response, and maxHeaderBytes each of them.
	maxHeaders     = 64
	maxHeaderBytes = 4 << 10
	// headerOverhead charges a header for its bookkeeping.
	headerOverhead = 48
)

// plainHeaders hold no credential, though some of their values look random or start as a credential does.
const plainHeaders = `accept cache-control cf-ray content-length content-type date etag mcp-method mcp-name
	mcp-protocol-version request-id traceparent user-agent www-authenticate x-correlation-id x-request-id`

// Header is one line of an HTTP request's or response's head.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// SetHeaders keeps the headers with which the message was sent and answered. They replace those of an earlier try.
func (p *Pending) SetHeaders(request, response http.Header) {
	sent := listHeaders(request)
	received := listHeaders(response)
	p.update(headerBytes(sent)+headerBytes(received), func(exchange *Exchange) {
		exchange.requestHeaders = sent
		exchange.responseHeaders = received
	})
}

// RequestHeaders returns the HTTP headers that were sent, masked.
func (e Exchange) RequestHeaders() []Header { return e.journal.maskHeaders(e.requestHeaders) }

// ResponseHeaders returns the HTTP headers that came back, masked.
func (e Exchange) ResponseHeaders() []Header { return e.journal.maskHeaders(e.responseHeaders) }

// listHeaders sorts headers by name. A long value is dropped whole, since a part of a secret is hard to recognise.
func listHeaders(headers http.Header) []Header {
	var list []Header
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for _, value := range headers[name] {
			if len(value) > maxHeaderBytes {
				value = fmt.Sprintf("(%d bytes)", len(value))
			}
			if len(list) < maxHeaders && len(name) <= maxHeaderBytes {
				list = append(list, Header{Name: name, Value: value})
			}
		}
	}
	return list
}

func headerBytes(headers []Header) int {
	size := 0
	for _, header := range headers {
		size += len(header.Name) + len(header.Value) + headerOverhead
	}
	return size
}

func (j *Journal) maskHeaders(headers []Header) []Header {
	masked := slices.Clone(headers)
	for i, header := range headers {
		masked[i] = Header{Name: j.secrets.String(header.Name), Value: j.maskHeader(header)}
	}
	return masked
}

// maskHeader hides the known secrets, and also every credential that the run has never been told of.
func (j *Journal) maskHeader(header Header) string {
	name := strings.ToLower(header.Name)
	switch {
	case name == "cookie":
		return j.secrets.String(maskCookies(header.Value))
	case name == "set-cookie":
		// Its attributes are dropped, since a server that breaks the syntax may have put more of the value there.
		cookie, _, _ := strings.Cut(header.Value, ";")
		return j.secrets.String(maskCookies(cookie))
	case strings.HasSuffix(name, "authorization"):
		return j.maskAuthorization(header)
	case slices.Contains(strings.Fields(plainHeaders), name):
		return j.secrets.String(header.Value)
	case redact.NamesLogin(name) || len(redact.Credentials(header.Name, header.Value)) > 0:
		return j.maskWhole(header.Name, header.Value)
	default:
		return j.secrets.String(header.Value)
	}
}

// maskAuthorization keeps a well-known scheme, which tells how the client logged in.
func (j *Journal) maskAuthorization(header Header) string {
	scheme, credential, _ := strings.Cut(header.Value, " ")
	if slices.Contains([]string{"basic", "bearer", "digest", "dpop", "token"}, strings.ToLower(scheme)) {
		return scheme + " " + j.maskWhole(header.Name, credential)
	}
	return j.maskWhole(header.Name, header.Value)
}

// maskWhole hides all of a value. If that is a known secret, its own mask says which.
func (j *Journal) maskWhole(name, value string) string {
	masked := j.secrets.String(value)
	if slices.Contains(j.secrets.MasksIn(masked), masked) {
		return masked
	}
	return redact.Mask(j.secrets.String(name))
}

// maskCookies keeps only the names in a list of cookies.
func maskCookies(list string) string {
	var cookies []string
	for cookie := range strings.SplitSeq(list, ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(cookie), "=")
		masked := redact.Mask("cookie")
		// A cookie with no name may end in the padding of base64.
		if strings.Trim(value, "=") != "" {
			masked = name + "=" + masked
		}
		cookies = append(cookies, masked)
	}
	return strings.Join(cookies, "; ")
}
