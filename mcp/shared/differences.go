package shared

import (
	"maps"
	"slices"
)

// Differences names what keeps two launches of one name apart. It holds no value, since any may be a secret.
func (l Launch) Differences(other Launch) []string {
	var differences []string
	if l.File != other.File {
		differences = append(differences, "its config file")
	}
	if l.Command != other.Command {
		differences = append(differences, "its command")
	}
	if !slices.Equal(l.Args, other.Args) {
		differences = append(differences, "its arguments")
	}
	if l.Dir != other.Dir {
		differences = append(differences, "its directory")
	}
	if l.Root != other.Root {
		differences = append(differences, "its project")
	}
	if !l.Confinement.Equal(other.Confinement) || !slices.Equal(l.SetByEntry, other.SetByEntry) {
		differences = append(differences, "its confinement")
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(l.Env)), maps.Keys(other.Env))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		value, set := l.Env[name]
		otherValue, otherSet := other.Env[name]
		if value != otherValue || set != otherSet {
			differences = append(differences, "$"+name)
		}
	}
	return differences
}
