package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"patchbay/internal/sys/network"
)

const (
	// nextAddressDelay is how long one address may keep a connection waiting before the next is tried as well.
	nextAddressDelay = 250 * time.Millisecond
	maxAddresses     = 16
	// proxiedLookupTimeout is short, since a network that needs a proxy may leave questions about names unanswered.
	proxiedLookupTimeout = 2 * time.Second
)

// policy decides where connections may go, and makes the direct ones.
type policy struct {
	hosts []Host

	lookUp       func(ctx context.Context, network, name string) ([]netip.Addr, error)
	dial         func(ctx context.Context, network, address string) (net.Conn, error)
	ownAddresses func() ([]net.Addr, error)
}

func newPolicy(texts []string) (policy, error) {
	p := policy{lookUp: net.DefaultResolver.LookupNetIP, dial: network.Dial, ownAddresses: net.InterfaceAddrs}
	for _, text := range texts {
		host, err := ParseHost(text)
		if err != nil {
			return policy{}, err
		}
		p.hosts = append(p.hosts, host)
	}
	return p, nil
}

func (p policy) grants(target Host) bool {
	return slices.ContainsFunc(p.hosts, func(host Host) bool { return host.covers(target) })
}

// admit comes before any lookup, since a question about a name would itself carry data out.
func (p policy) admit(target Host) error {
	if !p.grants(target) {
		return &refusedError{target: target, missing: target}
	}
	return nil
}

// admitProxied judges a target that the person's proxy will look up for itself. All that can be done here is to refuse
// a name that is seen to lead to an address which is not allowed, since the proxy might pick that one.
func (p policy) admitProxied(ctx context.Context, target Host) error {
	if err := p.admit(target); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, proxiedLookupTimeout)
	defer cancel()
	// It is usual that only the proxy can look up outside names.
	addresses, _ := p.addressesOf(ctx, target)
	if _, refused := p.judge(addresses, target.port); len(refused) > 0 {
		return &refusedError{target: target, missing: refused[0]}
	}
	return nil
}

// connect looks the target up once and dials only addresses that it has judged, so a second answer changes nothing.
func (p policy) connect(ctx context.Context, target Host) (net.Conn, error) {
	if err := p.admit(target); err != nil {
		return nil, err
	}
	addresses, err := p.addressesOf(ctx, target)
	if err != nil {
		return nil, err
	}
	allowed, refused := p.judge(addresses, target.port)
	switch {
	case len(allowed) > 0:
		return p.dialFirst(ctx, allowed[:min(len(allowed), maxAddresses)])
	case len(refused) > 0:
		return nil, &refusedError{target: target, missing: refused[0]}
	default:
		return nil, fmt.Errorf("%s has no address", target.name)
	}
}

func (p policy) addressesOf(ctx context.Context, target Host) ([]netip.Addr, error) {
	switch {
	case target.address.IsValid():
		return []netip.Addr{target.address}, nil
	case target.name == localhost:
		return localhostAddresses(), nil
	default:
		return p.lookUp(ctx, "ip", target.name)
	}
}

// judge allows the addresses that are public or were themselves granted.
func (p policy) judge(addresses []netip.Addr, port int) (allowed, refused []Host) {
	own := p.addressesOfThisMachine()
	for _, address := range addresses {
		address = address.Unmap().WithZone("")
		endpoint := Host{address: address, port: port}
		isPublic := !isSpecial(address) && !slices.Contains(own, address)
		if isPublic || p.grants(endpoint) {
			allowed = append(allowed, endpoint)
		} else {
			refused = append(refused, endpoint)
		}
	}
	return allowed, refused
}

// addressesOfThisMachine matter even when they are public, since a connection to one passes no outer firewall.
func (p policy) addressesOfThisMachine() []netip.Addr {
	// Some sandboxes hide the interfaces. The special ranges are refused all the same.
	assigned, _ := p.ownAddresses()
	var own []netip.Addr
	for _, address := range assigned {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr().Unmap())
		}
	}
	return own
}

// attempt is the outcome of dialling one address.
type attempt struct {
	conn net.Conn
	err  error
}

// dialFirst returns the first connection that is made. Attempts overlap, so that broken IPv6 costs only a moment.
func (p policy) dialFirst(ctx context.Context, endpoints []Host) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts := make(chan attempt, len(endpoints))
	var failures []error
	started := 0
	for len(failures) < len(endpoints) {
		if started < len(endpoints) {
			go p.try(ctx, endpoints[started], attempts)
			started++
		}
		select {
		case outcome := <-attempts:
			if outcome.err == nil {
				go discard(attempts, started-len(failures)-1)
				return outcome.conn, nil
			}
			failures = append(failures, outcome.err)
		case <-time.After(nextAddressDelay):
		}
	}
	return nil, errors.Join(failures...)
}

func (p policy) try(ctx context.Context, endpoint Host, attempts chan<- attempt) {
	conn, err := p.dial(ctx, "tcp", endpoint.String())
	attempts <- attempt{conn: conn, err: err}
}

// discard closes the connections that came too late.
func discard(attempts <-chan attempt, count int) {
	for range count {
		if outcome := <-attempts; outcome.err == nil {
			_ = outcome.conn.Close()
		}
	}
}
