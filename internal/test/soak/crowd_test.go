//go:build linux || darwin

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"patchbay/internal/gateway"
	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/shared"
)

const (
	// ownServer runs once for each client, and sharedServer once for all.
	ownServer    = "own"
	sharedServer = "common"
	toolFile     = "tools.json"
	gatewayToken = "soak-token"

	faceCount      = 2
	clientsPerFace = 3
	stdioClients   = 2
)

// crowdFaults is fewer than the flag asks for, since most of these faults start several processes.
func crowdFaults() int { return *faults / 3 }

// crowd is the clients of one person, who has a server that starts on demand and one that is shared. Most use one of
// two gateways that listen, and the last few each start their own on stdio.
type crowd struct {
	*World
	faces   []*face
	clients []*client
	holders *holders
	ledger  *ledger
	// edition numbers the servers' list of tools.
	edition int
}

// face is a gateway that listens.
type face struct {
	// port stays open while the gateway is started again, so that no other program can take it.
	port *net.TCPListener
	work *workspace.Workspace
	stop func()
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{World: NewWorld(t)}
	c.holders = &holders{World: c.World}
	t.Cleanup(c.holders.stop)
	c.ledger = newLedger(c.World)
	c.editTools()
	c.configure("")
	setup := c.Open(workspace.Options{})
	Must(t, setup.Edits.Share(sharedServer, true))
	setup.Close()

	for range faceCount {
		port, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		Must(t, err)
		t.Cleanup(func() { _ = port.Close() })
		f := &face{port: port}
		c.startFace(f)
		c.faces = append(c.faces, f)
		for range clientsPerFace {
			number := len(c.clients)
			c.clients = append(c.clients, newClient(t, number, httpEntry(number, port.Addr().String()), c.ledger))
		}
	}
	for range stdioClients {
		someone := newClient(t, len(c.clients), c.stdioEntry(), c.ledger)
		someone.gatewayMayBeKilled = true
		c.clients = append(c.clients, someone)
	}
	return c
}

func (c *crowd) onStdio() []*client { return c.clients[len(c.clients)-stdioClients:] }

// configure writes the config, with more members in the entry of ownServer unless that text is empty.
func (c *crowd) configure(members string) {
	own := c.Recorded(ownServer, "-tool-file", c.Path(toolFile))
	if members != "" {
		own = With(own, members)
	}
	c.Servers(UserFile, ownServer, own, sharedServer, c.Recorded(sharedServer, "-tool-file", c.Path(toolFile)))
	for _, f := range c.faces {
		f.work.Reload()
	}
}

// editTools changes what the servers offer and leaves their launch alone, so every remembered list goes stale.
func (c *crowd) editTools() {
	c.edition++
	var tools []string
	for _, name := range []string{"say", "write", "whoami", "sleep", "ask", "touch", c.newestTool()} {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, name))
	}
	c.Write(toolFile+".new", "["+strings.Join(tools, ",")+"]")
	Must(c.T, os.Rename(c.Path(toolFile+".new"), c.Path(toolFile)))
}

func (c *crowd) newestTool() string { return fmt.Sprint("edition", c.edition) }

func (c *crowd) startFace(f *face) {
	port, err := f.port.File()
	Must(c.T, err)
	defer port.Close()
	listener, err := net.FileListener(port)
	Must(c.T, err)
	work := c.Open(workspace.Options{Live: true, OnDemand: true})
	work.Start()
	ctx, cancel := context.WithCancel(c.T.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := gateway.New(ctx, gateway.Options{Workspace: work}).ServeHTTPOn(listener, gatewayToken); err != nil {
			c.T.Error(err)
		}
	})
	f.work = work
	f.stop = func() {
		cancel()
		serving.Wait()
		work.Close()
	}
}

func (c *crowd) restartFace(f *face) {
	f.stop()
	c.startFace(f)
}

// damageMemory replaces the end of each remembered list.
func (c *crowd) damageMemory(random *rand.Rand) {
	paths, err := filepath.Glob(c.Home().StatePath("lists", "*.json"))
	Must(c.T, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			// A gateway has just replaced it.
			continue
		}
		kept := text[:random.IntN(len(text)+1)]
		Must(c.T, os.WriteFile(path, append(kept, "\x00}"...), 0o600))
		c.ledger.damaged++
	}
}

