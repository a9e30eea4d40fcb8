// Package egress lets a process reach the hosts that it was granted, and no others.
//
// The process runs in an empty network namespace (namespace_linux.go). Its launcher opens one listening socket there
// and hands it to the parent (enter_linux.go), which serves an HTTP proxy on it (proxy.go, tunnel.go). So no helper
// process stays. The proxy admits a request by its host (host.go), and then by the address that the host leads to
// (policy.go, special.go). What it refuses, it reports (refusal.go).
package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const (
	httpPort  = 80
	httpsPort = 443
	// webPorts and anyPort stand in the place of a port's number.
	webPorts = 0
	anyPort  = -1

	wildcardPrefix = "*."
	localhost      = "localhost"
)

// Host is a name or an address, with the ports that may be used there.
type Host struct {
	// Either name or address is set. The name is lower-case ASCII with no final dot.
	name    string
	address netip.Addr
	// isWildcard means every name below name, and not name itself.
	isWildcard bool
	port       int
}

// ParseHost reads NAME, *.NAME or ADDRESS, each of which may end in :PORT or :*. With neither, the ports are 80 and
// 443. It also takes an http or https URL that has no path.
func ParseHost(text string) (Host, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "://") {
		return parseURL(text)
	}
	if strings.Contains(text, "@") {
		return Host{}, errors.New("a host holds no user name or password; give only what follows the @")
	}
	host, err := parseHostAndPort(text)
	if err != nil {
		return Host{}, fmt.Errorf("%.80q is not a host: %w", text, err)
	}
	return host, nil
}

// Canonical rewrites hosts in the form in which they are stored and compared. It sorts them and drops duplicates.
func Canonical(texts []string) ([]string, error) {
	var canonical []string
	for _, text := range texts {
		host, err := ParseHost(text)
		if err != nil {
			return nil, err
		}
		canonical = append(canonical, host.String())
	}
	slices.Sort(canonical)
	return slices.Compact(canonical), nil
}

// parseURL never quotes the URL in an error, since it may hold a token.
func parseURL(text string) (Host, error) {
	address, err := url.Parse(text)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") {
		return Host{}, errors.New("that URL is not a host; write NAME or NAME:PORT, such as example.com:8443")
	}
	host, err := ParseHost(address.Host)
	if err != nil {
		return Host{}, err
	}
	hasPath := address.Path != "" && address.Path != "/"
	if hasPath || address.RawQuery != "" || address.User != nil {
		return Host{}, fmt.Errorf("a host is granted whole, with no path or login; to grant all of it, write %s", host)
	}
	return host, nil
}

func parseHostAndPort(text string) (Host, error) {
	if strings.Contains(text, "/") {
		return Host{}, errors.New("a path or a range of addresses cannot be granted; give one name or address")
	}
	name, portText, err := net.SplitHostPort(text)
	if err != nil {
		return parseNameOrAddress(trimBrackets(text))
	}
	host, err := parseNameOrAddress(name)
	if err != nil {
		return Host{}, err
	}
	host.port, err = parsePort(portText)
	return host, err
}

func trimBrackets(text string) string {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		return text[1 : len(text)-1]
	}
	return text
}

func parsePort(text string) (int, error) {
	if text == "*" {
		return anyPort, nil
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("a port is a number from 1 to 65535, or * for any")
	}
	return int(port), nil
}

func parseNameOrAddress(text string) (Host, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		if address.Zone() != "" {
			return Host{}, errors.New("an address with a zone cannot be granted")
		}
		return Host{address: address.Unmap()}, nil
	}
	text, isWildcard := strings.CutPrefix(text, wildcardPrefix)
	if strings.Contains(text, "*") {
		return Host{}, errors.New("a wildcard is written *.example.com; for every host, use --network")
	}
	name, err := parseName(text)
	if err != nil {
		return Host{}, err
	}
	if isWildcard && !strings.Contains(name, ".") {
		return Host{}, errors.New("a wildcard needs a domain, as in *.example.com; for every host, use --network")
	}
	return Host{name: name, isWildcard: isWildcard}, nil
}

func parseName(text string) (string, error) {
	// The strict rules would refuse underscores and names such as r3---sn, both of which are in use.
	profile := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	name, err := profile.ToASCII(text)
	name = strings.TrimSuffix(name, ".")
	if err != nil || !utf8.ValidString(text) || !isDomainName(name) {
		return "", errors.New("write one name or address, such as example.com, *.example.com or 192.0.2.7:8080")
	}
	if endsInNumber(name) {
		return "", errors.New("write an IPv4 address as four numbers up to 255, with no leading zeros")
	}
	return name, nil
}

func isDomainName(name string) bool {
	const (
		maxNameBytes  = 253
		maxLabelBytes = 63
		labelBytes    = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	)
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabelBytes || strings.Trim(label, labelBytes) != "" {
			return false
		}
	}
	return len(name) <= maxNameBytes && !strings.HasPrefix(name, "-")
}

// endsInNumber finds names such as 127.1 and 0x7f000001, which resolvers and proxies take for addresses.
func endsInNumber(name string) bool {
	last := name[strings.LastIndex(name, ".")+1:]
	if digits, isHex := strings.CutPrefix(last, "0x"); isHex {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(last, "0123456789") == ""
}

// String returns the canonical form. It is ASCII, so that no name can pass for another.
func (h Host) String() string {
	switch {
	case h.port == anyPort:
		return net.JoinHostPort(h.withoutPort(), "*")
	case h.port != webPorts:
		return net.JoinHostPort(h.withoutPort(), strconv.Itoa(h.port))
	default:
		return h.withoutPort()
	}
}

func (h Host) withoutPort() string {
	switch {
	case h.address.IsValid():
		return h.address.String()
	case h.isWildcard:
		return wildcardPrefix + h.name
	default:
		return h.name
	}
}

// Describe says in plain words what the host covers.
func (h Host) Describe() string {
	place := h.withoutPort()
	if h.isWildcard {
		place = "every name below " + h.name
	}
	switch h.port {
	case anyPort:
		return place + " on any port"
	case webPorts:
		return place + " on ports 80 and 443"
	default:
		return fmt.Sprintf("%s on port %d", place, h.port)
	}
}

// IsLocal reports whether the host is this machine, or an address that is not on the public internet.
func (h Host) IsLocal() bool {
	return h.name == localhost || (h.address.IsValid() && isSpecial(h.address))
}

// isSingle reports whether the host names one place, as a request must.
func (h Host) isSingle() bool { return !h.isWildcard && h.port != anyPort }

// covers reports whether a grant of h allows a connection to target, which has one port.
func (h Host) covers(target Host) bool {
	switch {
	case !h.coversPort(target.port):
		return false
	case h.isWildcard:
		return strings.HasSuffix(target.name, "."+h.name)
	case h.name == localhost && target.address.IsValid():
		return slices.Contains(localhostAddresses(), target.address)
	default:
		return h.name == target.name && h.address == target.address
	}
}

func (h Host) coversPort(port int) bool {
	if h.port == webPorts {
		return isWebPort(port)
	}
	return h.port == anyPort || h.port == port
}

func isWebPort(port int) bool { return port == httpPort || port == httpsPort }

func localhostAddresses() []netip.Addr {
	return []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.IPv6Loopback()}
}
