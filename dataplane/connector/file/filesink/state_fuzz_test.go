package filesink

import (
	"errors"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
)

const storedLedger = `{"Last": 1, "Bytes": 4, "Sealed": [{"Attempt": 1, "Number": 1, "Offset": 0, "Bytes": 4}], "Superseded": 0}`

// FuzzOutputLedger holds that a ledger is refused or takes more rows.
func FuzzOutputLedger(f *testing.F) {
	statetest.Fuzz[ledger](f, "output 1", storedLedger, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		for _, name := range []string{"/out/", "/out"} {
			url := t.TempDir() + name
			first, _ := sealed(t, url, file.Refuse, of("p", 1, nil), "one\n")
			first.Abort()
			if sink, err := Create(url, jsonLines(), file.Refuse, resume); err == nil {
				write(t, sink, "two\n")
				_ = commit(sink) // The number of the part may be taken.
				sink.Abort()
			}
		}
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
		if filetest.Must(t, errors.Join(err, second.resume(again))); first != second || first.size < 0 {
			t.Errorf("%+v became %+v", first, second)
		}
	})
}
