//go:build integration

package ends

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/dataplane/connector/hdfs"
	"github.com/tsalps/tsalps/dataplane/connector/s3"
	"github.com/tsalps/tsalps/dataplane/connector/store"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/statemgr/blob/miniotest"
)

// place is a real store, and how a pipeline file names it.
type place struct {
	store.Store
	root, settings string
	// page is how many files one listing returns.
	page int
}

// scene is one test of a place.
type scene struct {
	desk
	place
}

func (p place) at(path string) string { return "url: '" + p.root + path + "'" + p.settings }

func (s scene) put(path, content string) {
	s.Helper()
	s.must(s.Put(s.Context(), path, []byte(content)))
}

// contents returns what the visible files under a prefix hold, and the names of the hidden ones.
func (s scene) contents(prefix string) (visible string, hidden []string) {
	s.Helper()
	files, err := s.List(s.Context(), prefix, func(path string) bool { return !strings.HasSuffix(path, "/") })
	s.must(err)
	slices.SortFunc(files, func(a, b store.Entry) int { return cmp.Compare(a.Path, b.Path) })
	var text strings.Builder
	for _, file := range files {
		if strings.Contains(file.Path, "/.") {
			hidden = append(hidden, file.Path)
		} else {
			s.must(store.Concatenate(s.Context(), s.Store, &text, []store.Entry{file}))
		}
	}
	return text.String(), hidden
}

func (s scene) wantFiles(prefix, want string, marks int) {
	s.Helper()
	if got, hidden := s.contents(prefix); got != want || len(hidden) != marks {
		s.Fatalf("%s has %d bytes %.100q and %q, want %d bytes", prefix, len(got), got, hidden, len(want))
	}
}

func (p place) test(t *testing.T) {
	t.Helper()
	for name, play := range map[string]func(scene){
		"reading": scene.reading, "formats": scene.formats, "writing": scene.writing,
		"kills": scene.kills, "following": scene.following,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play(scene{newDesk(t), p})
		})
	}
}

func (s scene) reading() {
	var filling errgroup.Group
	filling.SetLimit(8)
	for n := range s.page {
		filling.Go(func() error { return s.Put(s.Context(), fmt.Sprint("/many/day=1/", n), nil) })
	}
	s.must(filling.Wait())
	s.put("/many/day=1/é +%", numbered(0, 5))
	var archive bytes.Buffer
	writer := gzip.NewWriter(&archive)
	_, err := writer.Write([]byte(numbered(-3, 0)))
	s.must(cmp.Or(err, writer.Close()))
	s.put("/many/a.gz", archive.String())
	s.put("/many/_SUCCESS", "")
	for path, want := range map[string]string{
		"/many": numbered(-3, 5), "/many/*=1/": numbered(0, 5), "/many/a.gz": numbered(-3, 0),
	} {
		s.wait(s.start(copying(s.at(path), "url: '-'")), 0)
		s.wantRows(s.load("stdout"), want)
	}
	s.wait(s.start(copying(s.at("/man"), "url: '-'")), 1, s.root+"/man", "does not exist")
	s.wait(s.start(copying(s.at("/many"), s.at("/many/out/"))), 2, "would read the output")

	s.put("/changing", "old\n")
	old, err := s.Stat(s.Context(), "/changing")
	s.must(err)
	s.put("/changing", "new\n")
	if err := s.ReadAt(s.Context(), old, make([]byte, 2), 2); !errors.Is(err, store.ErrChanged) {
		s.Errorf("reading a file that was replaced: %v", err)
	}
}

func (s scene) formats() {
	s.save("in", numbered(0, 1000))
	for _, name := range []string{"/f/a.csv.zst", "/f/a.avro"} {
		s.wait(s.start(copying("url: in", s.at(name))), 0)
		s.wait(s.start(copying(s.at(name), "url: '-'")), 0)
		s.wantRows(s.load("stdout"), numbered(0, 1000))
	}
}

