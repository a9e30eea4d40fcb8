package confinement

import (
	"slices"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
	"patchbay/mcp/denial"
	"patchbay/mcp/reach"
)

// maxProposed keeps an entry from burying a grant in a list that nobody would read.
const maxProposed = 20

// choice is a grant that the person can tick.
type choice struct {
	grant  denial.Grant
	ticked bool
	// origin says where it comes from.
	origin string
	// hazard says how it undoes confinement, if it does.
	hazard string
	// fault says why it cannot be granted, if it cannot.
	fault error
}

// adviser makes the choices for one server. Its methods look at the disk.
type adviser struct {
	consent Consent
	home    settings.Home
	entry   config.Entry
}

// assess returns a grant as it would be stored, not ticked.
func (a adviser) assess(grant denial.Grant, origin string) choice {
	resolved, err := a.consent.Resolve(denial.Join(grant))
	if err != nil {
		return choice{grant: grant, origin: origin, fault: err}
	}
	hazards := reach.Hazards(resolved, a.home, a.entry.Place.Project)
	return choice{grant: denial.Split(resolved)[0], origin: origin, hazard: strings.Join(hazards, " ")}
}

func (c choice) isHarmless() bool { return c.hazard == "" && c.fault == nil }

// granted lists what the server has now. A path that has come to lead elsewhere is not ticked.
func (a adviser) granted() []choice {
	var all []choice
	for _, grant := range denial.Split(a.entry.Confinement.Grants) {
		c := a.assess(grant, "granted")
		c.ticked = c.fault == nil && c.grant == grant
		if c.grant != grant {
			c.origin = "a granted path now leads here"
		}
		all = append(all, c)
	}
	return all
}

// proposed lists what the entry seems to need, and what it asks for. None is ticked for a server that has been
// confined before, since the person may have declined it then.
func (a adviser) proposed() []choice {
	isFirstTime := !a.entry.Confinement.On
	withoutWishes := a.entry
	withoutWishes.Raw = ""
	var all []choice
	for _, grant := range a.proposal(withoutWishes) {
		origin := "named in its entry"
		if grant.Kind == denial.Host {
			origin = "its package registry"
		}
		c := a.assess(grant, origin)
		c.ticked = isFirstTime && c.isHarmless()
		all = append(all, c)
	}
	for _, grant := range a.proposal(a.entry) {
		c := a.assess(grant, "its entry asks for it")
		c.ticked = isFirstTime && c.isHarmless() && !a.goesFar(c.grant)
		all = append(all, c)
	}
	return all
}

func (a adviser) proposal(entry config.Entry) []denial.Grant {
	grants := denial.Split(reach.Propose(entry, a.home))
	return grants[:min(len(grants), maxProposed)]
}

// goesFar is true of a wish for a whole domain or every port, or to write outside the project.
func (a adviser) goesFar(wish denial.Grant) bool {
	if wish.Kind == denial.Host {
		return strings.Contains(wish.Target, "*")
	}
	return !textfile.Within(a.entry.Place.Project, wish.Target)
}

// refused lists the grants that would mend denials, and after them the wider ones. None is ticked.
func (a adviser) refused(denials []denial.Denial) []choice {
	var all []choice
	for _, refusal := range denials {
		all = append(all, a.assess(refusal.Grant, "was refused"))
	}
	if len(denials) > 0 {
		for _, wider := range denials[0].Wider {
			all = append(all, a.assess(wider, "if it needs more"))
		}
	}
	return all
}

// distinct keeps the first choice of each grant.
func distinct(lists ...[]choice) []choice {
	var all []choice
	for _, c := range slices.Concat(lists...) {
		if indexOf(all, c.grant) < 0 {
			all = append(all, c)
		}
	}
	return all
}

func indexOf(choices []choice, grant denial.Grant) int {
	return slices.IndexFunc(choices, func(c choice) bool { return c.grant == grant })
}

func tickedGrants(choices []choice) confine.Grants {
	var ticked []denial.Grant
	for _, c := range choices {
		if c.ticked {
			ticked = append(ticked, c.grant)
		}
	}
	return denial.Join(ticked...)
}
