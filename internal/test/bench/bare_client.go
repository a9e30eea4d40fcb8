//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"

	"github.com/tidwall/gjson"
)

// bareClient is the least that an MCP client can be, so that its time is all the gateway's.
type bareClient struct {
	input  io.Writer
	output *bufio.Reader
	lastID int64
	// toolsChanged is set by the gateway's notice, and cleared by the next listing.
	toolsChanged bool
}

// joinByGateway starts a gateway, and takes part in the group as its client.
func joinByGateway(g *group, gateway *client, servers []server) error {
	cmd := gateway.command([]string{"gateway"})
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// This waits for the group's end, which kills the gateway. Until then the pipes must stay open.
	defer func() { go func() { _ = cmd.Wait() }() }()

	c := &bareClient{input: input, output: bufio.NewReader(output)}
	if err := c.initialize(); err != nil {
		return err
	}
	names, err := c.awaitTools(servers)
	if err != nil {
		return err
	}
	if !g.arrive() {
		return nil
	}
	name := names[indexOfTool(names, echoTool)]
	result, err := c.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, echoArguments))
	if err != nil {
		return err
	}
	g.results <- result.Raw
	return nil
}

func (c *bareClient) initialize() error {
	const params = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`
	if _, err := c.request("initialize", params); err != nil {
		return err
	}
	_, err := fmt.Fprintln(c.input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return err
}

// awaitTools lists the tools, and again at each change, until every server is among them. It returns their names.
func (c *bareClient) awaitTools(servers []server) ([]string, error) {
	for {
		c.toolsChanged = false
		result, err := c.request("tools/list", "{}")
		if err != nil {
			return nil, err
		}
		var names []string
		for _, name := range result.Get("tools.#.name").Array() {
			names = append(names, name.Str)
		}
		if hasAllTools(names, servers) {
			return names, nil
		}
		for !c.toolsChanged {
			if _, err := c.read(); err != nil {
				return nil, fmt.Errorf("it has only the tools %v: %w", names, err)
			}
		}
	}
}

func (c *bareClient) request(method, params string) (gjson.Result, error) {
	c.lastID++
	const frame = `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}` + "\n"
	if _, err := fmt.Fprintf(c.input, frame, c.lastID, method, params); err != nil {
		return gjson.Result{}, err
	}
	for {
		message, err := c.read()
		if err != nil {
			return gjson.Result{}, fmt.Errorf("no answer to %s: %w", method, err)
		}
		if message.Get("id").Int() != c.lastID {
			continue
		}
		result := message.Get("result")
		if !result.Exists() {
			return gjson.Result{}, fmt.Errorf("%s failed: %s", method, message.Raw)
		}
		return result, nil
	}
}

func (c *bareClient) read() (gjson.Result, error) {
	line, err := c.output.ReadString('\n')
	message := gjson.Parse(line)
	if message.Get("method").Str == "notifications/tools/list_changed" {
		c.toolsChanged = true
	}
	return message, err
}
