package mcp

import (
	"slices"

	"patchbay/mcp/config"
)

// standInLaunch expands a local server that reads a sealed secret, without opening the keyring. Its lists are
// remembered under that launch, which is never started. It reports false for any other server.
func (s *supervisor) standInLaunch() (config.Launch, bool) {
	spec := s.grant.Spec()
	references := spec.References()
	if spec.Remote() || len(references) == 0 {
		return config.Launch{}, false
	}
	env := s.hub.opts.Home.ReadEnv()
	isSealed := func(reference config.Reference) bool { return env.IsSealed(reference.Variable) }
	if !slices.ContainsFunc(references, isSealed) {
		return config.Launch{}, false
	}
	launch, err := s.grant.Launch(env.WithStandIns())
	return launch, err == nil
}

// launchToRecall lets an idle server offer its lists while the keyring stays shut.
func (s *supervisor) launchToRecall() (config.Launch, error) {
	if standIn, ok := s.standInLaunch(); ok {
		return standIn, nil
	}
	return s.expandLaunch()
}

// launchToRemember returns what launchToRecall will, for a launch that is about to start. One that could not be
// expanded stays empty, so that a locked keyring loses no lists.
func (s *supervisor) launchToRemember(launch config.Launch) config.Launch {
	if standIn, ok := s.standInLaunch(); ok && launch.Command != "" {
		return standIn
	}
	return launch
}
