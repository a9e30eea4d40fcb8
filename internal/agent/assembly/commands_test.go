package assembly_test

import (
	"slices"
	"testing"

	"patchbay/internal/agent/assembly"
	"patchbay/internal/agent/tools"
	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp/shared"
)

func TestOnlyCommandsInThePersonsProjectMayBeAllowedAlways(t *testing.T) {
	for name, inSandbox := range map[string]bool{"on the host": false, "in a sandbox": true} {
		t.Run(name, func(t *testing.T) {
			world := NewWorld(t)
			if inSandbox {
				fakeSandbox(t, world)
			}
			built := assemble(world, assembly.Options{Kind: assembly.Personal, Folder: loadFolder(world, "")})
			Equal(t, findTool(t, built, tools.Execute).SavedCommands == nil, inSandbox)
		})
	}
}

func TestTheSpareFolderOfSocketsIsHiddenFromTheFileTools(t *testing.T) {
	world := NewWorld(t)
	assembled, err := assembly.New(Context(t), assembly.Options{
		Workspace: world.Start(workspace.Options{}),
		Kind:      assembly.Personal,
	})
	Must(t, err)
	t.Cleanup(assembled.Close)

	project, _ := assembled.ProjectFiles()
	Equal(t, slices.Contains(project.Guard().Hidden, shared.SpareSocketDir()), true)
}
