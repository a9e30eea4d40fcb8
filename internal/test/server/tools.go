package server

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// pixel is a PNG file, in base64.
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

const mediaResult = `{"content":[{"type":"hologram","depth":3},` +
	`{"type":"image","mimeType":"image/png","data":"` + pixel + `"},` +
	`{"type":"text","text":"a pixel"}],"structuredContent":{"n":9007199254740993}}`

func text(s string) string {
	return result(`{"content":[{"type":"text","text":` + jsontext.Quote(s) + `}]}`)
}

// call runs a tool. One that it does not know returns its arguments, as "echo" does.
// "return", "sloppy" and "get" are not listed: a test adds them with a file of tools, or with "grow".
func (s *Server) call(ctx context.Context, r request) string {
	arguments := r.params.Get("arguments")
	switch r.params.Get("name").Str {
	case "say":
		return text(arguments.Get("text").Str)
	case "write":
		s.record("write:" + arguments.Get("text").Str)
		return text("written")
	case "get":
		return text(get(ctx, arguments.Get("url").Str))
	case "whoami":
		return text(describeProcess())
	case "sleep":
		return s.sleep(ctx, r, time.Duration(arguments.Get("ms").Int())*time.Millisecond)
	case "fail":
		return result(`{"content":[{"type":"text","text":"it went wrong"}],"isError":true}`)
	case "refuse":
		return refusal(codeRefused, "not today")
	case "return":
		return result(arguments.Get("result").Raw)
	case "sloppy":
		return `"method":null,"result":null,"error":"boom"`
	case "crash":
		s.record("write:crash")
		r.hangUp()
		return ""
	case "grow":
		s.define(arguments.Get("definition"))
		return text("grown")
	case "touch":
		s.record("touched")
		s.announce("notifications/resources/updated", `{"uri":"test://readme"}`)
		return text("touched")
	case "ask":
		return text(r.ask(ctx, "elicitation/create", question(arguments.Get("url"))))
	case "roots":
		return text(r.ask(ctx, "roots/list", "{}"))
	case "media":
		return result(mediaResult)
	case "big":
		return text(numberedLines(int(arguments.Get("bytes").Int())))
	case "log":
		level := cmp.Or(arguments.Get("level").Raw, `"warning"`)
		r.send(notice("notifications/message", `{"level":`+level+`,"data":`+arguments.Get("text").Raw+`}`))
		return text("logged")
	}
	if !s.lists(r.params.Get("name").Str) {
		return refusal(codeInvalidParams, "no such tool")
	}
	return text(arguments.Raw)
}

func (s *Server) lists(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.tools, func(definition string) bool {
		return gjson.Get(definition, "name").Str == name
	})
}

func describeProcess() string {
	dir, _ := os.Getwd() // The test fails on an empty one.
	return fmt.Sprintf(`{"pid":%d,"dir":%s,"args":%s,"env":%s}`,
		os.Getpid(), jsontext.Quote(dir), jsontext.List(os.Args), jsontext.List(os.Environ()))
}

// question asks the person to visit the link if there is one, and else to fill in a form.
func question(link gjson.Result) string {
	if link.Exists() {
		return `{"mode":"url","message":"Please visit this.","elicitationId":"e1","url":` + link.Raw + `}`
	}
	return `{"message":"Who are you?","requestedSchema":{"type":"object","required":["name"],` +
		`"properties":{"name":{"type":"string"},"age":{"type":"integer","default":30}}}}`
}

func numberedLines(size int) string {
	var lines strings.Builder
	for n := 1; lines.Len() < size; n++ {
		fmt.Fprintf(&lines, "line %d of a large result, with enough words to fill a row\n", n)
	}
	return lines.String()
}

func (s *Server) sleep(ctx context.Context, r request, wait time.Duration) string {
	s.record("sleeping")
	if token := r.params.Get("_meta.progressToken"); token.Exists() {
		progress := `{"progressToken":` + token.Raw + `,"progress":1,"total":2,"message":"half way"}`
		r.send(notice("notifications/progress", progress))
	}
	select {
	case <-ctx.Done():
		s.record("cancelled")
		return ""
	case <-time.After(wait):
		return text("awake")
	}
}

// define adds a tool, or replaces the one of the same name.
func (s *Server) define(definition gjson.Result) {
	s.mu.Lock()
	var tools []string
	for _, tool := range s.tools {
		if gjson.Get(tool, "name").Str != definition.Get("name").Str {
			tools = append(tools, tool)
		}
	}
	s.tools = append(tools, jsontext.Compact(definition.Raw))
	s.mu.Unlock()
	s.announce("notifications/tools/list_changed", "{}")
}
