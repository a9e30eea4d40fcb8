//go:build linux

package prober

import "testing"

// Succeeded checks that every attempt of these kinds succeeded.
func Succeeded(t testing.TB, kinds ...map[string]string) {
	t.Helper()
	check(t, kinds, true)
}

// Failed checks that every attempt of these kinds failed.
func Failed(t testing.TB, kinds ...map[string]string) {
	t.Helper()
	check(t, kinds, false)
}

func check(t testing.TB, kinds []map[string]string, wantSuccess bool) {
	t.Helper()
	for _, outcomes := range kinds {
		if len(outcomes) == 0 {
			t.Error("nothing was attempted")
		}
		for name, failure := range outcomes {
			if succeeded := failure == ""; succeeded != wantSuccess {
				t.Errorf("%s: got the error %q, and want success to be %v", name, failure, wantSuccess)
			}
		}
	}
}
