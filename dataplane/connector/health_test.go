package connector

import (
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestAReaderIsATroubleOnlyWhileItTakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var health Health
		near, far := net.Pipe()
		go func() {
			if err := errors.Join(health.Send(near, []byte("slowly")), near.Close()); err != nil {
				t.Error(err)
			}
		}()
		for range 3 {
			time.Sleep(7 * time.Second)
			trouble := health.Trouble()
			if _, err := far.Read(make([]byte, 1)); err != nil || trouble.Cause != nil {
				t.Fatalf("a slow reader has %v and %v", err, trouble)
			}
		}
		if time.Sleep(longestStall + 2*stallCheck); !errors.Is(health.Trouble().Cause, errStalled) {
			t.Errorf("a reader that has stopped has %v", health.Trouble())
		}
		if rest, err := io.ReadAll(far); err != nil || string(rest) != "wly" || health.Trouble().Cause != nil {
			t.Errorf("got %q, %v and %v", rest, err, health.Trouble())
		}
	})
}
