package network

import (
	"net/http"
	"strconv"
	"time"
)

// maxRetryAfter bounds a Retry-After, so that a wrong one does not shut a server out for good.
const maxRetryAfter = time.Hour

// RetryAfter reads how long a response asks its client to stay away, and reports whether it does ask.
func RetryAfter(response *http.Response) (time.Duration, bool) {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	text := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second)), true
	}
	date, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	// The server's own clock is the measure, since this machine's may differ.
	now, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(date.Sub(now), 0), maxRetryAfter), true
}
