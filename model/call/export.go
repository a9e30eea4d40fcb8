package call

import (
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp/journal"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
)

// copyResult copies the result's text, or the base64 of a lone image, audio or blob.
func copyResult(result tool.Result) screen.Effects {
	text := result.String()
	if len(result.Content) == 1 && result.Content[0].Binary() {
		text = result.Content[0].Data
	}
	return screen.Send(screen.Copy{What: "the result", Text: text})
}

// saveResult saves each image, audio or blob in a result. If there is none, it saves the text.
func saveResult(stem string, result tool.Result) screen.Effects {
	return screen.Run(func() tea.Msg {
		var files []screen.File
		for _, content := range result.Content {
			if !content.Binary() {
				continue
			}
			data, err := content.Bytes()
			if err != nil {
				return screen.Fail{Err: errors.New("the server's data is not valid base64")}
			}
			files = append(files, screen.File{Extension: content.Extension(), Data: data})
		}
		if files == nil {
			files = []screen.File{{Extension: ".txt", Data: []byte(result.String())}}
		}
		return screen.Save{Stem: stem, Files: files, Done: "Saved"}
	})
}

// exportLog copies or saves the text of a request's log lines.
func exportLog(action keys.Action, stem string, lines journal.View[journal.Line]) screen.Effects {
	return screen.Run(func() tea.Msg {
		var text strings.Builder
		for i := range lines.Len {
			text.WriteString(lines.At(i).Text + "\n")
		}
		if action == keys.Copy {
			return screen.Copy{What: "the log", Text: text.String()}
		}
		file := screen.File{Extension: ".log", Data: []byte(text.String())}
		return screen.Save{Stem: stem, Files: []screen.File{file}, Done: "Saved"}
	})
}
