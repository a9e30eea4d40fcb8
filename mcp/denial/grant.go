package denial

import "patchbay/internal/sys/confine"

// Kind is what a grant permits.
type Kind int

// These are the kinds of grant.
const (
	Read Kind = iota
	Write
	Host
	Network
)

// Grant is a single one of a server's grants, so that a person can take or leave it.
type Grant struct {
	Kind Kind
	// Target is a path or a host. It is "" for the whole network.
	Target string
}

// Split lists grants one by one.
func Split(grants confine.Grants) []Grant {
	var all []Grant
	add := func(kind Kind, targets []string) {
		for _, target := range targets {
			all = append(all, Grant{Kind: kind, Target: target})
		}
	}
	add(Read, grants.Read)
	add(Write, grants.Write)
	add(Host, grants.Hosts)
	if grants.Network {
		all = append(all, Grant{Kind: Network})
	}
	return all
}

// Join is the reverse of Split.
func Join(all ...Grant) confine.Grants {
	var grants confine.Grants
	for _, grant := range all {
		switch grant.Kind {
		case Read:
			grants.Read = append(grants.Read, grant.Target)
		case Write:
			grants.Write = append(grants.Write, grant.Target)
		case Host:
			grants.Hosts = append(grants.Hosts, grant.Target)
		case Network:
			grants.Network = true
		}
	}
	return grants.Normalized()
}

// Verb says what the grant lets a server do with its target.
func (g Grant) Verb() string {
	switch g.Kind {
	case Read:
		return "read"
	case Write:
		return "write"
	default:
		return "reach"
	}
}
