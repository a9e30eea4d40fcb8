package fault

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestEachReaderGetsTheirPart(t *testing.T) {
	provider := Mark(errors.New("you said: hello"), Report{Cause: Model, Detail: "HTTP 400"})
	limit := Public(Limit, errors.New("too many"))
	cases := []struct {
		name string
		err  error
		want Report
	}{
		{name: "no error"},
		{name: "unmarked", err: io.EOF, want: Report{Cause: Internal, Detail: "EOF"}},
		{name: "cancelled", err: fmt.Errorf("asking: %w", context.Canceled), want: Report{Cause: Cancelled}},
		{name: "private", err: Private(Store, io.EOF), want: Report{Cause: Store, Detail: "EOF"}},
		{name: "public", err: limit, want: Report{Cause: Limit, Message: "too many"}},
		{name: "wrapped", err: fmt.Errorf("hello: %w", provider), want: Report{Cause: Model, Detail: "HTTP 400"}},
		{
			name: "joined",
			err:  errors.Join(provider, provider, limit, io.EOF),
			want: Report{Cause: Model, Detail: "HTTP 400; HTTP 400", Message: "too many"},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := Describe(c.err); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

type listeningOperator struct{ heard error }

func (o *listeningOperator) Warn(string) {}

func (o *listeningOperator) Failed(err error) string {
	o.heard = err
	return "sorry"
}

func TestOnlyAServedRunConceals(t *testing.T) {
	err := Private(Store, io.EOF)
	if own := Conceal(t.Context(), err); own.Error() != "EOF" || !errors.Is(own, io.EOF) {
		t.Errorf("the person got %v", own)
	}
	operator := &listeningOperator{}
	concealed := Conceal(WithOperator(t.Context(), operator), err)
	want := Report{Cause: Store, Message: "sorry"}
	if Describe(concealed) != want || concealed.Error() != "sorry" || !errors.Is(operator.heard, io.EOF) {
		t.Errorf("the caller got %v, and the operator %v", concealed, operator.heard)
	}
}
