package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"patchbay/internal/serve"
	"patchbay/internal/text/sanitize"
)

// startServeLog returns a logger that writes lines of JSON to stderr, and a function that ends the log. Until then,
// what the rest of patchbay logs goes there too.
func startServeLog(console *console) (*slog.Logger, func()) {
	// A reader of the log that goes away must not take the server with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	lines := serve.NewLogWriter(cleaningWriter{to: console.errFile, clean: sanitize.JSON})
	// The server masks what it logs, so only the other records pay for a search for secrets.
	masked := cleaningWriter{to: lines, clean: console.secrets.String}
	earlier := slog.Default()
	others := ownRecords{Handler: slog.NewJSONHandler(masked, nil)}
	slog.SetDefault(slog.New(slog.NewMultiHandler(earlier.Handler(), others)))
	return slog.New(slog.NewJSONHandler(lines, nil)), func() {
		slog.SetDefault(earlier)
		lines.Close()
	}
}

// ownRecords drops what libraries log, which may quote a message.
type ownRecords struct{ slog.Handler }

func (h ownRecords) Handle(ctx context.Context, record slog.Record) error {
	caller, _ := runtime.CallersFrames([]uintptr{record.PC}).Next()
	if !strings.HasPrefix(caller.Function, "patchbay/") {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h ownRecords) WithAttrs(attrs []slog.Attr) slog.Handler {
	return ownRecords{Handler: h.Handler.WithAttrs(attrs)}
}

func (h ownRecords) WithGroup(name string) slog.Handler {
	return ownRecords{Handler: h.Handler.WithGroup(name)}
}
