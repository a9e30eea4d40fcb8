//go:build unix && interop

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
)

func TestInteropRunsAreJoinedThroughPostgreSQL(t *testing.T) {
	store := Postgres(t)
	t.Run("in the middle of an answer", func(t *testing.T) { checkRejoining(t, "--store", store) })
	t.Run("after a replica is killed", func(t *testing.T) { checkKilledReplica(t, "--store", store) })
	t.Run("after Stop", func(t *testing.T) { checkWritingOnAfterStop(t, "--store", store) })
}
