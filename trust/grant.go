package trust

import (
	"errors"
	"fmt"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// anyEnvFile is the digest in a grant that does not depend on the content of an envFile.
const anyEnvFile = ""

// Grant is permission to start one server. Only this package can make one, and
// the zero value grants nothing.
type Grant struct {
	spec  config.Spec
	valid bool
	// origin tells the server from others of its name.
	origin string
	// envDigest is the digest of the approved content of an envFile in the project, or anyEnvFile.
	envDigest string
	// delegated is set if another process has made the decision, and has expanded the definition.
	delegated *config.Launch
}

// Valid reports whether the grant came from a decision.
func (g Grant) Valid() bool { return g.valid }

// Spec returns the very definition that was allowed.
func (g Grant) Spec() config.Spec { return g.spec }

// Identity is equal for two grants when a running server would not differ between them.
func (g Grant) Identity() string { return g.spec.Identity() + g.envDigest }

// WithFilter changes which tools show, which cannot change what runs.
func (g Grant) WithFilter(filter config.Filter) Grant {
	g.spec.Filter = filter
	return g
}

// Launch expands the server's variables and reads its envFile.
func (g Grant) Launch(env settings.Env) (config.Launch, error) {
	if !g.valid {
		return config.Launch{}, errors.New("this server has not been allowed to start")
	}
	if g.delegated != nil {
		return *g.delegated, nil
	}
	launch, err := g.spec.Expand(env)
	if err != nil || launch.EnvFile == "" {
		return launch, err
	}
	fromFile, err := g.readEnvFile(launch.EnvFile)
	if err != nil {
		return launch, fmt.Errorf("envFile %s: %w", launch.EnvFile, err)
	}
	launch.Secrets = append(launch.Secrets, fromFile...)
	launch.Env = append(fromFile, launch.Env...)
	return launch, nil
}

func (g Grant) readEnvFile(path string) ([]config.Pair, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if g.envDigest != anyEnvFile && g.envDigest != jsontext.Digest(text) {
		return nil, errors.New("it has changed since you approved it; review the server again")
	}
	// The file's references see only the file, since the review did not list what else they would read.
	variables, err := settings.ParseDotenv(text, nil)
	if err != nil {
		return nil, err
	}
	var pairs []config.Pair
	for name, value := range variables {
		pairs = append(pairs, config.Pair{Name: name, Value: value})
	}
	return pairs, nil
}
