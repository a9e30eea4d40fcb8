//go:build unix

package denial

import "golang.org/x/sys/unix"

// personMay reports whether the path's own permissions allow what a grant would.
func personMay(grant Grant) bool {
	if grant.Kind == Write {
		return unix.Access(grant.Target, unix.W_OK) == nil
	}
	return unix.Access(grant.Target, unix.R_OK) == nil
}
