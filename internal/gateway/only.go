package gateway

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"patchbay/internal/workspace"
)

// limitedSnapshots shows the servers that a gateway is not to serve as switched off.
type limitedSnapshots struct {
	all snapshotter
	// only is empty for all servers.
	only []string
}

// Snapshot returns the present state.
func (s limitedSnapshots) Snapshot() *workspace.Snapshot {
	return s.all.Snapshot().Only(s.only)
}

// onlyParameter is the part of the URL's query that does for one HTTP client what --only does for a gateway.
const onlyParameter = "only"

// URLFor returns where a client finds the named servers of a gateway that listens at an address, or all if none is.
func URLFor(address string, only []string) string {
	if len(only) == 0 {
		return URL(address)
	}
	return URL(address) + "?" + string(encodeChoice(only))
}

// serverChoice is the servers that a client's URL names, in a form that can be compared. It is "" for all.
type serverChoice string

func encodeChoice(names []string) serverChoice {
	return serverChoice(url.Values{onlyParameter: names}.Encode())
}

// readChoice refuses a query that it cannot read whole, since a name that got lost could give a client every server.
func readChoice(query string) (serverChoice, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return "", fmt.Errorf("the query of the gateway's URL cannot be read: %w", err)
	}
	return encodeChoice(values[onlyParameter]), nil
}

func (c serverChoice) names() []string {
	// This cannot fail, because encodeChoice made the text.
	values, _ := url.ParseQuery(string(c))
	return values[onlyParameter]
}

// checkChoice refuses a name that no server has, or that the gateway's own --only leaves out.
func (g *Gateway) checkChoice(choice serverChoice) error {
	for _, name := range choice.names() {
		if len(g.opts.Only) > 0 && !slices.Contains(g.opts.Only, name) {
			const format = "the URL asks for the server %q, and this gateway was started for only %s"
			return fmt.Errorf(format, name, strings.Join(g.opts.Only, ", "))
		}
		if _, err := g.snapshots.Snapshot().Find(name); err != nil {
			return fmt.Errorf("%s= in the URL: %w", onlyParameter, err)
		}
	}
	return nil
}
