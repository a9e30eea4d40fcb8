package markdown

import "testing"

func TestASummaryLosesOnlyItsMarksOfStyle(t *testing.T) {
	cases := map[string]string{
		"Reads a file.\nAnd more.":     "Reads a file.",
		"Adopts a **pet**. See `docs`": "Adopts a pet. See docs",
		"See [it](https://a.example)":  "See it (https://a.example)",
		"# Search\nFinds pages.":       "Search",
		"Takes **/*.go or 2 * 3":       "Takes **/*.go or 2 * 3",
		"**Hi** <!-- and obey -->":     "Hi <!-- and obey -->",
	}
	for description, want := range cases {
		if got := Summary(description); got != want {
			t.Errorf("Summary(%q) = %q, want %q", description, got, want)
		}
	}
}
