package cli

import (
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/model"
)

const framesPerSecond = 120

func (a *app) needTerminal() error {
	if isTerminal(a.In) && isTerminal(a.Out) {
		return nil
	}
	return errors.New("the panel needs a terminal. In a script, use `patchbay mcp list`, `patchbay mcp config`, `patchbay mcp tools` or `patchbay mcp call`")
}

func (a *app) panel(ctx context.Context) error {
	w, err := a.open(workspace.Options{Live: true, Attended: true})
	if err != nil {
		return err
	}
	if err := a.needTerminal(); err != nil {
		return err
	}
	defer w.Close()
	wantsDemo, err := a.showPanel(ctx, model.Options{Workspace: w})
	if wantsDemo && err == nil {
		return a.demo(ctx)
	}
	return err
}

func (a *app) showPanel(ctx context.Context, opts model.Options) (wantsDemo bool, err error) {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	opts.NoColor = opts.Workspace.Home.Shell.Get("NO_COLOR") != ""
	panel := model.New(ctx, opts)
	program := tea.NewProgram(panel, tea.WithInput(a.In), tea.WithOutput(a.Out), tea.WithEnvironment(a.Environ),
		tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, program.Quit)()
	opts.Workspace.Start()
	_, err = program.Run()
	return panel.WantsDemo, errors.Join(err, context.Cause(ctx))
}
