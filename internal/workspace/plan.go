package workspace

import (
	"fmt"
	"slices"

	"patchbay/internal/settings"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/trust"
)

// serverPlan is what the files and the policy make of one server name.
type serverPlan struct {
	entry   config.Entry
	verdict trust.Verdict
	// idle is the state of a server that does not run. It is nil for one that does.
	idle *mcp.State
	// review is of a project's entry of this name that may not start.
	review   *trust.Review
	warnings []string
	// inputs is a digest of the variables and the envFile that a running server was given.
	inputs string
}

func (p serverPlan) runs() bool { return p.idle == nil }

func findPlan(plans []serverPlan, name string) (plan serverPlan, found bool) {
	at := slices.IndexFunc(plans, func(plan serverPlan) bool { return plan.entry.Name == name })
	if at < 0 {
		return serverPlan{}, false
	}
	return plans[at], true
}

// planServers merges the files by name. It is the only place that asks the policy.
func planServers(files []config.File, policy trust.Policy) []serverPlan {
	var names []string
	entries := map[string][]config.Entry{}
	for _, file := range files {
		for _, entry := range file.Entries {
			earlier := entries[entry.Name]
			if earlier == nil {
				names = append(names, entry.Name)
			} else if last := len(earlier) - 1; earlier[last].Scope == entry.Scope {
				// Within one scope, the later file replaces the earlier.
				earlier = earlier[:last]
			}
			entries[entry.Name] = append(earlier, entry)
		}
	}
	plans := make([]serverPlan, len(names))
	for i, name := range names {
		plans[i] = planServer(entries[name], policy)
	}
	return plans
}

// planServer takes the entries of one name, lowest first. It picks the highest one that is allowed, so that a
// repository cannot knock out the person's own server.
func planServer(entries []config.Entry, policy trust.Policy) serverPlan {
	var refused []serverPlan
	for at, entry := range slices.Backward(entries) {
		hidesOwnServer := at > 0 && (entries[0].Scope == config.User || entries[0].Scope == config.Plugin)
		plan := planEntry(entry, policy, hidesOwnServer)
		if plan.verdict.Grant.Valid() {
			return plan.inPlaceOf(refused)
		}
		refused = append(refused, plan)
	}
	return refused[0]
}

func planEntry(entry config.Entry, policy trust.Policy, hidesOwnServer bool) serverPlan {
	verdict := policy.Decide(entry)
	entry.Confinement = verdict.Confinement
	plan := serverPlan{entry: entry, verdict: verdict, warnings: slices.Clone(entry.Warnings)}
	if policy.RunsUnconfinedInDcode(entry) {
		plan.warnings = append(plan.warnings, fmt.Sprintf("config.toml has a plain approval of it too, so dcode runs "+
			"it unconfined; `patchbay trust allow %s` takes that away", entry.Name))
	}
	status, reason := whyIdle(entry, verdict, policy.Settings)
	if status == "" {
		return plan
	}
	plan.idle = emptyState(entry, status)
	plan.idle.Reason = reason
	if entry.Scope == config.Plugin && status == mcp.Denied {
		// There is nothing to approve, so there is no review.
		if policy.DeniedBy(entry.Name) == trust.ByPerson {
			plan.idle.Reason += fmt.Sprintf("; `patchbay trust revoke %s` lifts that", entry.Name)
		}
		return plan
	}
	if entry.Err == nil && (status == mcp.Untrusted || status == mcp.Denied) {
		plan.review = new(policy.Review(entry, verdict, hidesOwnServer))
	}
	return plan
}

// inPlaceOf notes the higher entries of the same name that were refused.
func (p serverPlan) inPlaceOf(refused []serverPlan) serverPlan {
	for _, other := range refused {
		p.warnings = append(p.warnings, fmt.Sprintf("the entry of the same name in %s is not used (%s: %s)",
			other.entry.Path, other.idle.Status, other.idle.Reason))
		if p.review == nil {
			p.review = other.review
		}
	}
	return p
}

// whyIdle returns the status of a server that does not run, and "" for one that does.
func whyIdle(entry config.Entry, verdict trust.Verdict, current settings.Settings) (status mcp.Status, reason string) {
	isAdHoc := entry.Scope == config.AdHoc
	switch {
	case verdict.Rule == trust.Denied:
		return mcp.Denied, verdict.Reason
	case isAdHoc && slices.Contains(current.Managed.Disabled, entry.Name):
		return mcp.Disabled, "your administrator has switched it off"
	// The person's own switch is for the configured server of that name.
	case !isAdHoc && current.SwitchedOff(entry.Name):
		return mcp.Disabled, "switched off in [mcp] disabled_servers"
	case entry.Err != nil:
		return mcp.Failed, entry.Err.Error()
	case entry.Disabled:
		return mcp.Disabled, "switched off in its entry"
	case !isAdHoc && entry.IsGateway():
		return mcp.Disabled, "it is patchbay's own gateway, which offers these same servers"
	case verdict.Rule == trust.Stopped:
		return mcp.Failed, verdict.Reason
	case entry.Ambiguous != nil:
		return mcp.Failed, entry.Ambiguity().Error()
	case !verdict.Grant.Valid():
		return mcp.Untrusted, verdict.Reason
	default:
		return "", ""
	}
}

// StatusOf returns the status of a server that a verdict does not allow.
func StatusOf(verdict trust.Verdict) mcp.Status {
	if verdict.Rule == trust.Denied {
		return mcp.Denied
	}
	return mcp.Untrusted
}

// emptyState is the state of a server that the Hub does not have.
func emptyState(entry config.Entry, status mcp.Status) *mcp.State {
	return &mcp.State{Name: entry.Name, Status: status, Catalog: &mcp.Catalog{Filter: entry.Filter}}
}
