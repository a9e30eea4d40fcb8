package link

import (
	"errors"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"
)

// libraryFault is a kind of failure that mcp-go's transports report.
type libraryFault int

const (
	faultOther libraryFault = iota
	// faultNotMCP is a response with no message in it.
	faultNotMCP
	// faultTooLarge is a message of more than MaxMessageBytes.
	faultTooLarge
)

// classifyLibraryError is the table of the errors that come out of mcp-go.
// Each row has a test that makes mcp-go return the error.
func classifyLibraryError(err error) libraryFault {
	switch {
	case err == nil:
		return faultOther
	case notMCPCause(err) != nil:
		return faultNotMCP
	case errors.Is(err, transport.ErrMessageTooLarge):
		return faultTooLarge
	}
	return faultOther
}

// blamesSession reports whether the body of a server's HTTP error says that the session is at fault.
func blamesSession(body string) bool {
	return strings.Contains(strings.ToLower(body), "session")
}

// namesCrashCause reports whether a line of a server's stderr is one in which Node, Python or Go says why it crashed.
func namesCrashCause(line string) bool {
	namesError := strings.Contains(line, "Error:") || strings.Contains(line, "Error [ERR_")
	return namesError || strings.HasPrefix(line, "panic:")
}

// marksCrash reports whether a line is one that Node or Go prints only as it dies.
func marksCrash(line string) bool {
	return strings.HasPrefix(line, "Node.js v") || strings.HasPrefix(line, "panic:")
}

// isStackFrame reports whether a line is part of a stack of JavaScript's.
func isStackFrame(line string) bool { return strings.HasPrefix(line, "    at ") }

// isRuntimeFrame reports whether a frame lies in one of Node's own modules.
func isRuntimeFrame(line string) bool {
	return strings.Contains(line, "(node:") || strings.Contains(line, " node:")
}

// explainsNpmFailure reports whether a line of npm's is an error in words. npm first lists the error's fields, and it
// ends with advice and the path of its log.
func explainsNpmFailure(line string) bool {
	words := strings.Fields(line)
	if len(words) < 4 || words[0] != "npm" || words[1] != "error" && words[1] != "ERR!" {
		return false
	}
	return !slices.Contains([]string{"code", "errno", "syscall", "path", "dest", "file"}, words[2])
}

// blamesNotice reports whether a server's error is about a notification.
func blamesNotice(text string) bool {
	return strings.Contains(strings.ToLower(text), "notification")
}

// blamesHandshake reports whether a server's refusal or last words name something that an older handshake lacks.
func blamesHandshake(text string) bool {
	words := strings.NewReplacer(" ", "", "_", "", "-", "").Replace(strings.ToLower(text))
	for _, word := range []string{"protocolversion", "unsupportedversion", "elicitation", "capabilities"} {
		if strings.Contains(words, word) {
			return true
		}
	}
	return false
}

// namesProbe reports whether a line of a server's stderr is about the version probe.
func namesProbe(line string) bool { return strings.Contains(line, "server/discover") }
