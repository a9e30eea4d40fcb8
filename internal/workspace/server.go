package workspace

import (
	"cmp"
	"fmt"
	"strings"

	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
	"patchbay/trust"
)

// Server is one server name in a Snapshot, whether or not it runs.
type Server struct {
	*mcp.State
	Entry config.Entry
	// Rule is the one that decided whether it is trusted.
	Rule trust.Rule
	// Allowed means that it may run: it is trusted and switched on, and its entry is valid.
	Allowed bool
	// Review is of a project's entry of this name that may not start.
	Review   *trust.Review
	Warnings []string
	// FilterForRun means that the filter in use was applied for this run, and is not the file's.
	FilterForRun bool
	// Login says how the login in use is stored. It is "" if there is none.
	Login string

	// leftOut means that it is off only because the gateway's --only does not name it.
	leftOut bool
}

// Unavailable says why the server cannot be used, or returns nil if it can.
func (s *Server) Unavailable() error {
	if s.Status.Offers() {
		return nil
	}
	err := &mcp.UnavailableError{Server: s.Name, Status: s.Status, Reason: s.Reason}
	if s.leftOut {
		return fmt.Errorf("%w. To give it to this client, name it with --only too", err)
	}
	if s.Entry.Scope == config.AdHoc {
		err.LoginCommand = s.Entry.Advice("login")
		return err
	}
	if s.Status == mcp.Disabled && !s.Allowed && !s.Entry.IsGateway() {
		return fmt.Errorf("%w. Switch it on with `%s`", err, s.Entry.CommandLine("enable"))
	}
	return err
}

// Label returns the name to show where there is little room.
func (s *Server) Label() string { return cmp.Or(s.Entry.ShortName, s.Name) }

// Headline returns the first line of the reason for the server's status.
func (s *Server) Headline() string {
	headline, _, _ := strings.Cut(s.Reason, "\n")
	return headline
}

// Transport returns the one in use, or else the one that is configured.
func (s *Server) Transport() config.Transport {
	if s.Status == mcp.OK {
		return s.Info.Transport
	}
	return s.Entry.Transport
}

// UsesOAuth reports whether a person can log in to the server, for the first time or again.
func (s *Server) UsesOAuth() bool {
	if !s.Allowed || s.Entry.OAuth.Grant == config.GrantClientCredentials {
		return false
	}
	return s.Entry.NeedsLogin || s.Status == mcp.Unauthenticated || s.Login != ""
}

// ReadOnly reports whether a tool may be called, and counts as read-only.
func (s *Server) ReadOnly(name string) bool {
	definition, err := s.Catalog.Find(s.Name, name)
	return err == nil && s.CountsAsReadOnly(definition)
}

// CountsAsReadOnly does not believe a claim that the tool has added since the person last accepted it.
func (s *Server) CountsAsReadOnly(definition tool.Definition) bool {
	drift, changed := s.Catalog.Drifts[definition.Name]
	if !changed {
		drift, changed = s.Catalog.Edited[definition.Name]
	}
	return definition.ReadOnly && (!changed || drift.WasReadOnly)
}

// SharingNotices returns what the person should know of the shared process in use.
func (s *Server) SharingNotices() []string {
	if s.Status != mcp.OK {
		return nil
	}
	return s.Info.Notices.All()
}