func (s scene) writing() {
	s.save("in", numbered(0, 10)+"oops\n")
	pipeline := copying("url: in", s.at("/w/out/")) + "rejects: {" + s.at("/w/bad.jsonl") + "}"
	s.wait(s.start(pipeline), 3)
	s.wait(s.start(pipeline), 1, "earlier run")
	s.wait(s.start(pipeline, "--overwrite"), 3)
	s.wait(s.start(copying("url: in", s.at("/w/out/")), "--append"), 3)
	s.wantFiles("/w/out/", numbered(0, 10)+numbered(0, 10), 0)
	if rejects, _ := s.contents("/w/bad"); strings.Count(rejects, `"record":"oops"`) != 1 {
		s.Errorf("the rejects are %q", rejects)
	}

	// The run fails at the archive, after it has read the reject.
	s.must(os.Mkdir(s.path("mixed"), 0o700))
	s.save("mixed/a", "oops\n"+numbered(0, 300_000))
	s.save("mixed/b.gz", "\x1f\x8b")
	s.wait(s.start(copying("url: mixed", "url: out")+"rejects: {"+s.at("/w/failed.jsonl")+"}"), 1, "b.gz")
	if rejects, hidden := s.contents("/w/failed"); strings.Count(rejects, `"record":"oops"`) != 1 || len(hidden) > 0 {
		s.Errorf("a run that failed left the rejects %q, and %q", rejects, hidden)
	}

	large := strings.Repeat(strings.Repeat("x", 999)+"\n", 40_000)
	s.save("large", large)
	s.wait(s.start("steps: [{read: {url: large}}, {write: {"+s.at("/large/one")+", format: lines}}]"), 0)
	s.wantFiles("/large/", large, 0)
}

// kills copies from the store to the store, and looks at what shows after each kill.
func (s scene) kills() {
	want, random := numbered(0, 200_000), rand.New(rand.NewPCG(1, 0))
	s.put("/k/in", want)
	pipeline := copying(s.at("/k/in")+", replay: {rate: 45000}", s.at("/k/out/")+", roll: 1500ms")
	for range 3 {
		run := s.start(pipeline, "--data", "data")
		time.Sleep(time.Duration(1000+random.IntN(600)) * time.Millisecond)
		s.kill(run)
		if got, _ := s.contents("/k/out/"); !strings.HasPrefix(want, got) {
			s.Fatalf("%d bytes show that are not the start of the input", len(got))
		}
	}
	s.wait(s.start(pipeline, "--data", "data"), 0)
	s.wantFiles("/k/out/", want, 1)
}

func (s scene) following() {
	pipeline := copying(s.at("/new/*.json")+", follow: true", "url: out")
	for round := range 2 {
		run := s.start(pipeline, "--data", "data")
		s.put(fmt.Sprint("/new/", 9-round, ".json"), numbered(10*round, 10*round+10))
		s.await("rows", func() bool { return strings.Contains(s.load("out"), numbered(10*round+9, 10*round+10)) })
		s.kill(run)
	}
	s.wantRows(s.load("out"), numbered(0, 20))
}

// outage starts a run while the store is down.
func (s scene) outage(bringUp func()) {
	run := s.start(copying(s.at("/o/in")+", follow: true", s.at("/o/out/")), "--data", "data")
	s.awaitSaid("step read is waiting")
	s.awaitSaid("step write is waiting")
	bringUp()
	s.put("/o/.in", numbered(0, 1000))
	s.must(s.Join(s.Context(), "/o/in", "", []store.Entry{{Path: "/o/.in"}}))
	s.await("a part", func() bool { _, err := s.Stat(s.Context(), "/o/out/part-000001.jsonl"); return err == nil })
	s.must(run.Process.Signal(os.Interrupt))
	s.wait(run, 0)
	s.wantFiles("/o/out/", numbered(0, 1000), 1)
}

