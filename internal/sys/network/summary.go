package network

import (
	"errors"
	"net"
)

// Summary returns the part of an error that is about the network, which holds nothing that was sent or received.
// It is "" if the error has no such part.
func Summary(err error) string {
	if explained, ok := errors.AsType[*Error](err); ok {
		return explained.Error()
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Error()
	}
	return ""
}
