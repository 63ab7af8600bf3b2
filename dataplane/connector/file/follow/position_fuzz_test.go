package follow

import (
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
	"github.com/tsalps/tsalps/pipeline"
)

func FuzzFollowedFilesPosition(f *testing.F) {
	dir := filetest.SomeFiles(f)
	read := &pipeline.Read{URL: dir, Follow: true}
	open := statetest.Opener(func(resume connector.Resume) (connector.Source, error) { return Open(read, resume, Options{}) })
	const stored = `{"Files": [{"Path": "a", "Identity": {"Device": 1, "Inode": 2}, "Partition": 1,
		"At": ` + filetest.StoredBookmark + `,
		"Unread": 3}], "Partitions": 2, "News": [{"Name": "b", "Partition": 0, "News": 1}], "Newest": "2000-01-01T00:00:00Z"}`
	statetest.Fuzz[position](f, "followed files 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		var saved position
		filetest.Must(t, resume.Decode(positionFormat, &saved))
		for i, file := range saved.Files { // The search for a file must stay in the test's directory.
			saved.Files[i].Path = filepath.Join(dir, filepath.Clean("/"+filepath.Base(file.Path)))
		}
		var err error
		resume.State, err = connector.EncodeState(positionFormat, saved)
		filetest.Must(t, err)
		synctest.Test(t, func(t *testing.T) { open.GoOn(t, resume) })
	}, open.Advance(f, connector.Resume{}))
}
