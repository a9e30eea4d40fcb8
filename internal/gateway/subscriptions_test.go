package gateway

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

const (
	readme       = `{"uri":"test://readme"}`
	subscribed   = "resources/subscribe test://readme"
	unsubscribed = "resources/unsubscribe test://readme"
)

// noticeRig is a gateway whose clients all use one process of the server "a", which keeps a record.
type noticeRig struct {
	*World
	work    *workspace.Workspace
	gateway *Gateway
}

func newNoticeRig(t *testing.T) noticeRig {
	world := NewWorld(t)
	world.Servers(UserFile, "a", With(world.Recorded("a"), `"env": {"API_TOKEN": "s3cret-t0ken-value"}`))
	work := world.Start(workspace.Options{Live: true})
	UntilStatus(t, work, "a", mcp.OK)
	return noticeRig{World: world, work: work, gateway: New(t.Context(), Options{Workspace: work})}
}

func (r noticeRig) client(t *testing.T) *stdioClient {
	c := connect(t, r.gateway)
	c.request("initialize", initializeParams)
	return c
}

func (r noticeRig) awaitCount(t *testing.T, event string, count int) {
	t.Helper()
	Eventually(t, event, func() bool { return strings.Count(r.Read("a"), event) == count })
}

// before calls a tool, and returns the params of the notices of one method that come ahead of its reply.
func (c *stdioClient) before(params, notice string) string {
	c.t.Helper()
	var notices []string
	for message := c.request("tools/call", params); !message.Get("id").Exists(); message = c.read() {
		if message.Get("method").Str == notice {
			notices = append(notices, message.Get("params").Raw)
		}
	}
	return strings.Join(notices, " ")
}

func (c *stdioClient) updatesOfTouch() string {
	c.t.Helper()
	return c.before(`{"name":"a_touch"}`, "notifications/resources/updated")
}

func TestASubscriptionIsCountedAndReachesOnlyItsSubscriber(t *testing.T) {
	rig := newNoticeRig(t)
	first := rig.client(t)
	second := rig.client(t)
	const alias = `{"uri":"patchbay://a/test://readme"}`
	first.request("resources/subscribe", readme)
	first.request("resources/subscribe", readme)
	Equal(t, second.updatesOfTouch(), "")
	Equal(t, first.read().Get("params").Raw, readme)

	second.request("resources/subscribe", alias)
	first.request("resources/unsubscribe", readme)
	Equal(t, second.updatesOfTouch(), alias)
	Equal(t, first.updatesOfTouch(), "")
	rig.awaitCount(t, subscribed, 1)
	Lacks(t, rig.Read("a"), unsubscribed)

	Must(t, second.input.Close())
	rig.awaitCount(t, unsubscribed, 1)
}

func TestThePanelAndAClientDoNotEndEachOthersSubscription(t *testing.T) {
	rig := newNoticeRig(t)
	c := rig.client(t)
	follow := func(on bool) { Must(t, rig.work.Hub.Follow(Context(t), mcp.Caller{}, "a", "test://readme", on)) }
	c.request("resources/subscribe", readme)
	follow(true)
	follow(false)
	follow(true)
	c.request("resources/unsubscribe", readme)
	Lacks(t, rig.Read("a"), unsubscribed)
	follow(false)
	Contains(t, rig.Read("a"), unsubscribed)
}

func TestChangesToASubscriptionApplyInTheOrderSent(t *testing.T) {
	c := newNoticeRig(t).client(t)
	const rounds = 20
	for range rounds {
		c.begin("resources/unsubscribe", readme)
		c.begin("resources/subscribe", readme)
	}
	for range 2 * rounds {
		Equal(t, c.read().Get("result").Raw, "{}")
	}
	Equal(t, c.updatesOfTouch(), readme)
}

