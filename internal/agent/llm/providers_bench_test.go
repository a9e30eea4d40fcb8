package llm

import (
	"testing"

	"patchbay/internal/settings"
	"patchbay/internal/text/redact"
)

// BenchmarkOpenAndMaskKeys does what each step of a run asks of the table of providers.
func BenchmarkOpenAndMaskKeys(b *testing.B) {
	var current settings.Settings
	secrets := &redact.Redactor{}
	b.ReportAllocs()
	for b.Loop() {
		MaskKeys(current, secrets)
		if _, err := Open(current, secrets, "llamacpp:small"); err != nil {
			b.Fatal(err)
		}
	}
}
