package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"patchbay/internal/settings"
	"patchbay/internal/sys/seal"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

const (
	privateFile   = 0o600
	privateFolder = 0o700
)

// loginFiles is the files of one server's login. If both the plain and the sealed file exist, the newer one counts.
type loginFiles struct {
	store *Store
	// plainPath is dcode's token file.
	plainPath string
	// sealedPath is patchbay's own file, which is encrypted.
	sealedPath string
	hints      settings.Record[hints]
}

func (s *Store) filesOf(launch config.Launch) loginFiles {
	if launch.OAuth.Isolated {
		// No address holds a line break, so no other entry can arrive at this name.
		return s.filesNamed(launch.Name, launch.URL+"\n"+launch.OAuth.Routing())
	}
	byAddress := s.filesNamed(launch.Name, launch.URL)
	if launch.OAuth.ClientID == "" || !isSlack(launch.URL) {
		return byAddress
	}
	// dcode keeps a Slack login for each client id, and writes the pair as Python does. An older login stays in use
	// until there is such a one.
	pair := "[" + jsontext.Quote(launch.URL) + ", " + jsontext.Quote(launch.OAuth.ClientID) + "]"
	byClient := s.filesNamed(launch.Name, pair)
	if byAddress.stamp().hasAny() && !byClient.stamp().hasAny() {
		return byAddress
	}
	return byClient
}

func (s *Store) filesNamed(server, identity string) loginFiles {
	name := server + "-" + jsontext.ShortDigest(identity) + ".json"
	return loginFiles{
		store:      s,
		plainPath:  filepath.Join(s.opts.Home.TokenDir(), name),
		sealedPath: s.opts.Home.StatePath("tokens", name),
		hints:      settings.Record[hints]{Path: s.opts.Home.StatePath("logins", name)},
	}
}

// storedLogin is a record, along with how it is stored.
type storedLogin struct {
	record
	// keyName names the key that seals the record. It is "" for a record in the plain file.
	keyName string
}

func (l storedLogin) isSealed() bool { return l.keyName != "" }

// stamp changes whenever either file does. Its number for a file is zero if the file is missing, and is greater for
// a file that was written later.
type stamp struct{ plain, sealed int64 }

func (s stamp) hasSealed() bool { return s.sealed != 0 }
func (s stamp) hasAny() bool    { return s != stamp{} }

func (f loginFiles) stamp() stamp {
	return stamp{plain: stampOf(f.plainPath), sealed: stampOf(f.sealedPath)}
}

func stampOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano() + info.Size()
}

// lock takes the lock that dcode takes for the plain file. For patchbay it covers the sealed file too.
func (f loginFiles) lock(ctx context.Context) (unlock func(), err error) {
	unlock, err = textfile.Lock(ctx, f.plainPath+".lock")
	if err != nil {
		return nil, err
	}
	_ = os.Chmod(filepath.Dir(f.plainPath), privateFolder) // The files in it are private in any case.
	return unlock, nil
}

// load reads the newer login, which is empty if there is none. It touches the keyring only for a sealed one.
func (f loginFiles) load(ctx context.Context) (storedLogin, error) {
	if login, found := f.store.unsaved.get(f); found {
		return login, nil
	}
	plain, err := f.readPlain()
	now := f.stamp()
	plainIsNewer := plain.accessToken() != "" && now.plain > now.sealed
	if now.hasSealed() && !plainIsNewer {
		return f.readSealed(ctx)
	}
	f.store.maskSecrets(plain)
	return storedLogin{record: plain}, err
}

func (f loginFiles) readPlain() (record, error) {
	text, err := textfile.Read(f.plainPath)
	switch {
	case textfile.Missing(err):
		return "", nil
	case err != nil:
		return "", lastingOutage(fmt.Errorf("cannot read %s: %w", f.plainPath, err))
	case !json.Valid([]byte(text)) || !gjson.Parse(text).IsObject():
		return "", &RequiredError{Reason: "the saved login in " + f.plainPath + " is damaged"}
	case gjson.Get(text, "version").Int() > 1:
		return "", lastingOutage(fmt.Errorf("%s was written by a newer program; upgrade patchbay", f.plainPath))
	}
	return record(text), nil
}

func (f loginFiles) readSealed(ctx context.Context) (storedLogin, error) {
	sealed, err := f.sealedRecord().Load()
	if err != nil {
		return storedLogin{}, lastingOutage(err)
	}
	text, err := f.store.keys.Open(ctx, sealed, f.sealPurpose())
	switch {
	case errors.Is(err, seal.ErrNoKeyring) || errors.Is(err, seal.ErrKeyGone):
		return storedLogin{}, &RequiredError{Reason: "its login is sealed, and " + err.Error()}
	case errors.Is(err, seal.ErrDamaged):
		return storedLogin{}, &RequiredError{Reason: "its sealed login is damaged"}
	case err != nil:
		return storedLogin{}, explainLocked(err)
	}
	login := storedLogin{record: record(text), keyName: sealed.KeyName}
	f.store.maskSecrets(login.record)
	return login, nil
}

func (f loginFiles) sealedRecord() settings.Record[seal.Box] {
	return settings.Record[seal.Box]{Path: f.sealedPath}
}

// sealPurpose ties a sealed login to the name of its file, so that it cannot be moved to another server.
func (f loginFiles) sealPurpose() string { return filepath.Base(f.sealedPath) }

// save writes a login to the file that it belongs in. The caller holds the lock.
func (f loginFiles) save(ctx context.Context, login storedLogin) error {
	f.store.maskSecrets(login.record)
	if !login.isSealed() {
		return textfile.Replace(f.plainPath, []byte(login.record), privateFile)
	}
	sealed, err := f.store.keys.Seal(ctx, login.keyName, f.sealPurpose(), string(login.record))
	if err != nil {
		return explainLocked(err)
	}
	return f.sealedRecord().Update(func(stored *seal.Box) { *stored = sealed })
}

// loadForNewLogin returns the record that a new login replaces, and says how the new one is to be stored. A login
// stays in the file that it is in. The first one is sealed if there is a keyring.
func (f loginFiles) loadForNewLogin(ctx context.Context) (storedLogin, error) {
	if f.store.tokensInFiles() {
		plain, err := f.readPlain()
		return storedLogin{record: plain}, ignoreRequired(err)
	}
	login, err := f.load(ctx)
	err = ignoreRequired(err)
	if err != nil || login.record != "" {
		return login, err
	}
	keyName, err := f.store.keys.Current(ctx)
	if errors.Is(err, seal.ErrNoKeyring) {
		return storedLogin{}, nil
	}
	return storedLogin{keyName: keyName}, explainLocked(err)
}

// ignoreRequired drops an error that a new login mends.
func ignoreRequired(err error) error {
	if _, required := errors.AsType[*RequiredError](err); required {
		return nil
	}
	return err
}

// removeSuperseded deletes the file that a new login was not saved in. If that fails, the newer file still wins.
func (f loginFiles) removeSuperseded(saved storedLogin) {
	if saved.isSealed() {
		_ = os.Remove(f.plainPath)
	} else if f.store.tokensInFiles() {
		_ = os.Remove(f.sealedPath)
	}
}
