package spool

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
)

type acknowledgingTap struct{ tap }

func (acknowledgingTap) Acknowledges() bool { return true }

// syncedDisk is what a power cut would leave: the size of each file, and the names in each directory, as of its last sync.
type syncedDisk struct {
	sizes  map[string]int64
	listed map[string]bool
}

func (d syncedDisk) sync(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	d.sizes[path] = info.Size()
	entries, _ := os.ReadDir(path) // A file has none.
	for _, entry := range entries {
		d.listed[filepath.Join(path, entry.Name())] = true
	}
	return nil
}

func TestWhatIsAcknowledgedOutlivesAPowerCut(t *testing.T) {
	onWorker(t, func(w *worker) {
		disk := syncedDisk{sizes: map[string]int64{}, listed: map[string]bool{}}
		w.set.syncPath = disk.sync
		w.accepting <- struct{}{}
		_, err := w.set.Open(connector.Resume{Pipeline: "p"}, "in", Copies{}, func() (connector.Source, error) {
			return acknowledgingTap{w.tap}, nil
		})
		w.must(err)
		for range 8 {
			w.send(strings.Repeat("a", 50) + "\n")
			w.must(filepath.Walk(w.set.directory, func(path string, info fs.FileInfo, err error) error {
				if err == nil && (!disk.listed[path] || !info.IsDir() && disk.sizes[path] != info.Size()) {
					w.Errorf("the source is read again, and %s is not synced", path)
				}
				return err
			}))
		}
	})
}
