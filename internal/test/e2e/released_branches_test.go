//go:build unix

package e2e

import (
	"os"
	"testing"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

const branchedThreadID = "22222222-2222-4222-8222-222222222222"

// withBranchedStore is a machine that has the sample of version 2, which testdata/v2/README.md describes.
func withBranchedStore(t *testing.T) machine {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.agent(`id = "shop"`)
	sample, err := os.ReadFile("testdata/v2/threads.db")
	Must(t, err)
	m.Write(sampleState+"/threads.db", string(sample))
	return m
}

func TestReleasedBranchesLoadWhole(t *testing.T) {
	m := withBranchedStore(t)
	checkStepsLoadWhole(t, "sqlite", m.Path(sampleState+"/threads.db"), 1)

	shown := m.exits(0, "threads", "show", branchedThreadID)
	Contains(t, shown.out, "You said: Hello", "You said: Where is my refund?")
	Lacks(t, shown.out, "parcel")
	Contains(t, shown.err, "latest branch, with 4 of its 7 messages")
}

func TestReleasedBranchesKeepTheirRunsAndGoOn(t *testing.T) {
	server := withBranchedStore(t).serve()
	const thread = "/threads/" + branchedThreadID
	history := server.do(200, "POST "+thread+"/history", `{"limit":5}`)
	Equal(t, history.Get("#.checkpoint_id").Raw, `["00000007","00000006","00000005","00000004","00000003"]`)
	Equal(t, history.Get("#.parent_checkpoint_id").Raw, `["00000006","00000002","00000003","00000003","00000002"]`)

	runs := server.do(200, "GET "+thread+"/runs", "")
	Equal(t, runs.Get("#.status").Raw, `["success","success","success","success"]`)
	Equal(t, runs.Get("3.metadata.page").Str, "orders")
	left := server.do(200, "GET "+thread+"/runs/"+runs.Get("1.run_id").Str+"/join", "")
	Equal(t, lastSaid(left), "You said: Where is my parcel?")

	values := server.do(200, "POST "+thread+"/runs/wait", With(input("Thanks"), `"checkpoint_id":"00000004"`))
	Equal(t, values.Get("messages.0.id").Str, "first")
	Equal(t, values.Get("messages.2.content").Str, "Where is my parcel?")
	Equal(t, lastSaid(values), "You said: Thanks")
}
