package filesink

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/connector/file/parts"
	"github.com/tsalps/tsalps/dataplane/connector/file/sequence"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

func create(t *testing.T, url string, existing file.Existing) connector.Sink {
	t.Helper()
	sink, err := Create(url, jsonLines(), existing, connector.Resume{})
	filetest.Must(t, err)
	return sink
}

func write(t *testing.T, sink connector.Sink, text string) {
	t.Helper()
	filetest.Must(t, sink.Write([]byte(text)))
}

func run(t *testing.T, url string, existing file.Existing, text string) {
	t.Helper()
	sink := create(t, url, existing)
	write(t, sink, text)
	filetest.Must(t, sink.Close())
}

func readAll(t *testing.T, url string) string {
	t.Helper()
	source, err := sequence.Open(&pipeline.Read{URL: url}, nil, connector.Resume{})
	filetest.Must(t, err)
	text, err := filetest.Drain(t, source, filetest.UsualSize)
	filetest.Must(t, errors.Join(err, source.Close()))
	return text
}

func wantNames(t *testing.T, directory, want string) {
	t.Helper()
	entries, err := os.ReadDir(directory)
	filetest.Must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	filetest.WantText(t, strings.Join(names, " "), want)
}

func TestPartsShowOnlyWhatIsCommitted(t *testing.T) {
	filetest.InScratch(t, "out/"+parts.InProgress, "of a killed run\n")
	sink := create(t, "out/", file.Refuse)
	write(t, sink, "a\n")
	filetest.WantText(t, readAll(t, "out"), "")
	filetest.Must(t, errors.Join(commit(sink), commit(sink)))
	write(t, sink, "b\n")
	filetest.WantText(t, readAll(t, "out"), "a\n")
	_, err := Create("out/", jsonLines(), file.Append, connector.Resume{})
	filetest.WantError(t, err, `"out/"`, "another run")
	sink.Abort()
	wantNames(t, "out", "part-000001.jsonl")
}

func TestPartsOfAnEarlierRun(t *testing.T) {
	filetest.InScratch(t, "out/part-999999.txt", "old\n", "out/part-notes.txt", "")
	_, err := Create("out/", jsonLines(), file.Refuse, connector.Resume{})
	filetest.WantError(t, err, `"out/"`, "--overwrite", "--append")

	run(t, "out/", file.Append, "a\n")
	run(t, "out/", file.Append, "b\n")
	sink := create(t, "out/", file.Replace)
	filetest.Must(t, commit(sink))
	write(t, sink, "failed\n")
	sink.Abort()
	filetest.WantText(t, readAll(t, "out"), "old\na\nb\n")

	run(t, "out/", file.Replace, "new\n")
	wantNames(t, "out", "part-000001.jsonl part-notes.txt")
	run(t, "out/", file.Replace, "")
	wantNames(t, "out", "part-notes.txt")
}

func TestSingleFileIsWholeAtEveryCommit(t *testing.T) {
	for _, name := range []string{"out", "out.gz", "out.zst"} {
		filetest.InScratch(t)
		url := "new/" + name
		run(t, url, file.Refuse, "")
		filetest.WantText(t, readAll(t, url), "")
		run(t, url, file.Refuse, "old\n")

		sink := create(t, url, file.Refuse)
		write(t, sink, "failed\n")
		sink.Abort()
		filetest.WantText(t, readAll(t, url), "old\n")
		wantNames(t, "new", name)

		filetest.Save(t, "new/."+name+".in-progress", "of a killed run\n")
		sink = create(t, url, file.Replace)
		for _, existing := range []file.Existing{file.Replace, file.Append} {
			_, err := Create(url, jsonLines(), existing, connector.Resume{})
			filetest.WantError(t, err, url, "another run")
			write(t, sink, "a\n")
			filetest.Must(t, commit(sink))
		}
		write(t, sink, filetest.Numbered(30_000))
		sink.Abort()
		run(t, url, file.Append, "b\n")
		filetest.WantText(t, readAll(t, url), "a\na\nb\n")
		wantNames(t, "new", name)
	}
}

