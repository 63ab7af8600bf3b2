package worker

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheCopyOfATrialEndsOnceNoLeaderIsHeard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, job := &Worker{}, &ledJob{done: make(chan struct{})}
		job.abandon = sync.OnceFunc(func() { close(job.done) })
		go w.endWithoutLeader(job)
		for range 60 {
			w.pinged.Store(time.Now().UnixNano())
			time.Sleep(time.Second)
		}
		if job.Ended() {
			t.Error("it ended under a leader")
		}
		if time.Sleep(2 * orphanedAfter); !job.Ended() {
			t.Error("it runs on with no leader")
			job.abandon()
		}
	})
}
