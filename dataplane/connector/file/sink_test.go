package file

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
)

func create(t *testing.T, url string, existing Existing) connector.Sink {
	t.Helper()
	sink, err := Create(url, jsonLines(), existing, connector.Resume{})
	must(t, err)
	return sink
}

func write(t *testing.T, sink connector.Sink, text string) {
	t.Helper()
	must(t, sink.Write([]byte(text)))
}

func run(t *testing.T, url string, existing Existing, text string) {
	t.Helper()
	sink := create(t, url, existing)
	write(t, sink, text)
	must(t, sink.Close())
}

func wantNames(t *testing.T, directory, want string) {
	t.Helper()
	entries, err := os.ReadDir(directory)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	wantText(t, strings.Join(names, " "), want)
}

func TestPartsShowOnlyWhatIsCommitted(t *testing.T) {
	inScratch(t, "out/"+partInProgress, "of a killed run\n")
	sink := create(t, "out/", Refuse)
	write(t, sink, "a\n")
	wantText(t, readAll(t, "out"), "")
	must(t, errors.Join(commit(sink), commit(sink)))
	write(t, sink, "b\n")
	wantText(t, readAll(t, "out"), "a\n")
	_, err := Create("out/", jsonLines(), Append, connector.Resume{})
	wantError(t, err, `"out/"`, "another run")
	sink.Abort()
	wantNames(t, "out", "part-000001.jsonl")
}

func TestPartsOfAnEarlierRun(t *testing.T) {
	inScratch(t, "out/part-999999.txt", "old\n", "out/part-notes.txt", "")
	_, err := Create("out/", jsonLines(), Refuse, connector.Resume{})
	wantError(t, err, `"out/"`, "--overwrite", "--append")

	run(t, "out/", Append, "a\n")
	run(t, "out/", Append, "b\n")
	sink := create(t, "out/", Replace)
	must(t, commit(sink))
	write(t, sink, "failed\n")
	sink.Abort()
	wantText(t, readAll(t, "out"), "old\na\nb\n")

	run(t, "out/", Replace, "new\n")
	wantNames(t, "out", "part-000001.jsonl part-notes.txt")
	run(t, "out/", Replace, "")
	wantNames(t, "out", "part-notes.txt")
}

func TestSingleFileIsWholeAtEveryCommit(t *testing.T) {
	for _, name := range []string{"out", "out.gz", "out.zst"} {
		inScratch(t)
		url := "new/" + name
		run(t, url, Refuse, "")
		wantText(t, readAll(t, url), "")
		run(t, url, Refuse, "old\n")

		sink := create(t, url, Refuse)
		write(t, sink, "failed\n")
		sink.Abort()
		wantText(t, readAll(t, url), "old\n")
		wantNames(t, "new", name)

		save(t, "new/."+name+".in-progress", "of a killed run\n")
		sink = create(t, url, Replace)
		for _, existing := range []Existing{Replace, Append} {
			_, err := Create(url, jsonLines(), existing, connector.Resume{})
			wantError(t, err, url, "another run")
			write(t, sink, "a\n")
			must(t, commit(sink))
		}
		write(t, sink, numbered(30_000))
		sink.Abort()
		run(t, url, Append, "b\n")
		wantText(t, readAll(t, url), "a\na\nb\n")
		wantNames(t, "new", name)
	}
}

func TestAppendEndsAnOpenLine(t *testing.T) {
	inScratch(t, "out", "a")
	run(t, "out", Append, "b\n")
	wantText(t, readAll(t, "out"), "a\nb\n")
}

func TestDescriptorKeepsItsPlaceInAFile(t *testing.T) {
	inScratch(t)
	redirected, err := os.Create("out")
	must(t, err)
	shell := Writer("shell", redirected, jsonLines())
	write(t, shell, "a\n")
	run(t, fmt.Sprint("/dev/fd/", redirected.Fd()), Refuse, "b\n")
	write(t, shell, "c\n")
	must(t, redirected.Close())
	wantText(t, readAll(t, "out"), "a\nb\nc\n")
}

func TestLinksAndPermissionsSurvive(t *testing.T) {
	inScratch(t, "real/old", "old\n")
	must(t, errors.Join(os.Chmod("real/old", 0o662), os.Symlink("real/old", "link"), os.Symlink("real/new", "dangling")))
	run(t, "link", Refuse, "a\n")
	run(t, "dangling", Refuse, "b\n")
	wantText(t, readAll(t, "real"), "b\na\n")
	info, err := os.Stat("real/old")
	must(t, err)
	wantText(t, info.Mode().String(), "-rw-rw--w-")
}

func TestTheRowsOfAPrivateFileArePrivateOnTheirWay(t *testing.T) {
	envelope := jsonLines()
	for name, open := range map[string]func() (connector.Sink, error){
		"at once":           func() (connector.Sink, error) { return Create("out", envelope, Refuse, connector.Resume{}) },
		"under checkpoints": func() (connector.Sink, error) { return Create("out", envelope, Refuse, of("p", 1, nil)) },
		"in a group":        func() (connector.Sink, error) { return Patch("out", &envelope, Refuse, nil, nil, 0) },
	} {
		inScratch(t, "out", "old\n")
		must(t, os.Chmod("out", 0o600))
		sink, err := open()
		must(t, err)
		write(t, sink, "private\n")
		entries, err := os.ReadDir(".")
		must(t, err)
		for _, entry := range entries {
			if info, err := entry.Info(); err != nil || info.Size() > 0 && info.Mode().Perm() != 0o600 {
				t.Errorf("%s: %v, %v", name, entry, err)
			}
		}
		sink.Abort()
	}
}

func TestFailuresNameThePathAndTheCause(t *testing.T) {
	inScratch(t, "directory/file", "")
	for url, want := range map[string]string{
		"directory": `write "directory/"`, "directory/file/": "not a directory", "directory/file/out": "not a directory",
	} {
		_, err := Create(url, jsonLines(), Refuse, connector.Resume{})
		wantError(t, err, url, want)
	}

	reader, writer, err := os.Pipe()
	must(t, errors.Join(err, reader.Close()))
	err = Writer("stdout", writer, jsonLines()).Write([]byte("a\n"))
	if wantError(t, err, "stdout", "closed the pipe"); !errors.Is(err, syscall.EPIPE) {
		t.Fatalf("%v does not wrap EPIPE", err)
	}
	must(t, writer.Close())

	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	sink := create(t, "/dev/full", Refuse)
	wantError(t, sink.Write([]byte("a\n")), "/dev/full", "no space left")
	wantError(t, sink.Close(), "no space left")
}

func commit(sink connector.Sink) error {
	if _, err := sink.Seal(); err != nil {
		return err
	}
	return sink.Commit()
}

func jsonLines() format.Envelope { return format.Envelope{Extension: ".jsonl"} }
