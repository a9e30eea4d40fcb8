package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
)

const (
	publicAddress = "93.184.215.14"
	ownAddress    = "93.184.215.99"
)

// fakeNetwork stands in for the resolver and the dialler, so that no test reaches an address that it did not open.
type fakeNetwork struct {
	// answer is the addresses of every name.
	answer string
	// origin is the listener to which every address leads. If it is "", the connection leads nowhere.
	origin string
	// silent is an address that never answers.
	silent string

	mu       sync.Mutex
	lookedUp []string
	dialled  []string
}

func (f *fakeNetwork) policy(t testing.TB, hosts string) policy {
	t.Helper()
	rules, err := newPolicy(strings.Fields(hosts))
	if err != nil {
		t.Fatal(err)
	}
	rules.lookUp = f.lookUp
	rules.dial = f.dial
	rules.ownAddresses = func() ([]net.Addr, error) {
		return []net.Addr{&net.IPNet{IP: net.ParseIP(ownAddress), Mask: net.CIDRMask(24, 32)}}, nil
	}
	return rules
}

func (f *fakeNetwork) lookUp(_ context.Context, _, name string) ([]netip.Addr, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lookedUp = append(f.lookedUp, name)
	if f.answer == "" {
		return nil, errors.New("no such host")
	}
	var addresses []netip.Addr
	for text := range strings.FieldsSeq(f.answer) {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	return addresses, nil
}

func (f *fakeNetwork) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if address == f.silent {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dialled = append(f.dialled, address)
	if f.origin == "" {
		conn, _ := net.Pipe()
		return conn, nil
	}
	return net.Dial(network, f.origin)
}

func (f *fakeNetwork) seen() (lookedUp, dialled string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(f.lookedUp, " "), strings.Join(f.dialled, " ")
}

func TestANameLeadsOnlyToAddressesThatArePublicOrGranted(t *testing.T) {
	tests := map[string]struct{ alsoGranted, answer, dialled, missing string }{
		"public":          {answer: publicAddress, dialled: publicAddress + ":443"},
		"public by NAT64": {answer: "64:ff9b::808:808", dialled: "[64:ff9b::808:808]:443"},
		"loopback":        {answer: "127.0.0.1", missing: "127.0.0.1:443"},
		"mapped":          {answer: "::ffff:169.254.169.254", missing: "169.254.169.254:443"},
		"NAT64":           {answer: "64:ff9b::a00:1", missing: "[64:ff9b::a00:1]:443"},
		"with a zone":     {answer: "fe80::1%eth0", missing: "[fe80::1]:443"},
		"this machine":    {answer: ownAddress, missing: ownAddress + ":443"},
		"mixed":           {answer: "10.0.0.1 " + publicAddress, dialled: publicAddress + ":443"},
		"granted":         {alsoGranted: "10.0.0.1", answer: "10.0.0.1", dialled: "10.0.0.1:443"},
		"another port":    {alsoGranted: "10.0.0.1:81", answer: "10.0.0.1", missing: "10.0.0.1:443"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			fake := &fakeNetwork{answer: test.answer}
			_, err := fake.policy(t, "a.test "+test.alsoGranted).connect(t.Context(), mustParse(t, "a.test:443"))
			missing := ""
			if refused, ok := errors.AsType[*refusedError](err); ok {
				missing = refused.missing.String()
			}
			lookedUp, dialled := fake.seen()
			if lookedUp != "a.test" || dialled != test.dialled || missing != test.missing {
				t.Errorf("looked up %q, dialled %q, and got %v", lookedUp, dialled, err)
			}
		})
	}
}

func TestANameThatIsNotGrantedIsNotLookedUp(t *testing.T) {
	fake := &fakeNetwork{answer: publicAddress}
	rules := fake.policy(t, "a.test")
	target := mustParse(t, "data.b.test:443")
	_, directErr := rules.connect(t.Context(), target)
	proxiedErr := rules.admitProxied(t.Context(), target)
	if lookedUp, dialled := fake.seen(); directErr == nil || proxiedErr == nil || lookedUp+dialled != "" {
		t.Errorf("looked up %q, dialled %q, and got %v and %v", lookedUp, dialled, directErr, proxiedErr)
	}
}

func TestASilentAddressDoesNotHoldUpTheNext(t *testing.T) {
	fake := &fakeNetwork{answer: "2001:4860::1 " + publicAddress, silent: "[2001:4860::1]:443"}
	if _, err := fake.policy(t, "a.test").connect(t.Context(), mustParse(t, "a.test:443")); err != nil {
		t.Error(err)
	}
}
