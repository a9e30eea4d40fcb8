package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"patchbay/internal/agent/assembly"
	"patchbay/internal/agent/folder"
	"patchbay/internal/agent/sandbox"
	"patchbay/internal/agent/threads"
	"patchbay/internal/serve"
	"patchbay/internal/settings"
	"patchbay/internal/sys/network"
	"patchbay/internal/workspace"
)

const (
	apiKeyVariable = "PATCHBAY_API_KEY"
	sweepInterval  = time.Minute
)

type serveOptions struct {
	listen        string
	metricsListen string
	store         string
	model         string
	origins       serve.Origins
	maxRuns       int
	runTimeout    time.Duration
	drain         time.Duration
}

func newServeCommand(a *app) *cobra.Command {
	var opts serveOptions
	command := &cobra.Command{
		Use:   "serve --agent DIR",
		Short: "Serve an agent folder over HTTP",
		Args:  takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if opts.maxRuns < 1 || opts.runTimeout <= 0 || opts.drain < 0 {
				return usagef("--max-runs and --run-timeout must be more than 0, and --drain cannot be less")
			}
			if err := a.requireFolder(); err != nil {
				return err
			}
			return runServe(command.Context(), a, opts)
		},
	}
	addStoreFlag(command, &opts.store)
	flags := command.Flags()
	flags.StringVar(&opts.listen, "listen", "127.0.0.1:8123", "the `address` to listen on")
	flags.StringVar(&opts.metricsListen, "metrics-listen", "", "an `address` on which to serve Prometheus metrics")
	flags.StringVarP(&opts.model, "model", "M", "", "the `provider:model` to use, in place of the folder's")
	flags.Var(&opts.origins, "cors-origin", "let the pages of an `origin` call from a browser (repeatable)")
	flags.IntVar(&opts.maxRuns, "max-runs", 256, "how many runs may be under way at once")
	flags.DurationVar(&opts.runTimeout, "run-timeout", 15*time.Minute, "how long one run may take")
	flags.DurationVar(&opts.drain, "drain", 25*time.Second, "how long runs may go on after SIGTERM")
	return command
}

func runServe(ctx context.Context, a *app, opts serveOptions) error {
	keepHeapSmall()
	work, err := a.openWorkspace(workspace.Options{Live: true})
	if err != nil {
		return err
	}
	defer work.Close()
	identity, err := callerIdentity(a.console, a.folder, work.Home)
	if err != nil {
		return err
	}
	assembled, err := assembly.New(ctx, assembly.Options{
		Workspace: work,
		Kind:      assembly.Served,
		Folder:    a.folder,
		Model:     opts.model,
		Store:     opts.store,
	})
	if err != nil {
		return err
	}
	defer assembled.Close()
	store, err := prepareToServe(ctx, a.console, serversOf(work), assembled)
	if err != nil {
		return err
	}

	listener, err := net.Listen("tcp", opts.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	metrics, err := listenForMetrics(a.console, opts.metricsListen)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	go releaseMemoryOnceStarted(ctx, work.Hub)
	if pool := assembled.Agent.Sandboxes; pool != nil {
		go sweepSandboxes(ctx, pool, store)
	}
	describeServedAgent(a.console, assembled)
	a.console.warn("Serving %s on http://%s", a.flags.agentDir, listener.Addr())
	log, endLog := startServeLog(a.console)
	defer endLog()
	return serve.Serve(ctx, listener, serve.Options{
		Agent:          assembled.Agent,
		Store:          store,
		Identity:       identity,
		Origins:        opts.origins,
		MaxRuns:        opts.maxRuns,
		RunTimeout:     opts.runTimeout,
		DrainTimeout:   opts.drain,
		ThreadLifetime: a.folder.Limits.ThreadLifetime(),
		OnDelete:       sandbox.StorageOf(work.Home, assembled.Agent.ID).DeleteThread,
		Mask:           work.Secrets.String,
		Log:            log,
		Metrics:        metrics,
		Workspace:      work,
	})
}

// listenForMetrics returns nil if no address is given.
func listenForMetrics(console *console, address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --metrics-listen", err)
	}
	console.warn("Metrics are at http://%s/metrics", listener.Addr())
	return listener, nil
}

// callerIdentity returns the way in which callers prove who they are: the folder's JWT issuer, or else an API key.
func callerIdentity(console *console, agentFolder *folder.Folder, home settings.Home) (serve.Identity, error) {
	identity := agentFolder.Identity
	if identity.Type == folder.JWT {
		if err := agentFolder.Servable(); err != nil {
			return nil, err
		}
		return &serve.JWT{
			KeysURL:   identity.JWKSURL,
			Issuer:    identity.Issuer,
			Audience:  identity.Audience,
			Operator:  serve.Claim{Path: identity.OperatorClaim, Value: identity.OperatorValue},
			Transport: home.Transport(),
			FetchFailed: func(err error) {
				if blocked, ok := errors.AsType[*network.Error](err); ok {
					err = blocked
				}
				slog.Error("cannot fetch the issuer's keys", "jwks_url", identity.JWKSURL, "error", err)
			},
		}, nil
	}

	key, _, err := home.ReadEnv().Resolve(apiKeyVariable)
	if err != nil {
		return nil, err
	}
	key = strings.TrimSpace(key)
	if key == "" {
		return nil, errors.New("set " + apiKeyVariable + " to a long random value, " +
			"in the shell or with `patchbay secret set`; callers send it as x-api-key")
	}
	console.secrets.AddSecret(apiKeyVariable, key)
	console.warn("%s Everyone who has it shares every thread.", folder.KeyOnlyWarning)
	return serve.APIKey(key), nil
}

// prepareToServe makes sure that the agent can run before any caller comes: it checks the model, opens the thread
// store, and connects the servers.
func prepareToServe(
	ctx context.Context, console *console, servers serverSet, assembled *assembly.Assembly,
) (*threads.Store, error) {
	if err := assembled.CheckModel(); err != nil {
		return nil, err
	}
	store, err := assembled.Agent.Store()
	if err != nil {
		return nil, err
	}
	snapshot, err := servers.connectAll(ctx)
	if err != nil {
		return nil, err
	}
	reportAgentServers(console, snapshot)
	if err := assembled.Agent.Ready(ctx); err != nil {
		return nil, err
	}
	return store, nil
}

// describeServedAgent says where the threads go, and which of the folder's interrupts match no tool.
func describeServedAgent(console *console, assembled *assembly.Assembly) {
	if threads.IsPostgres(assembled.StoreLocation) {
		// The address is left out, since it may hold a password.
		console.warn("Threads are kept in PostgreSQL.")
	} else {
		console.warn("Threads are kept in %s.", assembled.StoreLocation)
	}

	available, err := assembled.Agent.Tools(threads.Thread{})
	if err != nil {
		// Each run reports this fault to its caller.
		return
	}
	for _, warning := range assembled.Agent.Policy.Unmatched(available) {
		console.warn("warning: %s", warning)
	}
}

// sweepSandboxes deletes idle sandboxes even while no request comes.
func sweepSandboxes(ctx context.Context, pool *sandbox.Pool, store *threads.Store) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepInterval):
			pool.Sweep(ctx, store)
		}
	}
}
