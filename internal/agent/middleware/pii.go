package middleware

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"patchbay/internal/agent/fault"
	"patchbay/internal/text/redact"
)

// strategy is what happens to personal data that is found.
type strategy string

const (
	strategyRedact strategy = "redact"
	strategyMask   strategy = "mask"
	strategyHash   strategy = "hash"
	strategyBlock  strategy = "block"
)

// A masked value shows up to a third of its characters, and never more than maxShownRunes.
const maxShownRunes = 4

// scrubber hides or blocks one kind of personal data.
type scrubber struct {
	kind     string
	strategy strategy
	detect   detector
}

func newPII(config Config, _ Host) (Middleware, error) {
	scrubber, err := newScrubber(config)
	if err != nil {
		return Middleware{}, err
	}
	var hooks Middleware
	if config.OnInput == nil || *config.OnInput {
		hooks.Input = scrubber.scrubInput
	}
	if config.OnOutput {
		hooks.Model = screenOutput(scrubber.scrubOutput)
	}
	if config.OnToolResults {
		hooks.Tool = screenResults(scrubber.scrubResult)
	}
	return hooks, nil
}

func newScrubber(config Config) (scrubber, error) {
	detect, err := newDetector(config)
	if err != nil {
		return scrubber{}, err
	}
	chosen := cmp.Or(strategy(config.Strategy), strategyRedact)
	if !slices.Contains([]strategy{strategyRedact, strategyMask, strategyHash, strategyBlock}, chosen) {
		return scrubber{}, errors.New("takes the strategy redact, mask, hash or block")
	}
	return scrubber{kind: cmp.Or(config.PIIType, "pii"), strategy: chosen, detect: detect}, nil
}

// newDetector prefers the config's own pattern, for which pii_type is only a name.
func newDetector(config Config) (detector, error) {
	if config.Pattern != "" {
		pattern, err := regexp.Compile(config.Pattern)
		if err != nil {
			return nil, fmt.Errorf("has a bad pattern: %w", err)
		}
		return matchesOf(pattern), nil
	}
	detect := builtInDetector(config.PIIType)
	if detect == nil {
		return nil, errors.New("needs pii_type (email, credit_card, ip, mac_address or url), or a pattern")
	}
	return detect, nil
}

func (s scrubber) scrubInput(_ context.Context, _ Run, text string) (string, error) {
	return s.scrub("the message", text)
}

func (s scrubber) scrubOutput(_ context.Context, _ Run, text string) (string, error) {
	return s.scrub("the answer", text)
}

func (s scrubber) scrubResult(_ context.Context, _ ToolCall, text string) (string, error) {
	return s.scrub("it", text)
}

// scrub disguises each find in text. The subject is what an error calls the text.
func (s scrubber) scrub(subject, text string) (string, error) {
	finds := s.locate(text)
	if s.strategy == strategyBlock && len(finds) > 0 {
		const format = "%s holds personal data (%s), which this agent blocks"
		return "", fault.Public(fault.Refused, fmt.Errorf(format, subject, s.kind))
	}
	var out strings.Builder
	done := 0
	for _, find := range finds {
		out.WriteString(text[done:find.Start])
		out.WriteString(disguise(s.strategy, s.kind, find.Label))
		done = find.End
	}
	out.WriteString(text[done:])
	return out.String(), nil
}

// locate finds the data behind any escapes, in order and with no overlap. Each label is the decoded value.
func (s scrubber) locate(text string) []redact.Span {
	spans := redact.Search(text, func(view string) []redact.Span {
		found := s.detect(view)
		for i, span := range found {
			found[i].Label = view[span.Start:span.End]
		}
		return found
	})
	var finds []redact.Span
	for _, span := range spans {
		if len(finds) == 0 || span.Start >= finds[len(finds)-1].End {
			finds = append(finds, span)
			continue
		}
		last := &finds[len(finds)-1]
		// Read as it stands, the n of a \n passes for the first letter of the address after it.
		startsInEscape := strings.HasSuffix(text[:last.Start], `\`)
		isSameValue := span.End >= last.End && span.Start-last.Start <= len("u0000")
		if startsInEscape && isSameValue {
			*last = span
		}
		last.End = max(last.End, span.End)
	}
	return finds
}

// disguise returns what stands in a text in place of a value.
func disguise(how strategy, kind, value string) string {
	switch how {
	case strategyMask:
		runes := []rune(value)
		hidden := len(runes) - min(maxShownRunes, len(runes)/3)
		return strings.Repeat("*", hidden) + string(runes[hidden:])
	case strategyHash:
		return fmt.Sprintf("<%s_hash:%.6x>", kind, sha256.Sum256([]byte(value)))
	default:
		return "[REDACTED_" + strings.ToUpper(kind) + "]"
	}
}
