package overlap

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/pipeline"
)

func outputsAt(urls string) (outputs []Output) {
	for url := range strings.FieldsSeq(urls) {
		outputs = append(outputs, Output{URL: url, Extension: ".jsonl"})
	}
	return outputs
}

func TestOverlap(t *testing.T) {
	filetest.InScratch(t, "data/in.txt", "a\n", "other/.keep", "", "trace.csv", "1\n")
	filetest.Must(t, errors.Join(os.Symlink("data/in.txt", "soft"), os.Link("data/in.txt", "hard"),
		os.Symlink("data", "alias"), os.Symlink("../other", "data/exit")))
	for _, test := range []struct {
		read          pipeline.Read
		outputs, want string
	}{
		{pipeline.Read{URL: "data/in.txt"}, "out/ data/out.txt data/parts/ - - /dev/null /dev/null", ""},
		{pipeline.Read{URL: "data/in.txt"}, "alias/../data/in.txt", "overwrite the input"},
		{pipeline.Read{URL: "data/in.txt"}, "soft", "overwrite the input"},
		{pipeline.Read{URL: "data/*.txt"}, "hard", "overwrite the input"},
		{pipeline.Read{URL: "soft"}, "alias/", "holds the input"},
		{pipeline.Read{URL: "other"}, "other/", "would read"},
		{pipeline.Read{URL: "*/*.jsonl"}, "new/", "would read"},
		{pipeline.Read{URL: "data/*/*"}, "other/", "would read"},
		{pipeline.Read{URL: "*/*.csv"}, "new/", ""},
		{pipeline.Read{URL: "data/*.txt"}, "data/new.txt", ""},
		{pipeline.Read{URL: "data/*.txt", Follow: true}, "alias/new.txt", "would read"},
		{pipeline.Read{URL: "data/*.txt", Follow: true}, "data/.new.txt data/new.json", ""},
		{pipeline.Read{URL: "later", Follow: true}, "later", "would read"},
		{pipeline.Read{URL: "later/", Follow: true}, "later/out", "would read"},
		{pipeline.Read{URL: "-", Replay: &pipeline.Replay{Trace: "trace.csv"}}, "./trace.csv", "overwrite the input"},
		{pipeline.Read{URL: "-"}, "data/new alias/new", "each other"},
		{pipeline.Read{URL: "-"}, "new/ ./new/", "each other"},
		{pipeline.Read{URL: "-"}, "hard soft", "each other"},
		{pipeline.Read{URL: "-"}, "new/part-000002.txt new/", "each other"},
		{pipeline.Read{URL: "generate://text", Connector: &pipeline.Generator{}}, "new/ new/rejects.jsonl", ""},
	} {
		err := Check([]*pipeline.Read{&test.read}, outputsAt(test.outputs))
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q into %q: got %v, want %q", test.read.URL, test.outputs, err, test.want)
		}
	}
}

func TestRemoteOverlaps(t *testing.T) {
	read := []*pipeline.Read{{URL: "s3://b/in", Connector: &pipeline.S3{}}}
	filetest.Must(t, Check(read, outputsAt("s3://b/in2/ s3://c/in/ https://h/*** https://h/***")))
	for _, output := range []string{"s3://b/in", "s3://b/in/", "s3://b/in/out/"} {
		filetest.WantError(t, Check(read, outputsAt(output)), "would read")
	}
}

func TestAnEscapedGlobIsAPath(t *testing.T) {
	filetest.InScratch(t, "d[1]*/a", "a\n")
	filetest.WantError(t, Check([]*pipeline.Read{{URL: `d\[1]\*/new`, Follow: true}}, outputsAt("d[1]*/new/")), "would read")
}
