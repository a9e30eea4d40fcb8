//go:build !unix

package denial

// personMay is never asked, since no server is confined here.
func personMay(Grant) bool { return false }
