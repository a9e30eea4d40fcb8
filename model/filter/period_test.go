package filter

import (
	"testing"
	"time"

	. "patchbay/internal/test/kit"
)

func TestAPeriodCoversItsFirstCall(t *testing.T) {
	for length, want := range map[time.Duration]string{
		-time.Hour:              "minute",
		time.Minute:             "minute",
		61 * time.Second:        "2 minutes",
		2 * time.Hour:           "120 minutes",
		2*time.Hour + 1:         "3 hours",
		2 * day:                 "48 hours",
		30*day + 10*time.Minute: "31 days",
	} {
		Equal(t, period(length), want)
	}
}
