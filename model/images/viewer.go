package images

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/sys/browser"
	"patchbay/internal/sys/envvars"
	"patchbay/model/screen"
	"patchbay/ui"
	"patchbay/ui/picture"
)

// viewer keeps the files that the system's viewer was given.
type viewer struct {
	latest *ui.Image
	files  browser.TempFiles
}

// Open shows an image that is in view in the system's viewer. Each call takes the next, if there are several.
func (g *Gallery) Open(shell envvars.Map) tea.Cmd {
	if len(g.inView) == 0 {
		return nil
	}
	g.viewer.latest = g.nextToOpen()
	source := g.viewer.latest.Source
	return func() tea.Msg {
		path, err := g.viewer.write(source)
		if err != nil {
			return screen.Fail{Err: fmt.Errorf("The image cannot be opened: %w.", err)}
		}
		if err := browser.OpenFile(shell, path); err != nil {
			return screen.Fail{Err: fmt.Errorf("No viewer started (%w). The image is %s until you quit.", err, path)}
		}
		return screen.Say{Text: "Asked the system to open " + path + ", which is kept until you quit."}
	}
}

// write makes a file that only the person can read. No part of its name comes from the server, since the name decides
// which program gets the file.
func (v *viewer) write(source picture.Source) (string, error) {
	data, extension, err := source.File()
	if err != nil {
		return "", err
	}
	return v.files.Write(data, extension)
}

// Close removes the files that Open wrote.
func (g *Gallery) Close() {
	g.viewer.files.Remove()
}
