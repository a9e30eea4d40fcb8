// Package check judges how a server keeps to the protocol, and how well its tools would fare with other clients.
//
// It asks for every list afresh, since the Hub's are repaired and filtered, and it calls no listed tool. lists.go
// reads the pages, items.go and tools.go judge what is on them, answers.go tries the other requests, and lapses.go
// reports what the link had to overlook in the messages themselves.
package check

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/auth"
	"patchbay/internal/text/redact"
	"patchbay/mcp/link"
	"patchbay/mcp/tool"
)

// briefTimeout bounds the wait for a request that takes no work to answer.
const briefTimeout = 10 * time.Second

// Connection is what a check needs of a link.
type Connection interface {
	Handshake() string
	Request(ctx context.Context, method mcpgo.MCPMethod, params map[string]string) (string, error)
	CallTool(ctx context.Context, definition tool.Definition, arguments string) (string, error)
	Lapses() []link.Lapse
	Err() error
}

// Options is what a check needs beside the connection.
type Options struct {
	// Server is the name under which the server is configured.
	Server   string
	Protocol string
	// Timeout bounds the wait for a page of a list.
	Timeout time.Duration
	Secrets *redact.Redactor
}

// checker is one check of one server.
type checker struct {
	findings
	conn      Connection
	opts      Options
	handshake gjson.Result
	// schemaFaults holds what compiling each schema gave, since many tools share one.
	schemaFaults map[string]error
}

// Run checks a server. It fails only if ctx ends.
func Run(ctx context.Context, conn Connection, opts Options) (Report, error) {
	c := &checker{
		findings:     findings{secrets: opts.Secrets, places: map[problem][]Place{}},
		conn:         conn,
		opts:         opts,
		handshake:    gjson.Parse(conn.Handshake()),
		schemaFaults: map[string]error{},
	}
	c.judgeHandshake()
	listed := c.readLists(ctx)
	c.tryCapabilities(ctx, listed)
	// These come last, because they are what a fragile server dies of.
	c.tryUnknownTool(ctx, listed.tools)
	c.tryUnknownMethod(ctx)
	c.judgeLapses()

	report := Report{Protocol: opts.Protocol, Tools: len(listed.tools), LostConnection: conn.Err() != nil}
	if report.LostConnection {
		const cause = "the connection ended before the check did"
		lost := fault(RuleIncomplete, cause, "See the server's log for why, and check again.")
		c.add(lost, Place{Kind: Server, Detail: c.describeFailure(conn.Err())})
	}
	tools := c.judgeItems(ctx, listed)
	report.Tokens, report.Largest = c.judgeCosts(tools)
	report.Faults = c.list(true)
	report.Warnings = c.list(false)
	return report, context.Cause(ctx)
}

func (c *checker) isModern() bool { return mcpgo.IsModernProtocol(c.opts.Protocol) }

// declares reports whether the server claims a capability, even in a form that the protocol does not have.
func (c *checker) declares(path string) bool {
	capability := c.handshake.Get("capabilities." + path)
	return capability.IsObject() || capability.Bool()
}

// errSkipped stands for a request that was not sent, because the connection had already ended.
var errSkipped = errors.New("the connection has ended")

// within makes one request, with a limit on the wait.
func (c *checker) within(
	ctx context.Context, limit time.Duration, send func(context.Context) (string, error),
) (string, error) {
	if c.conn.Err() != nil {
		return "", errSkipped
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer came within %s", limit))
	defer cancel()
	return send(ctx)
}

func (c *checker) briefLimit() time.Duration { return min(briefTimeout, c.opts.Timeout) }

func (c *checker) request(
	ctx context.Context, limit time.Duration, method mcpgo.MCPMethod, params map[string]string,
) (string, error) {
	return c.within(ctx, limit, func(ctx context.Context) (string, error) {
		return c.conn.Request(ctx, method, params)
	})
}

// addFailure reports a request that failed, unless the failure says nothing of the server's own code.
func (c *checker) addFailure(found problem, method mcpgo.MCPMethod, err error) {
	if errors.Is(err, errSkipped) {
		return
	}
	if isTurnedAway(err) {
		const mend = "Log in with more rights, or wait, and check again."
		found = warning(RuleIncomplete, "a request was turned away, so its answer is not judged", mend)
	}
	c.add(found, Place{Kind: Method, Name: string(method), Detail: c.describeFailure(err)})
}

// describeFailure leaves out an HTTP error's advice, which is for somebody who cannot connect, and the stack
// trace that may follow the first line of an exit.
func (c *checker) describeFailure(err error) string {
	if refusal, ok := errors.AsType[*link.HTTPError](err); ok {
		return fmt.Sprintf("HTTP %d %s", refusal.Status, refusal.Body)
	}
	// A secret may run over several lines, so it is masked before the cut.
	headline, _, _ := strings.Cut(c.secrets.String(err.Error()), "\n")
	return headline
}

// isTurnedAway is true of a request that lacked the rights, or came too soon.
func isTurnedAway(err error) bool {
	if _, ok := errors.AsType[*auth.RequiredError](err); ok {
		return true
	}
	status := httpStatus(err)
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusTooManyRequests
}

// httpStatus is 0 unless err is an HTTP response that holds no JSON-RPC error.
func httpStatus(err error) int {
	if refusal, ok := errors.AsType[*link.HTTPError](err); ok {
		return refusal.Status
	}
	return 0
}

// errorCode returns the code of a JSON-RPC error, and reports whether err is one.
func errorCode(err error) (int, bool) {
	refusal, ok := errors.AsType[*link.RPCError](err)
	if !ok {
		return 0, false
	}
	return refusal.Code, true
}
