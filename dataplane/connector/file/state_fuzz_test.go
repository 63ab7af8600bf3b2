package file

import (
	"bytes"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
	"github.com/tsalps/tsalps/pipeline"
)

const storedBookmark = `{"Bytes": 8, "Lines": 2, "Head": 1, "Tail": 1, "TailBytes": 8,
	"Overlong": false, "LoneCR": false, "Preamble": ""}`

func opener(read pipeline.Read) statetest.Opener {
	return func(resume connector.Resume) (connector.Source, error) { return Open(&read, nil, resume) }
}

func FuzzFilesPosition(f *testing.F) {
	open := opener(pipeline.Read{URL: someFiles(f)})
	const stored = `{"Finished": "AAAAAAAAAAA=", "Path": "", "At": ` + storedBookmark + `, "Lines": 2}`
	statetest.Fuzz[sequencePosition](f, "files 1", stored, open.GoOn, open.Advance(f, connector.Resume{}))
}

func FuzzFollowedFilesPosition(f *testing.F) {
	dir := someFiles(f)
	open := opener(pipeline.Read{URL: dir, Follow: true})
	const stored = `{"Files": [{"Path": "a", "Identity": {"Device": 1, "Inode": 2}, "Partition": 1, "At": ` + storedBookmark + `,
		"Unread": 3}], "Partitions": 2, "News": [{"Name": "b", "Partition": 0, "News": 1}], "Newest": "2000-01-01T00:00:00Z"}`
	statetest.Fuzz[followerPosition](f, "followed files 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		var saved followerPosition
		must(t, resume.Decode(followerFormat, &saved))
		for i, file := range saved.Files { // The search for a file must stay in the test's directory.
			saved.Files[i].Path = filepath.Join(dir, filepath.Clean("/"+filepath.Base(file.Path)))
		}
		var err error
		resume.State, err = connector.EncodeState(followerFormat, saved)
		must(t, err)
		synctest.Test(t, func(t *testing.T) { open.GoOn(t, resume) })
	}, open.Advance(f, connector.Resume{}))
}

// someFiles returns a directory with a plain file and an archive.
func someFiles(f *testing.F) string {
	f.Helper()
	dir := f.TempDir()
	save(f, filepath.Join(dir, "a"), numbered(200))
	save(f, filepath.Join(dir, "b.gz"), compress(f, gzipped, numbered(300)))
	return dir
}

// FuzzStoredFilesPosition holds that a history stays as it is once it has been restored.
func FuzzStoredFilesPosition(f *testing.F) {
	const stored = `{"Partition": 2, "Lines": 4, "Visits": [{"Key": 1, "Path": "/a", "Version": 0, "At": ` + storedBookmark + `},
		{"Key": 2, "Version": 7, "Alike": true}]}`
	statetest.Fuzz[history](f, "stored files 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		var first, second history
		must(t, first.restore(resume))
		encoded, err := first.encode()
		must(t, errors.Join(err, second.restore(connector.Resume{State: encoded})))
		if again, err := second.encode(); err != nil || !bytes.Equal(again, encoded) {
			t.Errorf("%+v became %+v: %v", first, second, err)
		}
	})
}

const storedLedger = `{"Last": 1, "Bytes": 4, "Sealed": [{"Attempt": 1, "Number": 1, "Offset": 0, "Bytes": 4}], "Superseded": 0}`

// FuzzOutputLedger holds that a ledger is refused or takes more rows.
func FuzzOutputLedger(f *testing.F) {
	statetest.Fuzz[ledger](f, "output 1", storedLedger, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		for _, name := range []string{"/out/", "/out"} {
			url := t.TempDir() + name
			first, _ := sealed(t, url, Refuse, of("p", 1, nil), "one\n")
			first.Abort()
			if sink, err := Create(url, jsonLines(), Refuse, resume); err == nil {
				write(t, sink, "two\n")
				_ = commit(sink) // The number of the part may be taken.
				sink.Abort()
			}
		}
	})
}

func FuzzStoredOutputLedger(f *testing.F) {
	const draft = `{"Number": 1, "Pieces": [{"Path": "/out/.piece", "Size": 4}]}`
	const stored = `{"Parts": ` + storedLedger + `, "Sealed": [` + draft + `], "Open": {}}`
	statetest.Fuzz[remoteLedger](f, "stored output 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		synctest.Test(t, func(t *testing.T) {
			m := newMemory("/out/.piece", "one\n")
			if sink, err := createIn(t.Context(), m.connect(nil), "/out/", Refuse, resume); err == nil {
				_ = errors.Join(sink.Write([]byte("two\n")), commit(sink)) // The store may not match the ledger.
				sink.Abort()
			}
		})
	})
}

// FuzzInPlaceState holds that what is accepted is what Seal would write.
func FuzzInPlaceState(f *testing.F) {
	f.Add([]byte("\x01\x80\x01\x07\x01\x00"))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, state []byte) {
		var first, second inPlaceFile
		if first.resume(state) != nil {
			return
		}
		again, err := first.Seal()
		if must(t, errors.Join(err, second.resume(again))); first != second || first.size < 0 {
			t.Errorf("%+v became %+v", first, second)
		}
	})
}