func TestListenAcknowledgesWhatItFollowsAndEndsWithItsRequest(t *testing.T) {
	rig := newNoticeRig(t)
	c := connect(t, rig.gateway)
	const filter = `"notifications":{"resourceSubscriptions":["test://readme","patchbay://nobody/x","test://readme"]}`
	acknowledgement := c.request("subscriptions/listen", `{`+filter+`,`+modernMeta+`}`)
	Equal(t, acknowledgement.Get("params.notifications.resourceSubscriptions").Raw, `["test://readme"]`)

	Equal(t, rig.client(t).updatesOfTouch(), "")
	update := c.read().Get("params")
	Equal(t, update.Get("uri").Str, "test://readme")
	Equal(t, update.Get("_meta."+gjson.Escape("io.modelcontextprotocol/subscriptionId")).Raw, "1")
	c.write(cancelFrame(1))
	rig.awaitCount(t, unsubscribed, 1)
}

func TestAChangeBetweenAListAndAListenIsAnnounced(t *testing.T) {
	rig := newNoticeRig(t)
	c := connect(t, rig.gateway)
	c.request("tools/list", `{`+modernMeta+`}`)
	older := rig.client(t)
	older.begin("tools/call", `{"name":"a_grow","arguments":{"definition":{"name":"new"}}}`)
	Contains(t, older.read().Raw+older.read().Raw, "notifications/tools/list_changed")

	acknowledgement := c.request("subscriptions/listen", `{"notifications":{"toolsListChanged":true},`+modernMeta+`}`)
	Equal(t, acknowledgement.Get("method").Str, "notifications/subscriptions/acknowledged")
	Equal(t, c.read().Get("method").Str, "notifications/tools/list_changed")
}

func TestEachClientGetsLogsAtItsOwnLevel(t *testing.T) {
	cases := []struct {
		name, asked, logged string
		arrives             bool
	}{
		{name: "nothing asked for", logged: "emergency"},
		{name: "below the level", asked: "error", logged: "warning"},
		{name: "at the level", asked: "warning", logged: "warning", arrives: true},
		{name: "debug", asked: "debug", logged: "debug", arrives: true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			rig := newNoticeRig(t)
			want := ""
			if c.arrives {
				want = `{"data":{"n":1},"level":"` + c.logged + `","logger":"a"}`
			}
			call := `{"name":"a_log","arguments":{"text":{"n":1},"level":"` + c.logged + `"}`
			modern := modernMeta
			older := rig.client(t)
			if c.asked != "" {
				modern = strings.Replace(modern, `{`, `{"io.modelcontextprotocol/logLevel":"`+c.asked+`",`, 1)
			}
			Equal(t, connect(t, rig.gateway).before(call+","+modern+"}", "notifications/message"), want)
			Equal(t, strings.Contains(rig.Read("a"), "debugging"), c.asked == "debug")

			if c.asked != "" {
				older.request("logging/setLevel", `{"level":"info"}`)
				older.request("logging/setLevel", `{"level":"`+c.asked+`"}`)
			}
			Equal(t, older.before(call+"}", "notifications/message"), want)
		})
	}
}

func TestLogsHaveSecretsMasked(t *testing.T) {
	c := newNoticeRig(t).client(t)
	c.request("logging/setLevel", `{"level":"info"}`)
	logs := c.before(`{"name":"a_log","arguments":{"text":"key s3cret-t0ken-value"}}`,
		"notifications/message")
	Contains(t, logs, "key ")
	Lacks(t, logs, "s3cret")
}

func TestBadSubscriptionsAndLevelsAreRefused(t *testing.T) {
	c := newNoticeRig(t).client(t)
	loud := strings.Replace(modernMeta, `{`, `{"io.modelcontextprotocol/logLevel":"loud",`, 1)
	cases := []struct{ method, params, want string }{
		{method: "logging/setLevel", params: `{"level":"loud"}`, want: "there is no log level"},
		{method: "tools/call", params: `{"name":"a_echo",` + loud + `}`, want: "loud"},
		{method: "resources/subscribe", params: `{}`, want: "needs the uri"},
		{method: "resources/subscribe", params: `{"uri":"patchbay://b/x"}`, want: "has no server"},
	}
	for _, step := range cases {
		Contains(t, c.request(step.method, step.params).Get("error.message").Str, step.want)
	}
}
