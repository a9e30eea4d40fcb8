// Package langgraph has one agent in two forms, for LangGraph's own server and for patchbay, so that tests and
// benchmarks can compare the servers. The agent's tools are look, which repeats its arguments, hold, which takes a
// minute, and pay, which needs approval.
package langgraph

import (
	"context"
	"embed"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"time"
)

// Program is the command of the package langgraph-cli.
const Program = "langgraph"

// Jobs is how many runs the server carries out at once. Its own default is one.
const Jobs = 64

// Manifest is the agent for patchbay.
//
//go:embed agent.toml
var Manifest string

//go:embed agent.py langgraph.json
var project embed.FS

// Command writes the agent into dir, and prepares a server for it on a port of loopback. The model's URL is an origin
// that speaks Chat Completions. Run the command where there is no other network, since it is not our program.
func Command(dir string, port int, modelURL string) (*exec.Cmd, error) {
	if err := os.CopyFS(dir, project); err != nil {
		return nil, err
	}
	// Reloading, the watch for blocking calls and a log of each request serve a developer, and would only slow it.
	cmd := exec.Command(Program, "dev", "--no-browser", "--no-reload", "--allow-blocking",
		"--port", fmt.Sprint(port), "--n-jobs-per-worker", fmt.Sprint(Jobs))
	cmd.Dir = dir
	cmd.Env = []string{
		"HOME=" + dir,
		"MODEL_URL=" + modelURL + "/v1",
		"LOG_LEVEL=error",
		"LANGGRAPH_CLI_NO_ANALYTICS=1",
		"LANGGRAPH_NO_VERSION_CHECK=1",
		"LANGSMITH_TRACING=false",
	}
	return cmd, cmd.Err
}

// AwaitServer returns once either kind of server answers at an origin.
func AwaitServer(ctx context.Context, origin string) error {
	const pollInterval = 50 * time.Millisecond
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin+"/ok", nil)
	if err != nil {
		return err
	}
	for {
		response, err := http.DefaultClient.Do(request)
		if err == nil {
			return response.Body.Close()
		}
		if ctx.Err() != nil {
			return fmt.Errorf("the server did not start: %w", err)
		}
		time.Sleep(pollInterval)
	}
}
