package trust

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/config"
)

// Review is what a person needs in order to judge a project's server.
type Review struct {
	Entry config.Entry
	Verdict
	// ReplacesOwn means that the person has a server of the same name.
	ReplacesOwn bool
	// Approved is the definition that the person agreed to before, if that is known.
	Approved string
	// Obstacle says why the person's own approval would not start the server.
	Obstacle string
	// StoredSecrets names the secrets that the person has stored, some of which the entry may read.
	StoredSecrets []string
}

// Review prepares the review of an entry that verdict does not allow.
func (p Policy) Review(entry config.Entry, verdict Verdict, replacesOwn bool) Review {
	consent, _ := p.lastConsent(entry)
	entry.Confinement = p.confinementUnder(Saved, entry)
	return Review{
		Entry:       entry,
		Verdict:     verdict,
		ReplacesOwn: replacesOwn,
		Approved:    consent.Definition,
		Obstacle:    p.obstacle(entry),

		StoredSecrets: p.Settings.Env.SecretNames(),
	}
}

func (p Policy) obstacle(entry config.Entry) string {
	if source := p.DeniedBy(entry.Name); source != "" && source != ByPerson {
		return fmt.Sprintf("it is denied by %s", source)
	}
	if err := p.Settings.CheckServers(); err != nil {
		return err.Error()
	}
	if p.Settings.Err != nil {
		return p.Settings.Err.Error()
	}
	if p.Confined.Err != nil && !entry.Remote() {
		return p.Confined.Err.Error()
	}
	if p.Settings.Managed.HasApprovals {
		return "only your administrator can approve project servers"
	}
	return ""
}

// Diff compares the definition with the approved one, and is "" if there is none or no change.
func (r Review) Diff() string {
	if r.Approved == "" {
		return ""
	}
	return diffJSON(r.Approved, r.Entry.Raw)
}

func diffJSON(before, after string) string {
	layout := func(raw string) string {
		if raw == "" {
			return ""
		}
		return jsontext.Indent(jsontext.Canonical(raw)) + "\n"
	}
	return udiff.Unified("before", "after", layout(before), layout(after))
}

func changedFields(before, after string) string {
	if before == "" {
		return "its definition"
	}
	old := jsontext.Fields(gjson.Parse(before))
	current := jsontext.Fields(gjson.Parse(after))
	all := maps.Clone(old)
	maps.Copy(all, current)
	var changed []string
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if jsontext.Canonical(old[key].Raw) != jsontext.Canonical(current[key].Raw) {
			changed = append(changed, key)
		}
	}
	return cmp.Or(strings.Join(changed, ", "), "its definition")
}

// Consequence is one thing that agreeing would mean.
type Consequence struct {
	Text  string
	Risky bool
}

// Consequences says plainly what agreeing means. It reads no variable and no file, and looks up no name.
func (r Review) Consequences() []Consequence {
	spec := r.Entry.Spec
	action := "Runs a program on this machine, with all your access to files and the network."
	if spec.Confinement.On {
		action = "Runs a program on this machine, confined to its grants."
	}
	if spec.Remote() {
		action = "Connects to " + destination(spec.URL) + ", and sends it the arguments of each call."
	}
	all := []Consequence{{Text: action}}
	all = append(all, disclosures(spec, r.StoredSecrets)...)
	all = append(all, loginRisks(spec)...)
	if spec.Roots {
		all = append(all, Consequence{Text: "It is told the path of this project."})
	}
	for _, hazard := range hazards(spec) {
		all = append(all, risk("%s", hazard))
	}
	if r.ReplacesOwn {
		all = append(all, risk("It replaces your own server %q in this project.", spec.Name))
	}
	return all
}

// disclosures lists the person's variables and files that the server would read, and where they would go.
func disclosures(spec config.Spec, storedSecrets []string) []Consequence {
	host := destination(spec.URL)
	toServer := "given to that program"
	if spec.Remote() {
		toServer = "sent to " + host
	}
	var all []Consequence
	for _, reference := range slices.Compact(spec.References()) {
		where := toServer
		if reference.ForLogin {
			where = "sent to " + loginService(spec)
		}
		kind := "variable"
		if slices.Contains(storedSecrets, reference.Variable) {
			kind = "stored secret"
		}
		all = append(all, risk("Your %s %s is read, and %s (%s).", kind, reference.Variable, where, reference.Field))
	}
	if spec.EnvFile != "" {
		all = append(all, risk("The file %s is read, and every variable in it is %s.", spec.EnvFile, toServer))
	}
	if keyFile := spec.OAuth.PrivateKeyFile; keyFile != "" {
		const format = "The key in %s is read, and signs a login for the service that %s names."
		all = append(all, risk(format, keyFile, host))
	}
	return all
}

func risk(format string, args ...any) Consequence {
	return Consequence{Text: fmt.Sprintf(format, args...), Risky: true}
}

// destination names the host of an address, without expanding any variable in it.
func destination(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || strings.Contains(parsed.Host, "$") {
		return "the address that " + address + " expands to"
	}
	return parsed.Host
}
