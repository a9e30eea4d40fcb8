package gateway

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"patchbay/mcp"
)

// maxSubscriptions bounds those of one session, or of one subscriptions/listen.
const maxSubscriptions = 1000

// follow puts the updates to a resource in an outbox, spelt as the client spelt the URI, until stop is called.
func (g *Gateway) follow(ctx context.Context, uri string, box *outbox) (stop func(), err error) {
	if uri == "" {
		return nil, refuse(mcpgo.INVALID_PARAMS, "a subscription needs the uri of a resource")
	}
	resource, err := g.findResource(ctx, uri)
	if err != nil {
		return nil, err
	}
	// An idle server is not started only to refuse.
	state, err := g.hub.State(resource.server)
	if err == nil && state.Status.Offers() && !state.Info.Subscriptions {
		const format = "the server %q does not announce changes to its resources"
		return nil, refuse(mcpgo.INVALID_PARAMS, format, resource.server)
	}
	prefix := strings.TrimSuffix(uri, resource.URI)
	from := clientOf(ctx)
	caller := mcp.Caller{Label: from.name, Session: from.session}
	return g.hub.Subscribe(ctx, caller, resource.server, resource.URI, func(updated string) {
		box.add(notice{
			method:    mcpgo.MethodNotificationResourceUpdated,
			params:    map[string]any{"uri": prefix + updated},
			textBytes: len(updated),
		})
	})
}

// keepOrder makes a request to subscribe or unsubscribe wait for the session's previous one. Requests run side by side,
// and a client that sends both in a row must end up with what it asked for last.
func (g *Gateway) keepOrder(ctx context.Context, ex *exchange) {
	if ex.method != mcpgo.MethodResourcesSubscribe && ex.method != mcpgo.MethodResourcesUnsubscribe {
		return
	}
	state, found := g.sessionOf(ctx)
	if !found {
		return
	}
	state.mu.Lock()
	defer state.mu.Unlock()
	ex.previous = state.lastChange
	state.lastChange = ctx.Done()
}

// subscribe answers resources/subscribe. A second subscription to the same URI changes nothing.
func (g *Gateway) subscribe(ctx context.Context, ex *exchange, state *sessionState) error {
	if err := ex.awaitPrevious(ctx); err != nil {
		return err
	}
	state.subscribing.Lock()
	defer state.subscribing.Unlock()
	uri := ex.params["uri"].Str
	if state.subscriptions[uri] != nil {
		return nil
	}
	if len(state.subscriptions) >= maxSubscriptions {
		return refuse(mcpgo.INVALID_PARAMS, "a client may have %d subscriptions; end one first", maxSubscriptions)
	}
	stop, err := g.follow(ctx, uri, state.outbox)
	if err != nil {
		return err
	}
	state.subscriptions[uri] = state.untilEnd(stop)
	return nil
}

// unsubscribe answers resources/unsubscribe. It is no error if there is no such subscription.
func unsubscribe(ctx context.Context, ex *exchange, state *sessionState) error {
	if err := ex.awaitPrevious(ctx); err != nil {
		return err
	}
	state.subscribing.Lock()
	defer state.subscribing.Unlock()
	uri := ex.params["uri"].Str
	if stop := state.subscriptions[uri]; stop != nil {
		delete(state.subscriptions, uri)
		stop()
	}
	return nil
}

// listen subscribes to the resources of a subscriptions/listen, for as long as that request lasts. It takes those that
// fail out of the request, so that mcp-go's acknowledgement names only the others.
func (g *Gateway) listen(ctx context.Context, _ any, request *mcpgo.SubscriptionsListenRequest) {
	filter := &request.Params.Notifications
	uris := slices.Compact(slices.Sorted(slices.Values(filter.ResourceSubscriptions)))
	uris = uris[:min(len(uris), maxSubscriptions)]
	box := newListenOutbox(ctx)
	go g.repeatAnnouncements(ctx, *filter, box)

	var failed syncMap[string, error]
	var requests sync.WaitGroup
	for _, uri := range uris {
		requests.Go(func() {
			stop, err := g.follow(ctx, uri, box)
			if err != nil {
				failed.put(uri, err)
				return
			}
			context.AfterFunc(ctx, stop)
		})
	}
	requests.Wait()

	filter.ResourceSubscriptions = nil
	for _, uri := range uris {
		if err, found := failed.get(uri); found {
			slog.Debug("cannot subscribe to a resource", "uri", uri, "error", err)
			continue
		}
		filter.ResourceSubscriptions = append(filter.ResourceSubscriptions, uri)
	}
}

// repeatAnnouncements tells a new subscription of the lists that have changed before it. Its client may have taken
// those lists earlier still, and would otherwise keep them.
func (g *Gateway) repeatAnnouncements(ctx context.Context, filter mcpgo.SubscriptionFilter, box *outbox) {
	awaitAcknowledgement(ctx)
	isWanted := map[string]bool{
		mcpgo.MethodNotificationToolsListChanged:     filter.ToolsListChanged,
		mcpgo.MethodNotificationPromptsListChanged:   filter.PromptsListChanged,
		mcpgo.MethodNotificationResourcesListChanged: filter.ResourcesListChanged,
	}
	for notification, wanted := range isWanted {
		if _, wasSent := g.announced.get(notification); wasSent && wanted {
			box.add(notice{method: notification})
		}
	}
}

// awaitAcknowledgement returns once mcp-go passes notifications to a subscriptions/listen, or once that has ended.
func awaitAcknowledgement(ctx context.Context) {
	session := server.ClientSessionFromContext(ctx).(server.SessionWithSubscriptionFilter)
	pollUntil(ctx, func() bool {
		filter, _ := session.SubscriptionFilter()
		return !filter.IsEmpty()
	})
}

// newListenOutbox returns an outbox for the stream of a subscriptions/listen.
func newListenOutbox(ctx context.Context) *outbox {
	session := server.ClientSessionFromContext(ctx)
	id := json.RawMessage(exchangeOf(ctx).id)
	return newOutbox(func(message mcpgo.JSONRPCNotification) {
		// The acknowledgement must be the first message on the stream.
		awaitAcknowledgement(ctx)
		message.Params.Meta = map[string]any{mcpgo.MetaKeySubscriptionID: id}
		sendToSession(ctx, session.NotificationChannel(), message)
	})
}