// killServer reaches only a process that some client's Hub has now.
func (c *crowd) killServer(f *face, name string) {
	for _, hub := range f.work.Hub.Branches() {
		if state, err := hub.State(name); err == nil && state.Status == mcp.OK && state.Info.PID > 0 {
			_ = syscall.Kill(state.Info.PID, syscall.SIGKILL)
			return
		}
	}
}

func (c *crowd) causeFault(random *rand.Rand) {
	// A holder is paused for the calls after one fault.
	c.holders.signal(syscall.SIGCONT)
	f := c.faces[random.IntN(len(c.faces))]
	someone := c.clients[random.IntN(len(c.clients))]
	onStdio := c.onStdio()[random.IntN(stdioClients)]
	all := []func(){
		func() { onStdio.signalGateway(syscall.SIGKILL) },
		func() { onStdio.signalGateway(syscall.SIGTERM) },
		func() { c.killServer(f, ownServer) },
		func() { c.killServer(f, sharedServer) },
		func() { c.holders.signal(syscall.SIGKILL) },
		func() { c.holders.signal(syscall.SIGSTOP) },
		c.holders.stop,
		func() { c.restartFace(f) },
		func() { f.work.Hub.Reconnect(ownServer) },
		func() { someone.work.Hub.Reconnect(gate) },
		someone.subscribe,
		c.editTools,
		func() { c.damageMemory(random) },
		func() { c.configure("") },
		func() { c.configure(`"disabledTools": ["sleep"]`) },
		func() { c.configure(`"startWithClient": true`) },
	}
	all[random.IntN(len(all))]()
}

// checkRecovery checks that every client gets back the servers, their newest tools, and its notices.
func (c *crowd) checkRecovery() {
	c.holders.signal(syscall.SIGCONT)
	c.configure("")
	c.editTools()
	c.holders.stop()
	for _, f := range c.faces {
		c.restartFace(f)
	}
	for _, someone := range c.onStdio() {
		someone.work.Hub.Reconnect(gate)
	}
	sharedPIDs := map[int]bool{}
	for _, someone := range c.clients {
		someone.awaitProcess(ownServer)
		sharedPIDs[someone.awaitProcess(sharedServer)] = true
		someone.awaitTool(ownServer + "_" + c.newestTool())
		someone.awaitTool(sharedServer + "_" + c.newestTool())
		someone.subscribe()
		someone.checkOwnServer()
	}
	Equal(c.T, len(sharedPIDs), 1)

	// Subscriptions outlast the holder.
	c.holders.signal(syscall.SIGKILL)
	toucher := c.clients[1]
	for _, someone := range c.clients {
		someone.awaitProcess(sharedServer)
		someone.awaitUpdate(sharedServer, toucher)
	}
	for _, someone := range c.clients {
		if !someone.isBystander() {
			someone.awaitUpdate(ownServer, someone)
		}
	}
}

func (c *crowd) close() {
	for _, someone := range c.clients {
		someone.work.Close()
	}
	for _, f := range c.faces {
		Eventually(c.T, "sessions to give up their servers", func() bool {
			// Only the one client that has no session has no way to say that it has gone.
			return len(f.work.Hub.Branches()) <= 1
		})
		f.stop()
	}
	c.holders.stop()
	gateways := c.Started("home/" + gatewayRecord)
	for _, pid := range slices.Concat(gateways, c.Started(ownServer), c.Started(sharedServer), c.holders.all()) {
		Eventually(c.T, fmt.Sprint("process ", pid, " to end"), func() bool { return !isRunning(pid) })
	}
}

func TestManyClientsKeepToTheirOwnWhileSharedAndIdleServersFail(t *testing.T) {
	if !shared.Supported {
		t.Skip(shared.ErrUnsupported)
	}
	leaksNothing(t, func(t *testing.T) {
		c := newCrowd(t)
		ctx, stop := context.WithCancel(t.Context())
		var calling sync.WaitGroup
		defer calling.Wait()
		defer stop()
		for _, someone := range c.clients {
			someone.subscribe()
			calling.Go(func() { someone.keepCalling(ctx) })
		}
		random := rand.New(rand.NewPCG(*seed, 0))
		for range crowdFaults() {
			c.causeFault(random)
			awaitMore(t, "calls", &c.ledger.calls, callsPerFault*2)
			awaitMore(t, "writes that work", &c.ledger.writes, 1)
			c.ledger.readActivity()
		}
		stop()
		calling.Wait()

		c.checkRecovery()
		c.close()
		c.ledger.check()
	})
}
