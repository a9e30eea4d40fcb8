package trust

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// maxConfinements bounds the record. None makes room for another, since its server would then run unconfined.
const maxConfinements = 2000

// confinement is the person's word that one server is confined. It holds for the server's name in its place, whatever
// the definition becomes. Only the approval in it is bound to a definition.
type confinement struct {
	Name string `json:"name"`
	// Project is set for a project's server, whichever of the project's files defines it.
	Project string `json:"project,omitempty"`
	// File defines the server. One of the person's own is given by its name alone.
	File string `json:"file"`
	// Fingerprint is that of the definition that was confined. A copy in a --mcp-config file is known by it.
	Fingerprint string         `json:"fingerprint"`
	Grants      confine.Grants `json:"grants"`
	// Approval lets a project's server start. It is kept out of config.toml, where dcode would take it for a plain one.
	Approval *Consent `json:"approval,omitempty"`
	// Revoked means that the approval and the grants were withdrawn. The server may be approved afresh in any way, but
	// until then a rule that asks nobody, such as --trust-project-mcp, does not free it.
	Revoked bool `json:"revoked,omitempty"`
}

func (c confinement) isValid() bool {
	isRelative := func(path string) bool { return !filepath.IsAbs(path) }
	hasPlace := c.File != "" && (c.Project == "" || filepath.IsAbs(c.Project))
	return c.Name != "" && hasPlace && !slices.ContainsFunc(slices.Concat(c.Grants.Read, c.Grants.Write), isRelative)
}

// row returns the approval in the form that plain ones have. The confinement must have one.
func (c confinement) row() settings.Approval {
	return settings.Approval{ProjectRoot: c.Project, Name: c.Name, Fingerprint: c.Approval.Fingerprint}
}

// Confinements holds the servers that the person has confined. Its zero value holds none.
type Confinements struct {
	// Err says why the record cannot be read. No local server starts then, since any may be confined.
	Err error

	all  []confinement
	home settings.Home
}

// ConfinementsFile is the record of the servers that are confined.
func ConfinementsFile(home settings.Home) string { return home.StatePath("confined.json") }

func confinementsRecord(home settings.Home) settings.Record[[]confinement] {
	return settings.Record[[]confinement]{Path: ConfinementsFile(home)}
}

// ReadConfinements reads the record.
func ReadConfinements(home settings.Home) Confinements {
	all, err := loadConfinements(ConfinementsFile(home))
	if err != nil {
		err = fmt.Errorf("cannot tell which servers are confined, so no local server starts: %s: %w",
			home.Abbreviate(ConfinementsFile(home)), err)
	}
	return Confinements{Err: err, all: all, home: home}
}

// loadConfinements is stricter than Record.Load, which takes a file that has lost its data for an empty one.
func loadConfinements(path string) ([]confinement, error) {
	const (
		version = 1
		maxSize = 64 << 20
	)
	raw, err := textfile.ReadBytes(path, maxSize)
	switch {
	case textfile.Missing(err):
		return nil, nil
	case err != nil:
		return nil, err
	case gjson.GetBytes(raw, "version").Int() > version:
		return nil, errors.New("it was written by a newer patchbay; upgrade this one")
	}
	var stored struct {
		Version int           `json:"version"`
		Data    []confinement `json:"data"`
	}
	err = json.Unmarshal(raw, &stored)
	isInvalid := func(c confinement) bool { return !c.isValid() }
	if err != nil || stored.Version != version || stored.Data == nil || slices.ContainsFunc(stored.Data, isInvalid) {
		return nil, errors.New("it is damaged. Restore it, or delete it and then confine your servers again, " +
			"since without it your own run unconfined")
	}
	return stored.Data, nil
}

// updateConfinements changes the record under its lock. If change fails, the record keeps what it had.
func updateConfinements(home settings.Home, change func([]confinement) ([]confinement, error)) error {
	if err := ReadConfinements(home).Err; err != nil {
		return err
	}
	var refusal error
	err := confinementsRecord(home).Update(func(all *[]confinement) {
		var changed []confinement
		changed, refusal = change(slices.Clone(*all))
		if refusal == nil && len(changed) > max(maxConfinements, len(*all)) {
			refusal = fmt.Errorf("at most %d servers can be confined; lift the confinement of some", maxConfinements)
		}
		if refusal == nil {
			*all = changed
		}
		// An empty list must not be written as null, which counts as damage.
		*all = append([]confinement{}, *all...)
	})
	return errors.Join(err, refusal)
}

