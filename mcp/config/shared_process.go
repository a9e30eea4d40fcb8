package config

import (
	"errors"
	"fmt"
)

// ErrAdHocNotShared refuses to share a server that has no entry.
var ErrAdHocNotShared = errors.New("a server that the command line gives cannot be shared, " +
	"since other clients do not know it. Add it first, with `patchbay mcp add`")

// Sharing is the person's choice that one process serves all of their clients. No config file can set it.
type Sharing struct {
	On bool
	// File stands for the file that defines the server, and tells it from others of its name.
	File string
	// Shell holds the inherited variables of the shell in which the choice was made, sorted by name.
	Shell []Pair
	// AcrossProjects means that the server is not told the project unasked, so that one process can serve them all.
	AcrossProjects bool
}

// CheckShareable says why one process cannot serve all clients of this server, or returns nil.
func (e Entry) CheckShareable() error {
	switch {
	case e.Scope == AdHoc:
		return ErrAdHocNotShared
	case e.Scope == Connector:
		return fmt.Errorf("%q is an agent's connector, which that agent's runs keep to themselves. "+
			"To share such a server, add it with `patchbay mcp add`", e.Name)
	case e.Err != nil:
		return e.Err
	case e.Remote():
		return fmt.Errorf("%q is a remote server, so it has no process here to share", e.Name)
	}
	return nil
}
