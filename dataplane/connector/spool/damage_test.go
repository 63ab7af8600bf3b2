package spool

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

func TestADamagedJournalIsMadeAgainFromTheStore(t *testing.T) {
	harms := map[string]func([]byte) []byte{
		"inverted": func(content []byte) []byte { content[len(content)/2] ^= 0xff; return content },
		"cut":      func(content []byte) []byte { return content[:len(content)/2] },
		"emptied":  func([]byte) []byte { return nil },
	}
	for name, harm := range harms {
		for segment := range 4 {
			t.Run(fmt.Sprint(name, segment), func(t *testing.T) {
				onWorker(t, func(w *worker) { w.outliveDamage(segment, harm) })
			})
		}
	}
}

func (w *worker) outliveDamage(segment int, harm func([]byte) []byte) {
	w.useStore()
	r := w.takeOver(nil)
	w.send("checkpointed\n")
	state := w.expect(r, "checkpointed\n")
	r.Release(state)
	var want, got string
	for n := 0; len(w.segments()) < 4; n++ {
		want += fmt.Sprintln("line", n)
		w.send(fmt.Sprintln("line", n))
	}
	w.restart()
	content, err := os.ReadFile(w.segments()[segment])
	w.must(errors.Join(err, os.WriteFile(w.segments()[segment], harm(content), fileMode)))
	for r = w.takeOver(state); got != want; {
		chunk, err := r.Read(w.Context(), make([]byte, 64))
		if got += string(chunk.Text); connector.MayPass(err) && w.attempt == 2 {
			r, got = w.takeOver(state), ""
		} else if err != nil || len(chunk.Text) == 0 || !strings.HasPrefix(want, got) {
			w.Fatalf("got %q and %v", got, err)
		}
	}
}

func TestAChunkWaitsForRoomOnTheDisk(t *testing.T) {
	onWorker(t, func(w *worker) {
		r := w.open("in", nil)
		// The limit is that of the whole process. Meanwhile no other test runs, and no file is opened, which go test would log.
		var roomy syscall.Rlimit
		w.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
		w.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 10, Max: roomy.Max}))
		w.send("accepted\n")
		trouble := r.Trouble()
		w.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
		if !connector.LacksRoom(trouble.Cause) {
			w.Errorf("its trouble is %v", trouble.Cause)
		}
		time.Sleep(2 * connector.Heartbeat)
		if w.expect(r, "accepted\n"); r.Trouble().Cause != nil {
			w.Errorf("its trouble is still %v", r.Trouble().Cause)
		}
	})
}
