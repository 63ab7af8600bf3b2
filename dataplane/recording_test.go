package dataplane_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/recording"
	"github.com/tsalps/tsalps/pipeline"
)

// rehearse records a pipeline, and starts a harmless copy of it.
func rehearse(t *testing.T, dir, source string, inputs map[string]string) (*pipeline.Recording, *dataplane.Job) {
	t.Helper()
	definition, spec := define(t, dir, source)
	recording, err := recording.Record(t.Context(), spec, inputs)
	if err != nil {
		t.Fatal(err)
	}
	harmless, err := definition.TrialCopy("trial", recording, pipeline.Trial{Rate: 20_000}).Parse()
	if err != nil {
		t.Fatal(err)
	}
	return recording, start(t, harmless, evenPlan(harmless, 1, 2, pipeline.Hash), dataplane.Options{Recording: recording})
}

func TestACopyTouchesNoSinkAndMovesNoOffset(t *testing.T) {
	dir, kafka := t.TempDir(), brokertest.StartKafka(t, kfake.NumBrokers(1), kfake.SeedTopics(2, "in", "out"))
	kafka.Produce(slices.Concat(brokertest.Records("in", 0, `{"n":1}`, "not JSON"), brokertest.Records("in", 1, `{"n":2}`))...)
	var touches atomic.Int64
	kafka.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		reading := []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.ListOffsets, kmsg.Fetch}
		if !slices.Contains(reading, kmsg.Key(request.Key())) {
			touches.Add(1)
		}
		return nil, nil, false
	})
	// One listener stands for the webhook, the socket and the MQTT broker: any connection is one too many.
	listener := httptest.NewUnstartedServer(http.NotFoundHandler())
	listener.Config.ConnState = func(net.Conn, http.ConnState) { touches.Add(1) }
	listener.Start()
	defer listener.Close()

	recording, job := rehearse(t, dir, fmt.Sprintf(`
steps:
  - {name: in, read: {url: "kafka://%[1]s/in?group=real&start=latest", fields: {n: int}, metadata: {key: key}}}
  - {from: in, write: {url: "kafka://%[1]s/out"}}
  - {from: in, write: {url: "http://%[2]s/{n}"}}
  - {from: in, write: {url: "tcp://%[2]s"}}
  - {from: in, write: {url: "mqtt://%[2]s/out"}}
  - {from: in, write: {url: parts/}}
  - {from: in, write: {url: one.csv}}
`, kafka.Address, listener.Listener.Addr()), nil)
	eventually(t, "rows are written and rejected", func() bool { return job.Records().Written > 600 && job.Records().Rejected > 50 })
	job.Stop()
	finish(t, job)
	if left, _ := os.ReadDir(dir); recording.Records() != 3 || touches.Load() != 0 || len(left) != 0 {
		t.Errorf("%d records were recorded, with %d touches of real ends and the files %v", recording.Records(), touches.Load(), left)
	}
	if total := kafka.GroupTotal("real"); total != 0 {
		t.Errorf("the group is at %d", total)
	}
}

