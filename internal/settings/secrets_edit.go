package settings

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/seal"
	"patchbay/internal/text/textfile"
)

const commentedOutNotice = " The value that you wrote there is kept as a comment."

// Secret describes a stored secret, and never holds its value.
type Secret struct {
	Name string
	// Sealed means that it is under the keyring. Otherwise it is in .env.
	Sealed bool
	// HiddenBy names what sets the same variable and comes first: "your shell", or the path of .env. It may be "".
	HiddenBy string

	// envFile is the path of .env as it is shown.
	envFile string
	// whyUnsealed says why it has just gone to .env. It is "" if the person asked for that.
	whyUnsealed string
	// replaced means that it has just taken the place of a stored value.
	replaced bool
	// commentedOut means that the person's own lines for it in .env have just been turned into comments.
	commentedOut bool
}

// Where says where the secret is, in a few words.
func (s Secret) Where() string {
	if s.Sealed {
		return "sealed under your keyring"
	}
	return "in " + s.envFile
}

// Report tells the person who has just stored the secret where it went, and what became of any earlier value.
func (s Secret) Report() string {
	stored := "Stored " + s.Name
	switch {
	case s.Sealed:
		stored += ", " + s.Where() + ". dcode cannot read it there."
	case s.whyUnsealed != "":
		stored += " " + s.Where() + ", which only you can read, since " + s.whyUnsealed + "."
	default:
		stored += " " + s.Where() + ", which only you can read."
	}
	switch {
	case s.commentedOut:
		return stored + commentedOutNotice
	case s.replaced:
		return stored + " It replaces the earlier value."
	}
	return stored
}

// DeletionReport is Report for a secret that has just been deleted.
func (s Secret) DeletionReport() string {
	deleted := "Deleted " + s.Name + ", which was " + s.Where() + "."
	if s.commentedOut {
		return deleted + commentedOutNotice
	}
	return deleted
}

// Warning says that another value is used in place of the secret, or is "".
func (s Secret) Warning() string {
	if s.HiddenBy == "" {
		return ""
	}
	return fmt.Sprintf("%s is also set in %s, and that value comes first. Remove it there to use the stored one.",
		s.Name, s.HiddenBy)
}

// Secrets lists the stored secrets by name. It does not open the keyring.
func (h Home) Secrets() ([]Secret, error) {
	stored := h.readSecrets()
	file := h.readEnvFile()
	var secrets []Secret
	for _, name := range (Env{secrets: stored}).SecretNames() {
		isSealed := stored.byName[name].isSealed()
		// The person may have taken the line out of .env.
		_, isInFile := file.Lookup(name)
		if isSealed || isInFile || file.mayHaveLost(name) {
			secrets = append(secrets, h.describeSecret(name, isSealed, file))
		}
	}
	return secrets, stored.err
}

func (h Home) describeSecret(name string, isSealed bool, file Env) Secret {
	secret := Secret{Name: name, Sealed: isSealed, envFile: h.Abbreviate(h.EnvFile())}
	if _, set := h.Shell.Lookup(name); set {
		secret.HiddenBy = "your shell"
	} else if isSealed && file.Get(name) != "" {
		secret.HiddenBy = secret.envFile
	}
	return secret
}

// SetSecret stores a value that ${name} then finds. It is sealed, unless there is no keyring, config.toml says to use
// none, or the secret is in .env already. If the keyring is locked, nothing changes. It may block for seconds.
func (h Home) SetSecret(ctx context.Context, name, value string) (Secret, error) {
	return h.storeSecret(ctx, name, value, true)
}

// SetSecretInEnvFile is SetSecret for a value that must be in .env, where dcode can read it.
func (h Home) SetSecretInEnvFile(ctx context.Context, name, value string) (Secret, error) {
	return h.storeSecret(ctx, name, value, false)
}

func (h Home) storeSecret(ctx context.Context, name, value string, maySeal bool) (Secret, error) {
	if err := errors.Join(CheckSecretName(name), CheckSecret(value)); err != nil {
		return Secret{}, err
	}
	name = envvars.FoldName(name)
	h.maskSecret(name, value)
	unlock, err := h.lockSecrets(ctx)
	if err != nil {
		return Secret{}, err
	}
	defer unlock()
	all, err := h.Secrets()
	if err != nil {
		return Secret{}, err
	}
	earlier, found := findSecret(all, name)
	if !found && len(all) >= maxSecrets {
		return Secret{}, fmt.Errorf("there are %d secrets already. Delete one that you no longer need", maxSecrets)
	}
	isInFile := found && !earlier.Sealed
	secret, err := h.placeSecret(ctx, newSecret{name: name, value: value, maySeal: maySeal, isInFile: isInFile})
	secret.replaced = found
	return secret, err
}

