package server

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/model/screen"
)

// Host is the root, which also opens the dialogs that use a server.
type Host interface {
	screen.Host
	CallTool(*workspace.Server, tool.Definition) tea.Cmd
	UseOffer(server string, offer tool.Offer) tea.Cmd
}

// Backend is what the tab needs of the workspace. Its methods may block.
type Backend interface {
	AcceptTools(*workspace.Server, []tool.Definition) error
	Resources(ctx context.Context, caller mcp.Caller, server string) ([]tool.Offer, error)
	Prompts(ctx context.Context, caller mcp.Caller, server string) ([]tool.Offer, error)
	SaveFile(stem, extension string, data []byte) (string, error)
}
