package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/fault"
	"patchbay/internal/sys/network"
)

// maxCodeLength is longer than any provider's code for an error.
const maxCodeLength = 48

// filteredError means that the provider's filter has stopped an answer.
type filteredError struct{ error }

// failure explains why a request that was sent as body has failed, and marks that for a log and for a caller.
// A provider's sentences may quote the request or the answer in any form, so the mark has none of them.
func (m *model) failure(ctx context.Context, err error, objection complaint, body []byte) error {
	explained := m.explain(ctx, err, objection)
	if err == nil || errors.Is(err, context.Cause(ctx)) {
		return explained
	}
	report := fault.Report{Cause: fault.Model, Detail: m.name + ": " + m.summarize(err, body)}
	if errors.Is(explained, ErrTooLong) {
		report.Cause = fault.TooLong
		report.Message = ErrTooLong.Error() + "; start a new thread"
	}
	if _, filtered := errors.AsType[filteredError](err); filtered {
		report.Cause = fault.Refused
		report.Message = "the model's provider stopped the answer. Reword the request, or start a new thread"
	}
	return fault.Mark(explained, report)
}

// summarize says how a request has failed, in patchbay's own words.
func (m *model) summarize(err error, body []byte) string {
	if refusal, refused := errors.AsType[*statusError](err); refused {
		summary := fmt.Sprintf("HTTP %d", refusal.status)
		if codes := codesIn(refusal.body, body); len(codes) > 0 {
			summary += " (" + strings.Join(codes, ", ") + ")"
		}
		return summary + m.adviceFor(refusal)
	}
	if summary := network.Summary(err); summary != "" {
		return summary
	}
	if _, filtered := errors.AsType[filteredError](err); filtered {
		return "the provider's filter stopped the answer"
	}
	return "the answer broke off, or could not be read"
}

// codesIn returns the names that a provider gives to an error, such as invalid_request_error.
func codesIn(refusal string, request []byte) []string {
	var codes []string
	for _, path := range []string{"error.type", "error.code", "error.status", "0.error.status"} {
		code := gjson.Get(refusal, path).Str
		if isCode(code) && !bytes.Contains(request, []byte(code)) {
			codes = append(codes, code)
		}
	}
	return codes
}

func isCode(text string) bool {
	isForeign := func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	return text != "" && len(text) <= maxCodeLength && !strings.ContainsFunc(text, isForeign)
}
