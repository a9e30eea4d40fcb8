package middleware

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// detector finds candidates by a pattern, and trims each to what is real, or to "".
type detector struct {
	pattern string
	confirm func(candidate string) string
}

func detectors() map[string]detector {
	whole := func(candidate string) string { return candidate }
	return map[string]detector{
		"email":       {`[\p{L}\p{N}._%+-]+@[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)*\.\p{L}{2,}`, whole},
		"credit_card": {`\b\d([ \x{a0}-]?\d){12,24}\b`, cardNumber},
		"ip":          {`(?i)\b\d{1,3}(\.\d{1,3}){3}\b|(\b[0-9a-f]{1,4}|:)?(:[0-9a-f]{0,4}){2,7}(\.\d{1,3}){0,3}`, ipAddress},
		"mac_address": {`(?i)\b[0-9a-f]{2}([:-][0-9a-f]{2}){5}\b`, whole},
		"url":         {`(?i)\b(https?://|www\.)[^\s<>"']*[^\s<>"'.,;:!?)\]]`, whole},
	}
}

// cardNumber finds the card in a run of digits, which may go on into an expiry date.
func cardNumber(candidate string) string {
	groups := regexp.MustCompile(`\d+`).FindAllStringIndex(candidate, -1)
	for _, first := range groups {
		for _, last := range slices.Backward(groups) {
			if first[0] < last[1] && passesLuhn(candidate[first[0]:last[1]]) {
				return candidate[first[0]:last[1]]
			}
		}
	}
	return ""
}

func passesLuhn(number string) bool {
	sum, digits := 0, 0
	for _, c := range slices.Backward([]byte(number)) {
		if c >= '0' && c <= '9' {
			value := int(c-'0') << (digits % 2)
			sum, digits = sum+value/10+value%10, digits+1
		}
	}
	return digits >= 13 && digits <= 19 && sum%10 == 0
}

func ipAddress(candidate string) string {
	for _, text := range []string{candidate, strings.TrimSuffix(candidate, ":"), strings.TrimPrefix(candidate, ":"), strings.Trim(candidate, ":")} {
		if _, err := netip.ParseAddr(text); err == nil && strings.ContainsFunc(text, unicode.IsDigit) {
			return text
		}
	}
	return ""
}

func newPII(c Config, _ Host) (Middleware, error) {
	kind, strategy := cmp.Or(c.PIIType, "pii"), cmp.Or(c.Strategy, "redact")
	d, known := detectors()[kind]
	if c.Pattern != "" {
		d = detector{c.Pattern, strings.Clone}
	} else if !known {
		return Middleware{}, errors.New("needs pii_type (email, credit_card, ip, mac_address or url), or a pattern")
	}
	pattern, err := regexp.Compile(d.pattern)
	if err != nil {
		return Middleware{}, fmt.Errorf("has a bad pattern: %w", err)
	}
	if !slices.Contains([]string{"redact", "mask", "hash", "block"}, strategy) {
		return Middleware{}, errors.New("takes the strategy redact, mask, hash or block")
	}
	scrub := func(where, text string) (_ string, err error) {
		text = pattern.ReplaceAllStringFunc(text, func(candidate string) string {
			found := d.confirm(candidate)
			if found == "" {
				return candidate
			}
			if strategy == "block" {
				err = fmt.Errorf("%s holds personal data (%s), which this agent blocks", where, kind)
			}
			return strings.Replace(candidate, found, disguise(strategy, kind, found), 1)
		})
		return text, err
	}
	var m Middleware
	if c.OnInput == nil || *c.OnInput {
		m.Input = func(_ context.Context, _ Run, text string) (string, error) { return scrub("the message", text) }
	}
	if c.OnOutput {
		m.Model = screenOutput(func(_ context.Context, _ Run, text string) (string, error) { return scrub("the answer", text) })
	}
	if c.OnToolResults {
		m.Tool = screenResults(func(_ context.Context, _ ToolCall, text string) (string, error) { return scrub("it", text) })
	}
	return m, nil
}

func disguise(strategy, kind, value string) string {
	switch runes := []rune(value); strategy {
	case "mask":
		shown := min(4, len(runes)/3)
		return strings.Repeat("*", len(runes)-shown) + string(runes[len(runes)-shown:])
	case "hash":
		return fmt.Sprintf("<%s_hash:%.6x>", kind, sha256.Sum256([]byte(value)))
	}
	return "[REDACTED_" + strings.ToUpper(kind) + "]"
}
