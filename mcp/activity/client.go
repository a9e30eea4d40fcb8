package activity

import "context"

type clientKey struct{}

// WithClient names the client of the calls that are made with a context. The faces that run an agent use it, since
// the agent does not know which of them it works for.
func WithClient(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, clientKey{}, name)
}

// ClientOf returns the name that WithClient gave, or "".
func ClientOf(ctx context.Context) string {
	name, _ := ctx.Value(clientKey{}).(string)
	return name
}
