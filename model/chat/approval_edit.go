package chat

import (
	"patchbay/internal/agent/threads"
	"patchbay/internal/workspace"
	"patchbay/model/widget"
)

// argumentsEditor shows a call's arguments in the form of a server's tool, or as JSON if there are no fields for them.
func argumentsEditor(snapshot *workspace.Snapshot, call threads.PlannedCall) widget.Arguments {
	editor := widget.NewArguments(schemaOfCall(snapshot, call))
	if editor.FieldCount() > 0 {
		editor.Set(call.Arguments)
	} else {
		editor.SetJSON(call.Arguments)
	}
	return editor
}

// schemaOfCall returns a schema that allows anything if the tool is not a server's.
func schemaOfCall(snapshot *workspace.Snapshot, call threads.PlannedCall) string {
	server, err := snapshot.Find(call.Server)
	if err != nil || server.Catalog == nil {
		return "{}"
	}
	definition, err := server.FindTool(call.Tool)
	if err != nil {
		return "{}"
	}
	return definition.Schema
}
