package network_test

import (
	"net/http"
	"testing"
	"time"

	"patchbay/internal/sys/network"
	. "patchbay/internal/test/kit"
)

func TestRetryAfterIsReadInEachForm(t *testing.T) {
	const sent = "Tue, 01 Jan 2030 10:00:00 GMT"
	tests := map[string]struct {
		status   int
		value    string
		want     time.Duration
		wantAsks bool
	}{
		"seconds":       {status: 429, value: "3", want: 3 * time.Second, wantAsks: true},
		"a fraction":    {status: 429, value: "0.5", want: time.Second / 2, wantAsks: true},
		"a date":        {status: 503, value: "Tue, 01 Jan 2030 10:02:00 GMT", want: 2 * time.Minute, wantAsks: true},
		"a past date":   {status: 503, value: "Tue, 01 Jan 2030 09:00:00 GMT", wantAsks: true},
		"a huge number": {status: 429, value: "1e30", want: time.Hour, wantAsks: true},
		"a negative":    {status: 429, value: "-1"},
		"words":         {status: 429, value: "NaN"},
		"nothing":       {status: 429},
		"a success":     {status: 200, value: "3"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			header := http.Header{"Retry-After": {test.value}, "Date": {sent}}
			got, asks := network.RetryAfter(&http.Response{StatusCode: test.status, Header: header})
			Equal(t, got, test.want)
			Equal(t, asks, test.wantAsks)
		})
	}
}
