package denial

import (
	"os"
	"path/filepath"
	"slices"

	"patchbay/internal/sys/confine"
	"patchbay/internal/text/sanitize"
	"patchbay/internal/text/textfile"
)

// maxPathBytes keeps a path short enough to be read whole before it is granted.
const maxPathBytes = 300

// judge returns the grant that a refused path calls for, if there is one that is missing and can be given.
func (s *search) judge(mentioned mention) (Denial, bool) {
	path := filepath.Clean(mentioned.path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	grant, ok := s.narrowest(path, mentioned.use)
	if !ok || !s.canOffer(grant) {
		return Denial{}, false
	}
	denial := Denial{Grant: grant}
	if info, err := os.Stat(grant.Target); err == nil && !info.IsDir() {
		denial.Wider = append(denial.Wider, Grant{Kind: grant.Kind, Target: filepath.Dir(grant.Target)})
	}
	if grant.Kind == Read && mentioned.use == opening {
		denial.Wider = append(denial.Wider, Grant{Kind: Write, Target: grant.Target})
	}
	denial.Wider = slices.DeleteFunc(denial.Wider, func(wider Grant) bool { return !s.canOffer(wider) })
	return denial, true
}

// narrowest follows links, so that the person is shown what they would really grant.
func (s *search) narrowest(path string, intent use) (Grant, bool) {
	if !filepath.IsAbs(path) {
		return Grant{}, false
	}
	if intent == relinking {
		return nearestFolder(filepath.Dir(path))
	}
	resolved, err := filepath.EvalSymlinks(path)
	switch {
	case os.IsNotExist(err) && intent != reading:
		// Only creating a missing file is refused, and its folder decides that.
		folder, err := filepath.EvalSymlinks(filepath.Dir(path))
		return Grant{Kind: Write, Target: folder}, err == nil
	case err != nil:
		return Grant{}, false
	}
	read := Grant{Kind: Read, Target: resolved}
	// What it may read already, it can only have opened for writing.
	if intent == writing || intent == opening && s.isGranted(read) {
		return Grant{Kind: Write, Target: resolved}, true
	}
	return read, true
}

// nearestFolder finds where a program that makes several folders at once had to begin.
func nearestFolder(path string) (Grant, bool) {
	for {
		resolved, err := filepath.EvalSymlinks(path)
		if !os.IsNotExist(err) || path == filepath.Dir(path) {
			return Grant{Kind: Write, Target: resolved}, err == nil
		}
		path = filepath.Dir(path)
	}
}

// canOffer leaves out a grant that would change nothing, and one that cannot be shown as it is.
func (s *search) canOffer(grant Grant) bool {
	path := grant.Target
	isLegible := len(path) <= maxPathBytes && sanitize.Strict(path) == path
	isRoot := path == filepath.Dir(path)
	isHidden := textfile.WithinAny(textfile.ResolveAll(s.policy.Hidden...), path)
	if !isLegible || isRoot || isHidden || confine.IsKernels(path) || s.isGranted(grant) {
		return false
	}
	// No grant opens a socket, nor gives a server what the person lacks.
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || info.Mode().IsRegular()) && personMay(grant)
}

func (s *search) isGranted(grant Grant) bool {
	policy := s.policy
	granted := slices.Concat(policy.Grants.Write, []string{policy.Private})
	if grant.Kind == Read {
		granted = slices.Concat(granted, policy.Grants.Read, policy.Readable)
	}
	isSystemRead := grant.Kind == Read && confine.IsSystem(grant.Target)
	return isSystemRead || textfile.WithinAny(textfile.ResolveAll(granted...), grant.Target)
}
