package workspace

import (
	"fmt"
	"strings"

	"patchbay/mcp/config"
)

// Adding plans to add servers to the file of a scope, in the spelling that dcode reads too.
func (e *Edits) Adding(scope config.Scope, drafts ...config.Draft) Edit {
	added := addition{scope: scope}
	for _, draft := range drafts {
		added.drafts = append(added.drafts, e.w.Sources.Shared(scope, draft))
	}
	path := e.w.Sources.FileFor(scope)
	edit := Edit{Path: path, Label: e.w.Sources.Shorten(path), scope: scope, change: added}
	if scope == config.Local {
		edit.scope = config.User
	}
	return edit
}

type addition struct {
	scope  config.Scope
	drafts []config.Draft
}

func (a addition) apply(text config.Text) (config.Text, error) {
	for _, draft := range a.drafts {
		err := a.check(draft)
		if err != nil {
			return text, err
		}
		if a.scope == config.User {
			// The switch goes to config.toml, so that either program can switch the server on for both.
			draft = draft.Without("disabled")
		}
		text, err = text.Add(draft.Name, draft.Definition)
		if err != nil {
			return text, err
		}
	}
	return text, nil
}

func (a addition) check(draft config.Draft) error {
	entry, err := draft.Entry()
	if err != nil {
		return err
	}
	if err := entry.CheckAddress(); err != nil {
		return err
	}
	if a.scope != config.Project {
		return nil
	}
	if names := entry.LiteralCredentials(); names != nil {
		const advice = "Move it to your secrets, as `patchbay mcp add --move-secrets` does; or write ${NAME} " +
			"in its place, in single quotes in a shell, and run `patchbay secret set NAME`; or use the user scope"
		return fmt.Errorf("%s of %q is written out, and a project's file is shared. %s",
			strings.Join(names, ", "), draft.Name, advice)
	}
	if entry.Disabled {
		return fmt.Errorf("%q is switched off in its entry, which dcode would ignore. "+
			"Add it without that field, and then run `patchbay mcp disable %[1]s`", draft.Name)
	}
	return nil
}
