package speed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// coldRuns is how many of the peer's runs warm its JVM and do not count.
const coldRuns = 2

// runPeer returns the median of the warm runs of "PEER JOB INPUT RUNS OUTPUT", which
// prints "run N SECONDS" for each and writes the rows. They must equal ours.
func (b *bench) runPeer(ctx context.Context, job job, ours rowDigest) (float64, error) {
	output := b.path("peer.jsonl")
	peer := exec.CommandContext(ctx, b.Peer, job.peer, job.input.url, strconv.Itoa(coldRuns+b.Runs), output)
	printed, err := peer.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%s: %w: %s", b.Peer, err, printed)
	}
	var warm []float64
	for line := range strings.Lines(string(printed)) {
		var run int
		var seconds float64
		if _, err := fmt.Sscanf(line, "run %d %f", &run, &seconds); err == nil && run > coldRuns {
			warm = append(warm, seconds)
		}
	}
	if len(warm) == 0 {
		return 0, fmt.Errorf("%s printed no times: %s", b.Peer, printed)
	}
	theirs, err := digest(output)
	if err == nil && theirs != ours {
		err = fmt.Errorf("%s: Flink's %d rows differ from our %d", job.name, theirs.rows, ours.rows)
	}
	return median(warm), err
}

// rowDigest is equal for files with the same rows in any order.
type rowDigest struct {
	rows int64
	sum  uint64
}

func digest(path string) (rowDigest, error) {
	var digested rowDigest
	file, err := os.Open(path)
	if err != nil {
		return digested, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	for decoder := json.NewDecoder(file); ; digested.rows++ {
		var row struct {
			Word, Subreddit string
			Count, Score    int64
			Start           instant `json:"window_start"`
		}
		if err := decoder.Decode(&row); errors.Is(err, io.EOF) {
			return digested, nil
		} else if err != nil {
			return digested, fmt.Errorf("%s: %w", path, err)
		}
		digested.sum += xxh3.HashString(fmt.Sprint(row))
	}
}

// instant is in epoch seconds, as the peer writes it. We write RFC 3339.
type instant int64

func (i *instant) UnmarshalJSON(text []byte) error {
	if text[0] != '"' {
		return json.Unmarshal(text, (*int64)(i))
	}
	var parsed time.Time
	err := parsed.UnmarshalJSON(text)
	*i = instant(parsed.Unix())
	return err
}
