package server

import (
	"patchbay/internal/workspace"
	"patchbay/mcp/tool"
)

// Backend is what the tab needs of the workspace. Its methods may block.
type Backend interface {
	AcceptTools(*workspace.Server, []tool.Definition) error
}
