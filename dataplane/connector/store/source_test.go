package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func (m *memory) open(t *testing.T, read pipeline.Read, earlier connector.Source) (connector.Source, error) {
	t.Helper()
	var state []byte
	if earlier != nil {
		var err error
		state, err = earlier.Position()
		filetest.Must(t, errors.Join(err, earlier.Close()))
	}
	read.URL = "mem://m" + read.URL
	return Open(m.connect(nil), &read, nil, nil, connector.Resume{State: state})
}

func TestRemotePatterns(t *testing.T) {
	m := newMemory("/in", "file\n", "/d/a", "a\n", "/d/b.gz", filetest.Compress(t, compression.Gzip, "b"),
		"/d/x=1/c", "c\n", "/d/_SUCCESS", "no\n",
		"/d/.hidden/e", "no\n", "/d/f._COPYING_", "no\n", "/d/x=1/", "", "/d2/g", "g\n", "/empty/", "", "/odd[1]", "odd\n")
	for url, want := range map[string]string{
		"/in": "file", "/d": "a b c", "/d/": "a b c", "/d/?": "a", "/d/*/": "c", "/d*": "a b c g", "/*/x=[0-9]": "c", "/d/_*": "no",
		"/empty": "", "/odd[1]": "odd", "": "a b c g file odd", "/d/*.csv": "no file matches", "/i": `add "*"`,
		"/in/": "no file matches",
	} {
		source, err := m.open(t, pipeline.Read{URL: url}, nil)
		if err != nil {
			filetest.WantError(t, err, "mem://m"+url, want)
			continue
		}
		got, err := filetest.Rest(t, source)
		filetest.Must(t, err)
		filetest.WantText(t, strings.Join(strings.Fields(got), " "), want)
	}
}

func TestRemoteFilesResumeAnywhere(t *testing.T) {
	text := filetest.Numbered(700)
	large := strings.Repeat(strings.Repeat("x", 99_999)+"\n", 90)
	m := newMemory("/a", text, "/b", "", "/c.gz", filetest.Compress(t, compression.Gzip, text+"open"),
		"/d", "\ufeff"+text+"open", "/e", large)
	want := text + text + "open\n" + text + "open\n" + large
	for _, follow := range []bool{false, true} {
		random, read := rand.New(rand.NewPCG(1, 0)), pipeline.Read{Follow: follow}
		var got strings.Builder
		var source connector.Source
		for got.Len() < len(want) {
			if source == nil || random.IntN(8) == 0 {
				var err error
				source, err = m.open(t, read, source)
				filetest.Must(t, err)
			}
			chunk, err := source.Read(t.Context(), filetest.Padded(1<<random.IntN(12)))
			filetest.Must(t, err)
			got.Write(chunk.Text)
		}
		filetest.WantText(t, got.String(), want)
		filetest.Must(t, source.Close())
	}
}

func TestRemoteCSVKeepsItsHeaderThroughAResume(t *testing.T) {
	m := newMemory("/a", "n\n1\n", "/b", "n\n2\n")
	read := pipeline.Read{Follow: true, Format: pipeline.CSV, Fields: []pipeline.SourceField{
		{Field: record.Field{Name: "n", Type: record.Int}, Path: []string{"n"}},
	}}
	var source connector.Source
	var first string
	for _, want := range []string{"1\n", "2\n", "3\n", "4\n"} {
		var err error
		source, err = m.open(t, read, source)
		var chunk connector.Chunk
		for filetest.Must(t, err); len(chunk.Text) == 0; filetest.Must(t, err) {
			chunk, err = source.Read(t.Context(), filetest.Padded(64))
		}
		if first == "" {
			first = chunk.Preamble
		}
		if filetest.WantText(t, string(chunk.Text), want); first == "" || chunk.Preamble != first {
			t.Fatalf("the preamble was %q and is %q", first, chunk.Preamble)
		}
		switch want {
		case "2\n":
			m.set("/b", "n\n2\n3\n")
		case "3\n":
			m.set("/a", "n\n1\n4\n")
		}
	}
	filetest.Must(t, source.Close())
}

func TestARemoteFileThatChangedIsAnError(t *testing.T) {
	text := filetest.Numbered(2000)
	for want, change := range map[string]func(*memory){
		"has changed since the checkpoint": func(m *memory) { m.set("/a", "x"+text) },
		"is gone":                          func(m *memory) { m.drop("/a") },
	} {
		m := newMemory("/a", text, "/b", text)
		source, err := m.open(t, pipeline.Read{}, nil)
		filetest.Must(t, err)
		for chunk := (connector.Chunk{}); len(chunk.Text) == 0; filetest.Must(t, err) {
			chunk, err = source.Read(t.Context(), filetest.Padded(2000))
		}
		change(m)
		if source, err = m.open(t, pipeline.Read{}, source); err == nil {
			_, err = filetest.Rest(t, source)
		}
		filetest.WantError(t, err, "mem://m/a", want)
	}
}

func TestFollowingAStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMemory()
		source, err := m.open(t, pipeline.Read{URL: "/in/", Follow: true}, nil)
		filetest.Must(t, err)
		w := filetest.Watch{T: t, Source: source}
		w.Expect(time.Minute, "0:FOUND 1:IDLE 0:IDLE")
		m.set("/in/m", "m\n")
		m.set("/in/n", "n\n")
		w.Expect(6*time.Second, "0:FOUND 1:m 1:IDLE 2:n 2:IDLE 0:IDLE")
		m.set("/in/a", "a\n")
		m.set("/in/m", "m\nmore\n")
		m.set("/in/n", "other\n")
		filetest.WantText(t, fmt.Sprint(w.Lines(6*time.Second)), "[a more other]")
		w.Source, err = m.open(t, pipeline.Read{URL: "/in/", Follow: true}, source)
		filetest.Must(t, err)
		filetest.WantText(t, fmt.Sprint(w.Lines(6*time.Second)), "[]")
		filetest.Must(t, w.Source.Close())
	})
}

func TestFollowedRemoteFilesThatChangeOrGoBeforeTheyAreFetched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, calls := newMemory("/a", "old\n", "/b", "b\n", "/c", "c\n"), new(atomic.Int64)
		source, err := Open(m.connect(func(context.Context) error {
			if calls.Add(1) == 2 { // The listing has just been made.
				m.set("/a", "new\n")
				m.drop("/b")
			}
			return nil
		}), &pipeline.Read{URL: "mem://m/", Follow: true}, nil, nil, connector.Resume{})
		filetest.Must(t, err)
		got := filetest.Watch{T: t, Source: source}.Lines(time.Second)
		filetest.WantText(t, fmt.Sprint(got), "[the file was removed before it had been read to its end c new]")
		filetest.Must(t, source.Close())
	})
}

func TestAStoreThatIsDownIsATroubleAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, up := newMemory("/a", "a\n"), time.Now().Add(time.Minute)
		source, err := Open(m.connect(func(context.Context) error {
			if time.Now().Before(up) {
				return errDown
			}
			return nil
		}), &pipeline.Read{URL: "mem://m/a"}, nil, nil, connector.Resume{})
		filetest.Must(t, err)
		filetest.Watch{T: t, Source: source}.Expect(50*time.Second, "")
		filetest.WantError(t, connector.TroubleOf(source).Cause, "mem://m/a", "is down")
		got, err := filetest.Rest(t, source)
		if filetest.WantText(t, got, "a\n"); err != nil || connector.TroubleOf(source).Cause != nil {
			t.Fatal(err, connector.TroubleOf(source))
		}
	})
}
