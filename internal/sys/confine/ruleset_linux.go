//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"patchbay/internal/text/textfile"
)

// allowed lists the files and folders that have rules, by paths that hold no links.
type allowed struct {
	readable []string
	writable []string
}

// ruleset is a Landlock ruleset that is being filled.
type ruleset struct {
	file       *os.File
	controlled uint64
	allowed    allowed
	// notes tell the person where a grant gives less than it seems to.
	notes []string
}

func newRuleset(version abi) (*ruleset, error) {
	attr := version.controlled()
	fd, err := landlock.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return nil, fmt.Errorf("making a Landlock ruleset: %w", err)
	}
	return &ruleset{file: os.NewFile(uintptr(fd), "ruleset"), controlled: attr.HandledAccessFS}, nil
}

// fill adds the rules of a policy.
func (r *ruleset) fill(policy Policy) error {
	hidden := hiddenPaths(policy.Hidden)
	private, links := resolve(policy.Private)
	granted := textfile.ResolveAll(policy.Grants.Write...)
	for _, link := range links {
		if textfile.WithinAny(granted, link) && !textfile.WithinAny(hidden, link) {
			return fmt.Errorf("its private folder is behind the link %s, which it could change; remove that", link)
		}
	}
	return errors.Join(
		r.addSystem(hidden),
		r.addTree(private, writeRights, below(private, hidden)),
		r.addDefaults(policy, hidden),
		r.addGrants(policy.Grants.Read, readRights, hidden),
		r.addGrants(policy.Grants.Write, writeRights, hidden),
	)
}

// below returns the paths that lie strictly below folder.
func below(folder string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return path == folder || !textfile.Within(folder, path)
	})
}

func (r *ruleset) addSystem(hidden []string) error {
	for device := range strings.FieldsSeq(systemDevices) {
		// These are not listed as writable, since their modes and times are not the program's to change.
		if err := addRule(int(r.file.Fd()), device, fileRights&r.controlled); err != nil {
			return err
		}
	}
	hidden = slices.Concat(hidden, []string{personsHome()})
	for _, path := range systemFolders() {
		if err := r.addTree(path, readRights, below(path, hidden)); err != nil {
			return err
		}
	}
	return nil
}

// addDefaults adds what is read without a grant. A link inside the project or a writable folder widens nothing.
func (r *ruleset) addDefaults(policy Policy, hidden []string) error {
	listed := slices.Concat(policy.Readable, policy.Exempt)
	untrusted := textfile.ResolveAll(slices.Concat(listed, policy.Grants.Write, []string{policy.Private})...)
	for _, path := range listed {
		resolved, links := resolve(path)
		planted := slices.ContainsFunc(links, func(link string) bool {
			return textfile.WithinAny(untrusted, link) && mayBePlanted(link)
		})
		if planted || !filepath.IsAbs(path) {
			continue
		}
		avoided := hidden
		if slices.Contains(policy.Exempt, path) && !slices.Contains(hidden, resolved) {
			avoided = below(resolved, hidden)
		}
		if err := r.addTree(resolved, readRights, avoided); err != nil {
			return err
		}
	}
	return nil
}

// CheckGrants returns the error with which Start would refuse a granted path that has come to lead elsewhere.
func CheckGrants(grants Grants) error {
	for _, path := range slices.Concat(grants.Read, grants.Write) {
		if _, err := resolveGrant(path); err != nil {
			return err
		}
	}
	return nil
}

// resolveGrant follows only the system's own links.
func resolveGrant(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("the grant of %q is not an absolute path; grant it again", path)
	}
	resolved, links := resolve(path)
	if at := slices.IndexFunc(links, mayBePlanted); at >= 0 {
		return "", fmt.Errorf("the grant of %s now leads to %s, through the link %s; remove the link, "+
			"or replace the server's grants: with b in the panel, or `patchbay mcp confine` without --add",
			path, resolved, links[at])
	}
	return resolved, nil
}

func (r *ruleset) addGrants(paths []string, rights uint64, hidden []string) error {
	for _, path := range paths {
		resolved, err := resolveGrant(path)
		if err != nil {
			return err
		}
		if textfile.WithinAny(hidden, resolved) {
			return fmt.Errorf("%s is hidden from every confined server; remove that grant", path)
		}
		if _, err := os.Lstat(resolved); err != nil {
			r.notes = append(r.notes, path+" is granted but was not found; create it, and restart the server")
			continue
		}
		if err := r.addTree(resolved, rights, hidden); err != nil {
			return err
		}
	}
	return nil
}

// addTree allows a path, less what is hidden. A rule covers all below it and cannot be narrowed, so a folder that holds
// something hidden gets no rule, and its other entries each get their own.
func (r *ruleset) addTree(path string, rights uint64, hidden []string) error {
	if textfile.WithinAny(hidden, path) {
		return nil
	}
	inside := below(path, hidden)
	if len(inside) == 0 {
		return r.add(path, rights)
	}
	note := fmt.Sprintf("%s holds %s, which is hidden, so the server cannot list it or add to it; "+
		"it can use the rest of what is there now", path, inside[0])
	if !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
	// What cannot be listed stays out of reach.
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if err := r.addTree(filepath.Join(path, entry.Name()), rights, inside); err != nil {
			return err
		}
	}
	return nil
}

func (r *ruleset) add(path string, rights uint64) error {
	r.allowed.readable = append(r.allowed.readable, path)
	if rights == writeRights {
		r.allowed.writable = append(r.allowed.writable, path)
	}
	return addRule(int(r.file.Fd()), path, rights&r.controlled)
}

// addRule allows a path if it is there. It follows no link, so that none can be slipped in after the path was judged.
func addRule(rulesetFD int, path string, rights uint64) error {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if isOutOfReach(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("opening %s: %w", path, err)
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil {
		return fmt.Errorf("examining %s: %w", path, err)
	}
	if info.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := landlock.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}
	if err := landlock.LandlockAddPathBeneathRule(rulesetFD, &rule, 0); err != nil {
		return fmt.Errorf("allowing %s: %w", path, err)
	}
	return nil
}

func isOutOfReach(err error) bool {
	causes := []error{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.EACCES, unix.ENOTCONN, unix.ESTALE}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}
