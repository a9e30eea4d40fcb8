package fault

import "context"

// Operator hears what the caller of a served run must not. It is safe for concurrent use.
type Operator interface {
	// Failed records a failure that does not end the run, and returns the words for the caller and the model.
	Failed(err error) string
	// Warn records something about the agent's setup that only the operator can mend.
	Warn(message string)
}

type operatorKey struct{}

// WithOperator returns the context of a run whose caller is not the person at this machine.
func WithOperator(ctx context.Context, operator Operator) context.Context {
	return context.WithValue(ctx, operatorKey{}, operator)
}

// OperatorOf returns nil for a run that works for the person at this machine.
func OperatorOf(ctx context.Context) Operator {
	operator, _ := ctx.Value(operatorKey{}).(Operator)
	return operator
}

// Conceal is for a failure of patchbay's own that is about to become text in a thread. In a served run it tells the
// operator, and returns an error with the same cause that the caller may read. In any other run it returns err.
func Conceal(ctx context.Context, err error) error {
	operator := OperatorOf(ctx)
	if err == nil || operator == nil {
		return err
	}
	return Public(Describe(err).Cause, concealedError(operator.Failed(err)))
}

type concealedError string

func (e concealedError) Error() string { return string(e) }
