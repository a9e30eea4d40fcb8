package egress

import (
	"net/netip"
	"strings"
)

const (
	// globalIPv6 is the only part of IPv6 that is given out for the public internet.
	globalIPv6 = "2000::/3"
	// nat64 holds the addresses that a gateway translates to the IPv4 address in their last four bytes.
	nat64 = "64:ff9b::/96"
	// specialRanges follow IANA's registries of special-purpose addresses. They include Teredo and 6to4, which wrap
	// IPv4 addresses. The single address looks public, but is how a machine on Azure reaches its host.
	specialRanges = `
		0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
		192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4
		168.63.129.16/32
		2001::/23 2001:db8::/32 2002::/16 3fff::/20`
)

// isSpecial reports whether an address is anything but an ordinary one on the public internet.
func isSpecial(address netip.Addr) bool {
	address = address.Unmap()
	if netip.MustParsePrefix(nat64).Contains(address) {
		bytes := address.As16()
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	if !address.Is4() && !netip.MustParsePrefix(globalIPv6).Contains(address) {
		return true
	}
	for prefix := range strings.FieldsSeq(specialRanges) {
		if netip.MustParsePrefix(prefix).Contains(address) {
			return true
		}
	}
	return false
}
