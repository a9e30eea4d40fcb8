package settings_test

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestAnythingButOnStopsTheRecordOfCalls(t *testing.T) {
	for name, test := range map[string]struct {
		text           string
		records, warns bool
	}{
		"the default":         {records: true},
		"on":                  {text: "[patchbay]\nactivity = 'On'", records: true},
		"true":                {text: "[patchbay]\nactivity = true", records: true},
		"off":                 {text: "[patchbay]\nactivity = 'off'"},
		"false":               {text: "[patchbay]\nactivity = false"},
		"another word":        {text: "[patchbay]\nactivity = 'no'", warns: true},
		"no quotes":           {text: "[patchbay]\nactivity = off"},
		"another line is bad": {text: "[patchbay]\ntheme = ", records: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Write(Settings, test.text)
			read := w.Home().ReadSettings()
			Equal(t, read.RecordsActivity(), test.records)
			Equal(t, strings.Contains(strings.Join(read.Warnings, "\n"), "activity"), test.warns)
		})
	}
}