// newSecret is a value that is about to be stored.
type newSecret struct {
	name, value string
	maySeal     bool
	// isInFile means that a secret of this name is stored in .env.
	isInFile bool
}

func (h Home) placeSecret(ctx context.Context, given newSecret) (Secret, error) {
	switch {
	case !given.maySeal:
		return h.storeInEnvFile(given, "")
	case isReadBeforeKeyring(given.name):
		return h.storeInEnvFile(given, "patchbay reads it at every start")
	case h.ReadSettings().TokensInFiles:
		return h.storeInEnvFile(given, `config.toml has token_store = "file"`)
	case given.isInFile:
		// dcode may depend on the value being there.
		return h.storeInEnvFile(given, "it was there already")
	}
	secret, err := h.storeSealed(ctx, given.name, given.value)
	if errors.Is(err, seal.ErrNoKeyring) {
		return h.storeInEnvFile(given, seal.ErrNoKeyring.Error())
	}
	return secret, err
}

// lockSecrets makes a change to both the record and .env one step for other writers.
func (h Home) lockSecrets(ctx context.Context) (unlock func(), err error) {
	return textfile.Lock(ctx, h.StatePath("secrets.lock"))
}

func findSecret(all []Secret, name string) (secret Secret, found bool) {
	at := slices.IndexFunc(all, func(other Secret) bool { return other.Name == name })
	if at < 0 {
		return Secret{}, false
	}
	return all[at], true
}

func (h Home) storeSealed(ctx context.Context, name, value string) (Secret, error) {
	keys := h.secretKeys()
	keyName, err := keys.Current(ctx)
	if _, locked := errors.AsType[*seal.LockedError](err); locked {
		const format = "%w. Unlock it and try again, or use `patchbay secret set %s --dotenv`"
		return Secret{}, fmt.Errorf(format, err, name)
	}
	if err != nil {
		return Secret{}, err
	}
	box, err := keys.Seal(ctx, keyName, sealPurpose(name), value)
	if err != nil {
		return Secret{}, err
	}
	return h.recordSecret(name, storedSecret{Box: box})
}

func (h Home) storeInEnvFile(given newSecret, why string) (Secret, error) {
	commentedOut, err := h.setInEnvFile(given.name, given.value, given.isInFile)
	if err != nil {
		return Secret{}, err
	}
	secret, err := h.recordSecret(given.name, storedSecret{})
	secret.whyUnsealed = why
	secret.commentedOut = commentedOut
	return secret, err
}

func (h Home) recordSecret(name string, secret storedSecret) (Secret, error) {
	err := h.secretsRecord().Update(func(byName *map[string]storedSecret) {
		if *byName == nil {
			*byName = map[string]storedSecret{}
		}
		(*byName)[name] = secret
	})
	return h.describeSecret(name, secret.isSealed(), h.readEnvFile()), err
}

// DeleteSecret removes a stored secret, and describes what it was. It needs no keyring, and never removes a line that
// the person wrote in .env.
func (h Home) DeleteSecret(ctx context.Context, name string) (Secret, error) {
	if err := CheckSecretName(name); err != nil {
		return Secret{}, err
	}
	name = envvars.FoldName(name)
	unlock, err := h.lockSecrets(ctx)
	if err != nil {
		return Secret{}, err
	}
	defer unlock()
	all, err := h.Secrets()
	if err != nil {
		return Secret{}, err
	}
	secret, found := findSecret(all, name)
	if !found {
		return Secret{}, h.notStoredError(name)
	}
	if !secret.Sealed {
		secret.commentedOut, err = h.unsetInEnvFile(name)
		if err != nil {
			return Secret{}, err
		}
	}
	return secret, h.secretsRecord().Update(func(byName *map[string]storedSecret) { delete(*byName, name) })
}

func (h Home) notStoredError(name string) error {
	if _, set := h.readEnvFile().Lookup(name); set {
		const format = "%s is not a stored secret, but %s sets it. Remove its line there"
		return fmt.Errorf(format, name, h.Abbreviate(h.EnvFile()))
	}
	return fmt.Errorf("%s is not a stored secret. `patchbay secret list` shows those that are", name)
}
