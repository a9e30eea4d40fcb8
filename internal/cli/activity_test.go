package cli

import (
	"testing"
	"time"

	. "patchbay/internal/test/kit"
)

func TestSinceTakesALengthOfTimeOrADate(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"90m":                  "2026-03-10T08:30:00Z",
		"1h30m":                "2026-03-10T08:30:00Z",
		"7d":                   "2026-03-03T10:00:00Z",
		"2026-03-01":           "2026-02-28T22:00:00Z",
		"2026-03-01 14:30":     "2026-03-01T12:30:00Z",
		"2026-03-01T14:30":     "2026-03-01T12:30:00Z",
		"2026-03-01 14:30:05":  "2026-03-01T12:30:05Z",
		"2026-03-01T14:30:05Z": "2026-03-01T14:30:05Z",
	} {
		since, err := parseSince(text, now)
		Must(t, err)
		Equal(t, since.UTC().Format(time.RFC3339), want)
	}
	for _, text := range []string{"", "2026", "0", "-1h", "-1d", "d", "99999999d", "2026-02-30", "yesterday"} {
		_, err := parseSince(text, now)
		Fails(t, err, "such as 90m")
	}
}
