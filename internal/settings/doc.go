// Package settings finds, reads and edits the person's settings, which patchbay shares with dcode in ~/.deepagents.
//
// A [Home] says where the files are. [Home.ReadSettings] combines config.toml, the administrator's file, .env and
// the shell's variables into one [Settings]. [Home.EditSettings] changes config.toml, and leaves its layout and
// comments alone. A [Record] is a JSON file of patchbay's own state.
//
// [Home.SetSecret] stores a variable out of sight. [Env.Resolve] finds it after the shell and .env, and is the only
// reader that opens the keyring.
//
// A mistake in a file must never allow what its author meant to forbid. So a file with a bad line is still read as
// far as it can be (salvage.go), and a stray key, which looks like a misspelt or misplaced restriction, either is
// honoured or stops what it may have been about (strays.go).
package settings