func TestAppendEndsAnOpenLine(t *testing.T) {
	filetest.InScratch(t, "out", "a")
	run(t, "out", file.Append, "b\n")
	filetest.WantText(t, readAll(t, "out"), "a\nb\n")
}

func TestDescriptorKeepsItsPlaceInAFile(t *testing.T) {
	filetest.InScratch(t)
	redirected, err := os.Create("out")
	filetest.Must(t, err)
	shell := Writer("shell", redirected, jsonLines())
	write(t, shell, "a\n")
	run(t, fmt.Sprint("/dev/fd/", redirected.Fd()), file.Refuse, "b\n")
	write(t, shell, "c\n")
	filetest.Must(t, redirected.Close())
	filetest.WantText(t, readAll(t, "out"), "a\nb\nc\n")
}

func TestLinksAndPermissionsSurvive(t *testing.T) {
	filetest.InScratch(t, "real/old", "old\n")
	filetest.Must(t, errors.Join(os.Chmod("real/old", 0o662), os.Symlink("real/old", "link"), os.Symlink("real/new", "dangling")))
	run(t, "link", file.Refuse, "a\n")
	run(t, "dangling", file.Refuse, "b\n")
	filetest.WantText(t, readAll(t, "real"), "b\na\n")
	info, err := os.Stat("real/old")
	filetest.Must(t, err)
	filetest.WantText(t, info.Mode().String(), "-rw-rw--w-")
}

func TestTheRowsOfAPrivateFileArePrivateOnTheirWay(t *testing.T) {
	envelope := jsonLines()
	for name, open := range map[string]func() (connector.Sink, error){
		"at once":           func() (connector.Sink, error) { return Create("out", envelope, file.Refuse, connector.Resume{}) },
		"under checkpoints": func() (connector.Sink, error) { return Create("out", envelope, file.Refuse, of("p", 1, nil)) },
		"in a group":        func() (connector.Sink, error) { return Patch("out", &envelope, file.Refuse, nil, nil, 0) },
	} {
		filetest.InScratch(t, "out", "old\n")
		filetest.Must(t, os.Chmod("out", 0o600))
		sink, err := open()
		filetest.Must(t, err)
		write(t, sink, "private\n")
		entries, err := os.ReadDir(".")
		filetest.Must(t, err)
		for _, entry := range entries {
			if info, err := entry.Info(); err != nil || info.Size() > 0 && info.Mode().Perm() != 0o600 {
				t.Errorf("%s: %v, %v", name, entry, err)
			}
		}
		sink.Abort()
	}
}

func TestFailuresNameThePathAndTheCause(t *testing.T) {
	filetest.InScratch(t, "directory/file", "")
	for url, want := range map[string]string{
		"directory": `write "directory/"`, "directory/file/": "not a directory", "directory/file/out": "not a directory",
	} {
		_, err := Create(url, jsonLines(), file.Refuse, connector.Resume{})
		filetest.WantError(t, err, url, want)
	}

	reader, writer, err := os.Pipe()
	filetest.Must(t, errors.Join(err, reader.Close()))
	err = Writer("stdout", writer, jsonLines()).Write([]byte("a\n"))
	if filetest.WantError(t, err, "stdout", "closed the pipe"); !errors.Is(err, syscall.EPIPE) {
		t.Fatalf("%v does not wrap EPIPE", err)
	}
	filetest.Must(t, writer.Close())

	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	sink := create(t, "/dev/full", file.Refuse)
	filetest.WantError(t, sink.Write([]byte("a\n")), "/dev/full", "no space left")
	filetest.WantError(t, sink.Close(), "no space left")
}

func commit(sink connector.Sink) error {
	if _, err := sink.Seal(); err != nil {
		return err
	}
	return sink.Commit()
}

func jsonLines() format.Envelope { return format.Envelope{Extension: ".jsonl"} }
