package confine

import "slices"

// Grants widen what a confined program may reach. They are plain data, which is stored and compared.
type Grants struct {
	// Read and Write hold absolute paths of files or folders. What may be written may be read.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// Hosts may be reached through the proxy.
	Hosts []string `json:"hosts,omitempty"`
	// Network grants the whole network, which makes Hosts needless.
	Network bool `json:"network,omitempty"`
}

// IsZero reports whether nothing is granted.
func (g Grants) IsZero() bool {
	return g.Equal(Grants{})
}

// IsOffline reports whether the program reaches no host at all.
func (g Grants) IsOffline() bool {
	return len(g.Hosts) == 0 && !g.Network
}

// NeedsProxy reports whether the program reaches some hosts and not others.
func (g Grants) NeedsProxy() bool {
	return len(g.Hosts) > 0 && !g.Network
}

// With returns the grants of both, sorted and without repeats. It shares no memory with either.
func (g Grants) With(more Grants) Grants {
	return Grants{
		Read:    union(g.Read, more.Read),
		Write:   union(g.Write, more.Write),
		Hosts:   union(g.Hosts, more.Hosts),
		Network: g.Network || more.Network,
	}
}

// Normalized returns the grants sorted and without repeats, so that equal grants are stored alike.
func (g Grants) Normalized() Grants {
	return g.With(Grants{})
}

// Equal reports whether both list the same things, in whatever order.
func (g Grants) Equal(other Grants) bool {
	g = g.Normalized()
	other = other.Normalized()
	samePaths := slices.Equal(g.Read, other.Read) && slices.Equal(g.Write, other.Write)
	return samePaths && slices.Equal(g.Hosts, other.Hosts) && g.Network == other.Network
}

func union(first, second []string) []string {
	all := slices.Concat(first, second)
	slices.Sort(all)
	return slices.Compact(all)
}
