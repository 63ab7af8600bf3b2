package store

import (
	"bytes"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
)

// FuzzStoredFilesPosition holds that a history stays as it is once it has been restored.
func FuzzStoredFilesPosition(f *testing.F) {
	const stored = `{"Partition": 2, "Lines": 4,
		"Visits": [{"Key": 1, "Path": "/a", "Version": 0, "At": ` + filetest.StoredBookmark + `},
		{"Key": 2, "Version": 7, "Alike": true}]}`
	statetest.Fuzz[history](f, "stored files 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		var first, second history
		filetest.Must(t, first.restore(resume))
		encoded, err := first.encode()
		filetest.Must(t, errors.Join(err, second.restore(connector.Resume{State: encoded})))
		if again, err := second.encode(); err != nil || !bytes.Equal(again, encoded) {
			t.Errorf("%+v became %+v: %v", first, second, err)
		}
	})
}

func FuzzStoredOutputLedger(f *testing.F) {
	const draft = `{"Number": 1, "Pieces": [{"Path": "/out/.piece", "Size": 4}]}`
	const stored = `{"Parts": {"Last": 1, "Superseded": 0}, "Sealed": [` + draft + `], "Open": {}}`
	statetest.Fuzz[ledger](f, "stored output 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		synctest.Test(t, func(t *testing.T) {
			m := newMemory("/out/.piece", "one\n")
			if sink, err := createIn(t.Context(), m.connect(nil), "/out/", file.Refuse, resume); err == nil {
				if sink.Write([]byte("two\n")) == nil {
					_, _ = sink.Seal() // The store may not match the ledger.
					_ = sink.Commit()
				}
				sink.Abort()
			}
		})
	})
}
