//go:build !linux && !darwin

package shared

import (
	"context"
	"net"

	"patchbay/internal/settings"
)

// Supported says whether servers can be shared on this system.
const Supported = false

func (place) prepare() error { return ErrUnsupported }

func dial(context.Context, place) (net.Conn, error) { return nil, ErrUnsupported }

func dialOrStart(context.Context, settings.Home) (net.Conn, error) { return nil, ErrUnsupported }

func checkPeer(net.Conn, int) error { return ErrUnsupported }
