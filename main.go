// Patchbay is a terminal control panel for MCP servers.
package main

import (
	"os"

	"patchbay/internal/cli"
)

func main() {
	os.Exit(cli.Run(cli.System{Args: os.Args[1:], Environ: os.Environ(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
