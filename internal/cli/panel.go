package cli

import (
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"patchbay/internal/agent"
	"patchbay/internal/agent/assembly"
	"patchbay/internal/agent/folder"
	"patchbay/internal/agent/llm"
	"patchbay/internal/workspace"
	"patchbay/model"
	"patchbay/model/chat"
)

const framesPerSecond = 120

func runPanel(ctx context.Context, a *app, opts rootOptions) error {
	work, err := a.openWorkspace(workspace.Options{Live: true, Attended: true})
	if err != nil {
		return err
	}
	defer work.Close()
	stopWatching, err := work.WatchSources(opts.watch)
	if err != nil {
		return err
	}
	defer stopWatching()
	if err := requireTerminal(a.console); err != nil {
		return err
	}

	panel := panelRun{app: a, work: work, folder: a.folder, opts: opts}
	wantsDemo, err := panel.show(ctx)
	if err != nil {
		return err
	}
	if wantsDemo {
		return runDemo(ctx, a, opts)
	}
	return nil
}

func requireTerminal(console *console) error {
	if console.stdinIsTerminal() && console.stdoutIsTerminal() {
		return nil
	}
	return errors.New("the panel needs a terminal. In a script, use `patchbay mcp list`, `patchbay mcp config`, " +
		"`patchbay mcp tools`, `patchbay mcp call` or `patchbay -n PROMPT`")
}

// panelRun wires the panel to a workspace, which is the person's own or the demo's.
type panelRun struct {
	app  *app
	work *workspace.Workspace
	// folder is nil for the built-in agent.
	folder *folder.Folder
	opts   rootOptions
	// intros is for chat.Options.
	intros map[string][]string
}

// show runs the panel until it ends, and reports whether the person left it to try the demo.
func (r panelRun) show(ctx context.Context) (bool, error) {
	assembled, err := assembly.New(ctx, assembly.Options{
		Workspace: r.work,
		Kind:      assembly.Personal,
		Folder:    r.folder,
		Model:     r.opts.model,
	})
	if err != nil {
		return false, err
	}
	defer assembled.Close()
	assembled.Agent.Policy.Commands = r.opts.commands
	panelOptions, err := r.panelOptions(ctx, assembled.Agent)
	if err != nil {
		return false, err
	}
	if project, worksThere := assembled.ProjectFiles(); worksThere {
		panelOptions.Files = project
	}

	var listener *gatewayListener
	if r.opts.listen != "" {
		listener, err = listenForGateway(r.opts.listen, r.work.Home, r.work.Secrets)
		if err != nil {
			return false, err
		}
		defer listener.Close()
		panelOptions.Gateway = listener.Addr().String()
	}

	ctx, quit := context.WithCancelCause(ctx)
	defer quit(nil)
	panel := model.New(ctx, panelOptions)
	if r.app.adHoc != nil {
		panel.StartOn(r.app.adHoc.Name)
	}
	defer panel.Close()
	err = r.runProgram(ctx, panel, func() { r.startServers(ctx, listener, quit) })
	return panel.WantsDemo, errors.Join(err, context.Cause(ctx))
}

func (r panelRun) panelOptions(ctx context.Context, assistant *agent.Agent) (model.Options, error) {
	chatOptions, err := r.chatOptions(ctx, assistant)
	if err != nil {
		return model.Options{}, err
	}
	return model.Options{
		Workspace: r.work,
		Agent:     assistant,
		Models:    llm.Directory{Settings: assistant.Settings, Secrets: r.work.Secrets},
		Editors:   r.app.editors,
		Chat:      chatOptions,
		NoColor:   r.work.Home.Shell.Get("NO_COLOR") != "",
	}, nil
}

func (r panelRun) chatOptions(ctx context.Context, assistant *agent.Agent) (chat.Options, error) {
	current := r.work.Policy().Settings
	mode := r.opts.panelMode(agent.Mode(current.Models.Mode))
	if err := current.CheckMode(string(mode)); err != nil {
		return chat.Options{}, err
	}
	thread, err := r.opts.threadToResume(ctx, assistant)
	if err != nil {
		return chat.Options{}, err
	}
	chosenModel := r.opts.model
	if chosenModel == "" && r.folder != nil {
		chosenModel = r.folder.Model
	}
	return chat.Options{
		Model:    chosenModel,
		Thread:   thread,
		Mode:     mode,
		Allow:    r.opts.allow,
		Context:  r.opts.context,
		MaxTurns: r.opts.maxTurns,
		Intros:   r.intros,
	}, nil
}

// startServers starts the servers, and the gateway if there is a listener for it. The panel quits if the gateway ends.
func (r panelRun) startServers(ctx context.Context, listener *gatewayListener, quit context.CancelCauseFunc) {
	r.work.Start()
	if listener != nil {
		go func() {
			err := newGateway(ctx, r.work).ServeHTTPOn(listener, listener.token)
			quit(err)
		}()
	}
	go releaseMemoryOnceStarted(ctx, r.work.Hub)
}

// runProgram gives the terminal to the panel until the person quits or ctx ends.
func (r panelRun) runProgram(ctx context.Context, panel *model.Model, afterFirstFrame func()) error {
	console := r.app.console
	profile := colorprofile.Detect(console.outFile, r.app.environ)
	screen := &firstFrameWriter{File: console.outFile}
	defer screen.restore()
	start := func() tea.Cmd {
		cmd := screen.draw(profile, panel)
		afterFirstFrame()
		return cmd
	}

	program := tea.NewProgram(startingPanel{Model: panel, start: start},
		tea.WithInput(console.inFile),
		tea.WithOutput(screen),
		tea.WithEnvironment(r.app.environ),
		tea.WithColorProfile(profile),
		tea.WithFPS(framesPerSecond),
		tea.WithoutSignalHandler(),
	)
	// The program's Quit method would do nothing until Run has begun. Send waits for that.
	stopWatching := context.AfterFunc(ctx, func() { program.Send(tea.Quit()) })
	defer stopWatching()
	_, err := program.Run()
	return err
}
