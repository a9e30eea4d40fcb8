package widget_test

import (
	"fmt"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/model/widget"
	"patchbay/ui"
)

func TestTheHelpOfAFieldIsRenderedAsMarkdown(t *testing.T) {
	form := widget.NewForm(widget.TextField("city", "", "The **name** of a `city`."))
	form.Fit(ui.Size{Width: 80, Height: 20})
	Contains(t, fmt.Sprint(form.View()), "The name of a city.")
}
