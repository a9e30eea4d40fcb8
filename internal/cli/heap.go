package cli

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// firstCollection is the size at which the collector first runs. It is above what starting ten servers allocates.
const firstCollection = 32 << 20

// postponeCollection spares a short command the garbage collector. That would otherwise run at 4 MB, while the
// servers compete for the same cores. After its first run, the collector works as usual.
func postponeCollection() {
	const off = -1
	usualPercent := debug.SetGCPercent(off)
	usualLimit := debug.SetMemoryLimit(firstCollection)
	restore := func(percent int) {
		chosenMeanwhile := debug.SetGCPercent(percent)
		if chosenMeanwhile != off {
			debug.SetGCPercent(chosenMeanwhile)
		}
		debug.SetMemoryLimit(usualLimit)
	}
	// Nothing refers to the marker, so the first collection frees it and runs the cleanup. It is large enough not to
	// share its memory with other small objects, which would keep it alive.
	marker := new([64]byte)
	runtime.AddCleanup(marker, restore, usualPercent)
}

// keepHeapSmall has a server collect more often than Go would, unless GOGC says how often. Little of its heap lasts, so
// that costs little time.
func keepHeapSmall() {
	const percent = 35
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// releaseMemoryOnceStarted gives back the memory that starting took. An idle program would keep it for minutes.
func releaseMemoryOnceStarted(ctx context.Context, hub settler) {
	const (
		settleTimeout = 5 * time.Second
		// drawingDelay lets the panel draw the servers' last changes first.
		drawingDelay = 300 * time.Millisecond
	)
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	// A slow server need not be waited for.
	_ = hub.Settle(ctx)
	time.Sleep(drawingDelay)
	debug.FreeOSMemory()
}