func TestLapsCloseWindowsThatHoldWhatWasRecorded(t *testing.T) {
	// Each input has ten records in each of five seconds.
	var rows, objects []string
	var messages []*kgo.Record
	for i := range 50 {
		at := time.Unix(1_600_000_000, int64(i)*int64(100*time.Millisecond)).UTC().Format(time.RFC3339Nano)
		rows, objects = append(rows, at+",\"two\nlines\""), append(objects, fmt.Sprintf(`{"at":%q}`, at))
		messages = append(messages, &kgo.Record{Topic: "in", Partition: int32(i % 2), Value: []byte(objects[i])})
	}
	dir, kafka := t.TempDir(), brokertest.StartKafka(t, kfake.NumBrokers(1), kfake.SeedTopics(2, "in"))
	kafka.Produce(messages...)
	appendLines(t, dir, "in.csv", append([]string{"at,note"}, rows...)...)
	appendLines(t, dir, "in.jsonl", objects...)
	standIn := map[string]string{"read": filepath.Join(dir, "in.jsonl")}
	for place, inputs := range map[string]map[string]string{
		"url: in.csv": nil, "url: in.jsonl": nil, "url: in.jsonl, follow: true": nil, `url: "kafka://` + kafka.Address + `/in"`: nil,
		`url: "-"`: standIn, `url: "mqtt://broker.invalid/in"`: standIn,
	} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			// A window of an hour keeps event time from being drawn together, and the lateness covers the partitions' first lap.
			_, job := rehearse(t, dir, `
steps:
  - read: {`+place+`, fields: {at: time}, time: at, lateness: 10s}
  - {name: seconds, aggregate: {window: {tumble: 1s}, compute: {n: count()}}}
  - write: {url: "-"}
  - {from: read, aggregate: {window: {tumble: 2h}, compute: {n: count()}}}
  - write: {url: "-"}
`, inputs)
			starts, after := map[time.Time]bool{}, ""
			eventually(t, "the windows of several laps have closed", func() bool {
				sample, err := job.Sample(t.Context(), "seconds", after)
				if after = sample.Next; err != nil {
					t.Fatal(err)
				}
				for _, text := range sample.Records {
					var row struct {
						Start time.Time `json:"window_start"`
						N     int
					}
					if err := json.Unmarshal(text, &row); err != nil || row.N != 10 {
						t.Fatalf("a window is %s (%v)", text, err)
					}
					starts[row.Start] = true
				}
				return len(starts) >= 20
			})
			if counts := job.Records(); counts.Rejected > 0 {
				t.Errorf("the counts are %+v", counts)
			}
		})
	}
}

func TestInputThatCannotBeRecorded(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	appendLines(t, dir, "bad.jsonl", "not JSON")
	if err := errors.Join(syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600), os.WriteFile(dir+"/empty", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]error{
		"-": file.ErrUsedUp, "pipe": file.ErrUsedUp, "tcp://server.invalid:1": file.ErrUsedUp,
		"tcp://server.invalid:1?listen=true": file.ErrUsedUp,
		"empty":                              recording.ErrNothingRecorded, "bad.jsonl": recording.ErrNothingRecorded,
	} {
		spec := parse(t, dir, `steps: [{read: {url: "`+url+`", fields: {n: int}}}, {write: {url: "-"}}]`)
		if _, err := recording.Record(t.Context(), spec, nil); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", url, err, want)
		}
	}
}

func TestAWrongClockDoesNotStretchALap(t *testing.T) {
	t.Parallel()
	dir, lines := t.TempDir(), []string{`{"at":"1971-01-01T00:00:00Z"}`, `{"at":"2099-01-01T00:00:00Z"}`}
	for second := range 100 {
		lines = append(lines, fmt.Sprintf(`{"at":%d}`, 1_600_000_000+second))
	}
	appendLines(t, dir, "in.jsonl", lines...)
	spec := parse(t, dir, `steps: [{read: {url: in.jsonl, fields: {at: time}, time: at}}, {write: {url: "-"}}]`)
	recording, err := recording.Record(t.Context(), spec, nil)
	if err != nil || recording.Span.Round(time.Second) != 100*time.Second {
		t.Errorf("got %+v, %v", recording, err)
	}
}

func TestAJobRecordsWhatCannotBeReadTwiceAndLosesNone(t *testing.T) {
	inBulk(t)
	stdin, client := io.Pipe()
	line, spec := strings.Repeat("x", 16<<10)+"\n", parse(t, t.TempDir(), `steps: [{read: {url: "-"}}, {write: {url: "-"}}]`)
	job := start(t, spec, evenPlan(spec, 1, 1, pipeline.Hash), dataplane.Options{Stdin: stdin, Stdout: io.Discard})
	var sent atomic.Int64
	var recorded atomic.Bool
	closed := make(chan error)
	go func() {
		for !recorded.Load() {
			if _, err := client.Write([]byte(line)); err == nil {
				sent.Add(1)
			}
		}
		closed <- client.Close()
	}()
	recording, err := job.Record(t.Context())
	recorded.Store(true)
	if err := errors.Join(err, <-closed); err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, piece := range recording.Tracks[0].Pieces {
		text.Write(piece.Text)
	}
	if text.String() != strings.Repeat(line, int(recording.Records())) || text.Len() > pipeline.MaxRecordingBytes+1<<20 {
		t.Errorf("%d records are in %d bytes", recording.Records(), text.Len())
	}
	eventually(t, "every line is written", func() bool { return job.Records().Written == sent.Load() })
}
