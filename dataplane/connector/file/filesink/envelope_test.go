package filesink

import (
	"errors"
	"os"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/format"
)

func bracketed() format.Envelope { return format.Envelope{Head: "[\n", Separator: ",", Tail: "]\n"} }

func TestEachFileHasOneEnvelopeThroughCrashes(t *testing.T) {
	const whole = "[\n1\n,2\n,3\n]\n"
	for url, want := range map[string]string{"out": whole, "out.gz": whole, "out/": "[\n1\n]\n[\n2\n]\n[\n3\n]\n"} {
		filetest.InScratch(t)
		resume := connector.Resume{Pipeline: "p"}
		// Attempts end with no rows, before a checkpoint, between that and its commit, at a stop, and at the end.
		for _, step := range []struct{ rows, until string }{
			{"", "close"}, {",0\n", "seal"}, {",1\n", "sync"}, {",2\n", "close"}, {",3\n", "close"},
		} {
			resume.Attempt++
			sink, err := Create(url, bracketed(), file.Refuse, resume)
			filetest.Must(t, err)
			filetest.Must(t, sink.Write([]byte(step.rows)))
			state, err := sink.Seal()
			if filetest.Must(t, errors.Join(err, sink.Sync())); step.until != "seal" {
				resume.State = state
			}
			if step.until == "close" {
				filetest.Must(t, errors.Join(sink.Commit(), sink.Close()))
			} else {
				sink.Abort()
			}
			if step.rows == "" && !file.IsDirectoryURL(url) {
				filetest.WantText(t, readAll(t, url), "[\n]\n")
			}
		}
		filetest.WantText(t, readAll(t, url), want)
	}
}

func TestAppendingKeepsTheOneHeader(t *testing.T) {
	for _, resume := range []connector.Resume{{}, {Pipeline: "p", Attempt: 1}} {
		filetest.InScratch(t, "same", "\ufeffa,b\r\n1,2", "empty", "", "other", "b,a\n", "json", "{}\n", "closed", "[\n]\n")
		for url, want := range map[string]string{"same": "\ufeffa,b\r\n1,2\n3,4\n", "empty": "a,b\n3,4\n"} {
			sink, err := Create(url, format.Envelope{Head: "a,b\n"}, file.Append, resume)
			filetest.Must(t, err)
			filetest.Must(t, sink.Write([]byte("3,4\n")))
			_, err = sink.Seal()
			filetest.Must(t, errors.Join(err, sink.Commit(), sink.Close()))
			got, _ := os.ReadFile(url)
			filetest.WantText(t, string(got), want)
		}
		for url, want := range map[string]string{"other": "another header", "json": "format: json"} {
			_, err := Create(url, format.Envelope{Head: "a,b\n"}, file.Append, resume)
			filetest.WantError(t, err, want)
		}
		_, err := Create("closed", bracketed(), file.Append, resume)
		filetest.WantError(t, err, "cannot be added to")
	}
}
