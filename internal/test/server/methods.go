package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"patchbay/internal/text/jsontext"
)

// These are JSON-RPC error codes. The last is this server's own.
const (
	codeNoMethod      = -32601
	codeInvalidParams = -32602
	codeNoResource    = -32002
	codeRefused       = -32050
)

const (
	capabilities = `{"tools":{"listChanged":true},"resources":{"subscribe":true,"listChanged":true},` +
		`"prompts":{},"completions":{},"logging":{}}`
	resources = `[{"uri":"test://readme","name":"readme","mimeType":"text/plain"},` +
		`{"uri":"test://logo","name":"logo"},{"uri":"test://flaky","name":"flaky"}]`
	prompts = `[{"name":"greet","description":"Greets a city.","arguments":[{"name":"name","required":true}]}]`
)

func result(raw string) string { return `"result":` + raw }

func refusal(code int, message string) string {
	return fmt.Sprintf(`"error":{"code":%d,"message":%q,"data":{"n":9007199254740993}}`, code, message)
}

// answer returns the "result" or "error" member of the reply, or "" to send no reply.
func (s *Server) answer(ctx context.Context, method string, r request) string {
	if fixed, exists := s.results[method]; exists {
		return result(jsontext.Compact(fixed.Raw))
	}
	switch method {
	case "server/discover":
		return s.discover()
	case "initialize":
		return s.initialize(r.params.Get("protocolVersion").Str)
	case "ping":
		return result(`{}`)
	case "logging/setLevel":
		if r.params.Get("level").Str == "debug" {
			s.record("debugging")
		}
		return result(`{}`)
	case "resources/subscribe", "resources/unsubscribe":
		s.record(method + " " + r.params.Get("uri").Str)
		return result(`{}`)
	case "tools/list":
		return s.listTools(int(r.params.Get("cursor").Int()))
	case "tools/call":
		return s.call(ctx, r)
	case "resources/list":
		return result(`{"resources":` + resources + `}`)
	case "resources/templates/list":
		return result(`{"resourceTemplates":[{"uriTemplate":"test://city/{name}","name":"city"}]}`)
	case "resources/read":
		return s.read(r.params.Get("uri").Str, r)
	case "prompts/list":
		awaitFile(s.opts.PromptsAfter)
		return result(`{"prompts":` + prompts + `}`)
	case "prompts/get":
		greeting := jsontext.Quote("Say hello to " + r.params.Get("arguments.name").Str)
		return result(`{"messages":[{"role":"user","content":{"type":"text","text":` + greeting + `}}]}`)
	case "completion/complete":
		return completeCity(r.params.Get("argument.value").Str)
	}
	return refusal(codeNoMethod, "no such method")
}

func (s *Server) discover() string {
	s.record("probed")
	switch s.opts.Probe {
	case "die":
		exit(1)
	case "ignore":
		return ""
	}
	return refusal(codeNoMethod, "no such method")
}

func (s *Server) initialize(clientProtocol string) string {
	time.Sleep(s.opts.Slow)
	protocol := cmp.Or(s.opts.Protocol, clientProtocol)
	return result(`{"protocolVersion":"` + protocol + `","serverInfo":{"name":"test","version":"1.0"},` +
		`"capabilities":` + capabilities + `}`)
}

func completeCity(prefix string) string {
	cities := slices.DeleteFunc([]string{"Lagos", "Lima", "Oslo"}, func(city string) bool {
		return !strings.HasPrefix(city, prefix)
	})
	return result(`{"completion":{"values":` + jsontext.List(cities) + `}}`)
}

func (s *Server) listTools(from int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opts.Listed != "" {
		appendLine(s.opts.Listed, fmt.Sprint(time.Now().UnixNano()))
		s.opts.Listed = ""
	}
	to := len(s.tools)
	next := ""
	if s.opts.PageSize > 0 && from+s.opts.PageSize < to {
		to = from + s.opts.PageSize
		next = `,"nextCursor":"` + strconv.Itoa(to) + `"`
	}
	return result(`{"tools":[` + strings.Join(s.tools[from:to], ",") + `]` + next + `}`)
}

func (s *Server) read(uri string, r request) string {
	switch {
	case uri == "test://logo":
		return result(`{"contents":[{"uri":"test://logo","mimeType":"image/png","blob":"` + pixel + `"}]}`)
	case uri == "test://flaky" && !slices.Contains(s.Events(), "flaked"):
		s.record("flaked")
		r.hangUp()
		return ""
	case !strings.HasPrefix(uri, "test://"):
		return refusal(codeNoResource, "no such resource")
	}
	touches := strings.Count(strings.Join(s.Events(), " "), "touched")
	text := fmt.Sprintf("contents of %s, version %d", uri, touches+1)
	return result(`{"contents":[{"uri":` + jsontext.Quote(uri) + `,"text":` + jsontext.Quote(text) + `}]}`)
}
