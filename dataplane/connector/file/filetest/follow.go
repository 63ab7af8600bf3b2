package filetest

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// Watch reads a source that follows files, on a fake clock.
type Watch struct {
	*testing.T
	Source connector.Source
}

// During reads for a while, and returns what came as "partition:what" words.
func (w Watch) During(duration time.Duration) []string {
	w.Helper()
	var events []string
	for end := time.Now().Add(duration); time.Now().Before(end); {
		began := time.Now()
		chunk, err := w.Source.Read(w.Context(), Padded(8))
		Must(w, err)
		if time.Since(began) > 50*time.Millisecond || chunk.Arrival.Before(began) {
			w.Fatalf("a read that began at %v took %v and is dated %v", began, time.Since(began), chunk.Arrival)
		}
		what := append(strings.Fields(string(chunk.Text)), strings.Fields([]string{"", "FOUND", "IDLE"}[chunk.News])...)
		for _, word := range what {
			events = append(events, fmt.Sprint(chunk.Partition, ":", word))
		}
	}
	return events
}

// Expect demands what During returns.
func (w Watch) Expect(duration time.Duration, want string) {
	w.Helper()
	WantText(w.T, strings.Join(w.During(duration), " "), want)
}

// Add appends to a file, which it makes if need be.
func (w Watch) Add(path, text string) {
	w.Helper()
	opened, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	Must(w, err)
	_, err = opened.WriteString(text)
	Must(w, errors.Join(err, opened.Close()))
}

// Lines reads for a while, and returns the lines that came and the reasons of any rejects.
func (w Watch) Lines(duration time.Duration) (lines []string) {
	w.Helper()
	for end := time.Now().Add(duration); time.Now().Before(end); {
		chunk, err := w.Source.Read(w.Context(), Padded(4096))
		if Must(w, err); chunk.Unreadable != "" {
			lines = append(lines, chunk.Unreadable)
		}
		lines = append(lines, strings.Fields(string(chunk.Text))...)
	}
	return lines
}