func TestS3(t *testing.T) {
	t.Parallel()
	d, server := newDesk(t), miniotest.Start(t)
	client, err := blob.NewS3Client(server.Endpoint, "", credentials.NewStaticV4(miniotest.AccessKey, miniotest.SecretKey, ""))
	d.must(err)
	d.must(client.MakeBucket(t.Context(), "bucket", minio.MakeBucketOptions{}))
	opened, err := s3.Open(&pipeline.S3{
		Bucket: "bucket", Endpoint: server.Endpoint,
		AccessKey: access.NewSecret(miniotest.AccessKey), SecretKey: access.NewSecret(miniotest.SecretKey),
	})
	d.must(err)
	login := fmt.Sprintf(", endpoint: '%s', access_key: %s, secret_key: ", server.Endpoint, miniotest.AccessKey)
	bucket := place{Store: opened, root: "s3://bucket", settings: login + miniotest.SecretKey, page: 1000}

	d.save("in", numbered(0, 10))
	d.wait(d.start(copying("url: in", "url: s3://nowhere/out/"+bucket.settings)), 1, `there is no bucket "nowhere"`)
	d.wait(d.start(copying("url: s3://nowhere/in, follow: true"+bucket.settings, "url: out")), 1, `there is no bucket "nowhere"`)
	d.wait(d.start(copying("url: in", "url: s3://bucket/out/"+login+"'${UNSET}'")), 1, "${UNSET} is not set")

	d.must(os.Mkdir(d.path(".aws"), 0o700))
	keys := "[default]\naws_access_key_id=" + miniotest.AccessKey + "\naws_secret_access_key="
	standard := copying("url: in", "url: 's3://bucket/keys/?endpoint="+server.Endpoint+"'")
	d.wait(d.start(standard), 1, "needs keys")
	d.save(".aws/credentials", keys+"hunter2hunter2")
	run := d.start(standard)
	d.awaitSaid("SignatureDoesNotMatch")
	d.save(".aws/new", keys+miniotest.SecretKey)
	d.must(os.Rename(d.path(".aws/new"), d.path(".aws/credentials")))
	d.wait(run, 0)
	d.wantNowhere("hunter2hunter2")
	server.Kill()
	scene{d, bucket}.outage(server.Restart)
	bucket.test(t)
}

func TestHDFS(t *testing.T) {
	t.Parallel()
	h := newHadoop(t)
	opened, err := hdfs.Open(&pipeline.HDFS{NameNodes: []string{h.address}})
	h.must(err)
	t.Cleanup(opened.Close)
	// The first NameNode stands for one that has failed over.
	s := scene{newDesk(t), place{Store: opened, root: "hdfs://" + h.freeAddress() + "," + h.address, page: 10}}

	s.outage(h.start)
	s.save("in", numbered(0, 10))
	s.put("/file", "")
	s.wait(s.start(copying("url: in", s.at("/file/out/"))), 1, "/file/out/")
	run := s.start(copying("url: in", "url: hdfs://stranger@"+h.address+"/out/"))
	s.awaitSaid("permission denied")
	s.kill(run)

	// The size of a file that is open ends with a block, in the middle of a line.
	s.must(h.client.Mkdir("/open", 0o755))
	file, err := h.client.Create("/open/log")
	s.must(err)
	_, err = file.Write([]byte(numbered(0, 100_000)))
	s.must(cmp.Or(err, file.Sync()))
	s.wait(s.start(copying(s.at("/open"), "url: '-'")), 1, "changed while it was being read")
	run = s.start(copying(s.at("/open")+", follow: true", "url: '-'"))
	s.await("closing", func() bool { return file.Close() == nil })
	s.await("rows", func() bool { return strings.HasSuffix(s.load("stdout"), numbered(99_999, 100_000)) })
	file, err = h.client.Append("/open/log")
	s.must(err)
	_, err = file.Write([]byte(numbered(100_000, 100_010)))
	s.must(err)
	s.await("closing", func() bool { return file.Close() == nil })
	s.await("more rows", func() bool { return strings.HasSuffix(s.load("stdout"), numbered(100_009, 100_010)) })
	s.kill(run)
	s.wantRows(s.load("stdout"), numbered(0, 100_010))
	s.test(t)
}
