package serve

// The tests here run on the clock of synctest, so their sleeps take no time.

import (
	"context"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "patchbay/internal/test/kit"
)

func TestTheEraserRestsBetweenPassesAndFinishesAtTheStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var passes atomic.Int32
		e := startEraser(func(context.Context) error {
			passes.Add(1)
			time.Sleep(time.Second)
			return nil
		})
		e.request()
		synctest.Wait()
		e.request()
		e.request()
		time.Sleep(restFactor * time.Second)
		Equal(t, passes.Load(), 1)

		time.Sleep(5 * time.Second)
		Equal(t, passes.Load(), 2)

		e.requestLater()
		time.Sleep(laterInterval / 2)
		Equal(t, passes.Load(), 2)
		time.Sleep(3 * laterInterval)
		Equal(t, passes.Load(), 3)

		e.requestLater()
		e.stop()
		Equal(t, passes.Load(), 4)
	})
}

func TestAHeartbeatIsSentOnlyWhileAResponseIsQuietAndOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder := httptest.NewRecorder()
		out := startLongResponse(recorder, "text/plain", ".")
		time.Sleep(heartbeatInterval - time.Second)
		out.write([]byte("a"))
		time.Sleep(2*heartbeatInterval + time.Second)
		out.close()
		out.write([]byte("b"))
		time.Sleep(2 * heartbeatInterval)
		Equal(t, recorder.Body.String(), "a..")
	})
}
