package sequence

import (
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
	"github.com/tsalps/tsalps/pipeline"
)

func FuzzFilesPosition(f *testing.F) {
	read := &pipeline.Read{URL: filetest.SomeFiles(f)}
	open := statetest.Opener(func(resume connector.Resume) (connector.Source, error) { return Open(read, nil, resume) })
	const stored = `{"Finished": "AAAAAAAAAAA=", "Path": "", "At": ` + filetest.StoredBookmark + `, "Lines": 2}`
	statetest.Fuzz[position](f, "files 1", stored, open.GoOn, open.Advance(f, connector.Resume{}))
}