// definingFile tells an entry from others of its name.
func (p Policy) definingFile(entry config.Entry) string {
	home := p.Confined.home
	file := textfile.Resolve(entry.Path)
	// The person's own files go by their names, which stay when the home moves or a link to their dotfiles changes.
	switch {
	case entry.Scope == config.Plugin:
		// A plugin's file moves with each update, and the names of its servers say whose they are.
		return string(config.Plugin)
	case entry.Scope == config.User || filepath.Dir(entry.Path) == home.StatePath("projects"):
		return filepath.Base(entry.Path)
	case entry.Scope == config.Explicit && file == textfile.Resolve(home.MCPFile()):
		return filepath.Base(home.MCPFile())
	}
	return file
}

// isFor returns a test of whether a confinement was made for the server that entry defines.
func (p Policy) isFor(entry config.Entry) func(confinement) bool {
	return func(c confinement) bool {
		switch {
		case c.Name != entry.Name:
			return false
		case c.Project == "":
			return c.File == p.definingFile(entry)
		default:
			isProjects := entry.Scope == config.Project || c.File == p.definingFile(entry)
			return isProjects && p.Project.Owns(settings.Approval{ProjectRoot: c.Project})
		}
	}
}

// confinementOf finds the confinement that was made for a server.
func (p Policy) confinementOf(entry config.Entry) (confinement, bool) {
	at := slices.IndexFunc(p.Confined.all, p.isFor(entry))
	if at < 0 || entry.Remote() {
		return confinement{}, false
	}
	return p.Confined.all[at], true
}

// originalOf finds the confinement of a server that the command line's file only repeats.
func (p Policy) originalOf(entry config.Entry) (confinement, bool) {
	if entry.Remote() || entry.Scope != config.Explicit && entry.Scope != config.Connector {
		return confinement{}, false
	}
	var copied []confinement
	for _, c := range p.Confined.all {
		isSameEntry := c.Name == entry.Name && c.File == p.definingFile(entry)
		if isSameEntry || !c.Revoked && c.Fingerprint == entry.Fingerprint {
			copied = append(copied, c)
		}
	}
	if copied == nil {
		return confinement{}, false
	}
	isOfThisProject := func(c confinement) bool { return c.Project == p.Project.Root }
	return copied[max(0, slices.IndexFunc(copied, isOfThisProject))], true
}

// confinementUnder returns the confinement that a server has when rule decides on it.
func (p Policy) confinementUnder(rule Rule, entry config.Entry) config.Confinement {
	c, found := p.confinementOf(entry)
	owner := cmp.Or(c.Project, c.File)
	if !found {
		c, found = p.originalOf(entry)
		// A copy has the grants of its original, but not its files.
		owner = p.definingFile(entry) + "\n" + p.Project.Root
	}
	isJudgedAfresh := c.Revoked && (rule == Once || rule == Saved || rule == Unapproved || rule == Denied)
	if !found || isJudgedAfresh {
		return config.Confinement{}
	}
	// A repository chooses its server's name, so the digest is too long for it to match another server's.
	const digestLength = 32
	digest := strings.TrimPrefix(jsontext.Digest(jsontext.List([]string{entry.Name, owner})), "sha256:")
	folder := config.MendName(entry.Name) + "-" + digest[:digestLength]
	return entry.Confined(c.Grants, p.Confined.home.StatePath("confined", folder)).Confinement
}

// confinedApproval returns the approval that a confined server has, for whichever definition.
func (p Policy) confinedApproval(entry config.Entry) (Consent, bool) {
	c, found := p.confinementOf(entry)
	if !found || c.Approval == nil {
		return Consent{}, false
	}
	return *c.Approval, true
}

// staysConfined reports whether an approval of entry would be a confined one.
func (p Policy) staysConfined(entry config.Entry) bool {
	c, found := p.confinementOf(entry)
	return found && !c.Revoked
}
