package tsalps_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps"
	"github.com/tsalps/tsalps/operator"
)

type event struct {
	Key   string
	At    time.Time
	Value *int64
}

// events are in order of time, on a few keys of which one is hot.
func events(seed uint64, count int) []event {
	random, all, at := rand.New(rand.NewPCG(seed, 0)), make([]event, count), time.Unix(1e9, 0).UTC()
	for i := range all {
		at = at.Add(time.Duration(random.IntN(3)) * time.Second)
		if all[i] = (event{fmt.Sprint("k", max(random.IntN(60)-20, 0)), at, new(random.Int64N(50))}); random.IntN(20) == 0 {
			all[i].Value = nil
		}
	}
	return all
}

func channelOf[T any](values []T) <-chan T {
	channel := make(chan T, len(values))
	for _, value := range values {
		channel <- value
	}
	close(channel)
	return channel
}

// rowsOf runs a pipeline that ends with a stream, in a directory of its own.
func rowsOf[T any](t *testing.T, p *tsalps.Pipeline, last tsalps.Stream) (rows []T, err error) {
	t.Helper()
	t.Chdir(t.TempDir())
	tsalps.Take(last, func(row T) error {
		rows = append(rows, row)
		return nil
	})
	_, err = p.Run(t.Context(), tsalps.Options{})
	return rows, err
}

func TestAggregatesAgreeWithBuiltInTwins(t *testing.T) {
	type product struct{ A, B int64 }
	add, itself := func(sum, other *int64) { *sum += *other }, func(sum *int64) int64 { return *sum }
	units := []operator.Unit{
		operator.Aggregate("tally", func(n *int64, _ struct{}) { *n++ }, add, itself),
		operator.Aggregate("dot", func(sum *int64, in product) { *sum += in.A * in.B }, add, itself),
		operator.Aggregate("kinds",
			func(seen *map[string]bool, value string) {
				if *seen == nil {
					*seen = map[string]bool{}
				}
				(*seen)[value] = true
			},
			func(seen, other *map[string]bool) {
				if *seen == nil {
					*seen = *other
				}
				maps.Copy(*seen, *other)
			},
			func(seen *map[string]bool) int { return len(*seen) }),
	}
	for _, window := range []tsalps.Window{
		{}, {Tumble: time.Hour}, {Slide: time.Minute, Size: 7 * time.Minute}, {Session: 20 * time.Second}, {Count: 9},
	} {
		for _, endless := range []bool{false, true} {
			p := tsalps.New("twins", units...)
			both := tsalps.Feed(p, channelOf(events(1, 5000)), tsalps.Read{Time: "at", Follow: endless}).
				Aggregate(tsalps.Aggregate{By: []string{"key"}, Window: window, Compute: tsalps.Fields{
					tsalps.As("a", "tally()"), tsalps.As("b", "dot(value, len(key))"), tsalps.As("c", "kinds(string(value))"),
					tsalps.As("x", "count()"), tsalps.As("y", "sum(value * len(key))"), tsalps.As("z", "distinct(value)"),
				}}).Set("parallelism", 3).Set("partitioning", "tsa").Map(tsalps.As("y", "y ?? 0"))
			rows, err := rowsOf[struct{ A, B, C, X, Y, Z int64 }](t, p, both)
			if err != nil || len(rows) < 40 {
				t.Fatalf("%+v gave %d rows: %v", window, len(rows), err)
			}
			for _, row := range rows {
				if row.A != row.X || row.B != row.Y || row.C != row.Z {
					t.Fatalf("%+v gave %+v", window, row)
				}
			}
		}
	}
}

type burst struct {
	Key    string
	Digest int64
}

// bursts writes a digest of each key's values, which depends on their order, once the key has been quiet for half a minute.
type bursts struct{}

func (bursts) Process(key *operator.Key[burst, burst], in event) error {
	if in.Value == nil {
		return errors.New("it has no value")
	}
	key.State = burst{in.Key, key.State.Digest*31 + *in.Value + 1}
	key.CancelTimers()
	key.SetTimer(key.Now().Add(30 * time.Second))
	return nil
}

func (bursts) OnTimer(key *operator.Key[burst, burst]) {
	key.Emit(key.State)
	key.State = burst{}
}

func TestAnOperatorAgreesWithANaiveTwinOnAnyPlan(t *testing.T) {
	input := events(2, 20_000)
	want, digests, last := map[burst]int{}, map[string]int64{}, map[string]time.Time{}
	for _, e := range input {
		if e.Value == nil {
			continue
		}
		if digest, open := digests[e.Key]; open && e.At.Sub(last[e.Key]) >= 30*time.Second {
			want[burst{e.Key, digest}]++
			digests[e.Key] = 0
		}
		digests[e.Key], last[e.Key] = digests[e.Key]*31+*e.Value+1, e.At
	}
	for key, digest := range digests {
		want[burst{key, digest}]++
	}
	for tasks, endless := range map[int]bool{1: false, 3: true, 4: false} {
		p := tsalps.New("bursts", operator.Keyed("bursts", bursts{}))
		rows, err := rowsOf[burst](t, p, tsalps.Feed(p, channelOf(input), tsalps.Read{Time: "at", Follow: endless}).
			Process(tsalps.Process{Operator: "bursts", By: []string{"key"}}).Set("parallelism", tasks))
		got := map[burst]int{}
		for _, row := range rows {
			got[row]++
		}
		if !errors.Is(err, tsalps.ErrRejected) || !maps.Equal(got, want) {
			t.Errorf("%d tasks gave %d rows of %d: %v", tasks, len(got), len(want), err)
		}
		rejects, _ := os.ReadFile("bursts.rejects.jsonl")
		first := slices.IndexFunc(input, func(e event) bool { return e.Value == nil })
		line := fmt.Sprintf(`"line":%d,"step":"process","reason":"it has no value"`, first+1)
		if !strings.Contains(string(rejects), line) {
			t.Errorf("the rejects lack %s: %.200s", line, rejects)
		}
	}
}

type fussy struct{}

func (fussy) Process(key *operator.Key[int, Reading], in Reading) error {
	in.Temp, _ = fussOver(in.Temp)
	key.Emit(in)
	return nil
}

func fussOver(temp float64) (float64, error) {
	switch temp {
	case 13:
		panic("unlucky")
	case 7:
		return math.NaN(), nil
	case 3:
		return 0, errors.New("too cold")
	}
	return temp, nil
}

func TestFailuresNameTheirRecord(t *testing.T) {
	units := []operator.Unit{
		operator.Keyed("fussy", fussy{}), operator.Function("fuss", fussOver),
		operator.Function("cut", func(temp float64) (string, error) { return "é"[:int(temp)], nil }),
		operator.Aggregate("fusses", func(_ *int, temp float64) { _, _ = fussOver(temp) },
			func(_, _ *int) {}, func(*int) int { return 0 }),
	}
	for _, c := range []struct {
		kind string
		body any
		temp float64
		want string
	}{
		{"process", map[string]string{"operator": "fussy"}, 13, `the operator "fussy" panicked: unlucky (run_test.go:`},
		{"process", map[string]string{"operator": "fussy"}, 13, `:2, {"sensor":"fridge","at":"2026-01-01T12:01:00Z","temp":13}`},
		{"process", map[string]string{"operator": "fussy"}, 7, `"temp" is not a finite number`},
		{"filter", "fuss(temp) > 0", 13, `:2, {"sensor":"fridge","at":"2026-01-01T12:01:00Z","temp":13}`},
		{"filter", "fuss(temp) > 0", 3, ":2: fuss: too cold"},
		{"filter", "fuss(temp) > 0", 7, `:2: "fuss" is not a finite number`},
		{"filter", "temp != 13 && fuss(temp) > 0", 13, "<nil>"},
		{"filter", `cut(temp) != ""`, 1, `:2: "cut" is not UTF-8`},
		{"aggregate", map[string]any{"by": "sensor", "compute": map[string]string{"n": "fusses(temp)"}}, 13, "gave it {x: 13}"},
	} {
		p := tsalps.New("fussy", units...)
		_, err := rowsOf[struct{ Sensor string }](t, p, tsalps.Feed(p, readings(2, c.temp, 2), tsalps.Read{}).Step(c.kind, c.body))
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v on %v: got %v, want %s", c.body, c.temp, err, c.want)
		}
	}
}

type total struct{ Count int64 }

type counter struct{}

func (counter) Process(key *operator.Key[total, total], _ struct{}) error {
	key.State.Count++
	key.Emit(key.State)
	return nil
}

type richerTotal struct {
	Letters int
	Count   int64
}

// laterCounter reads, keeps and writes one field more.
type laterCounter struct{}

func (laterCounter) Process(key *operator.Key[richerTotal, richerTotal], in struct{ Line string }) error {
	key.State = richerTotal{key.State.Letters + len(in.Line), key.State.Count + 1}
	key.Emit(key.State)
	return nil
}

func TestALaterVersionGoesOnFromTheStateOfAnEarlier(t *testing.T) {
	t.Chdir(t.TempDir())
	tally := operator.Aggregate("tally", func(n *total, _ struct{}) { n.Count++ }, func(n, other *total) { n.Count += other.Count },
		func(n *total) int64 { return n.Count })
	for _, run := range []struct {
		unit  operator.Unit
		input string
	}{{operator.Keyed("counter", counter{}), "a\nb\n"}, {operator.Keyed("counter", laterCounter{}), "a\nb\nc\n"}} {
		if err := os.WriteFile("in.txt", []byte(run.input), 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		p := tsalps.New("counts", run.unit, tally)
		in := p.Read(tsalps.Read{URL: "in.txt", Format: "lines", Follow: true})
		processed := in.Process(tsalps.Process{Operator: "counter", More: tsalps.Fields{tsalps.As("order", "input")}}).Select("count")
		tallied := in.Aggregate(tsalps.Aggregate{Compute: tsalps.Fields{tsalps.As("count", "tally()")}, Emit: 50 * time.Millisecond})
		whole := 0
		tsalps.Take(processed.Union(tallied), func(row total) error {
			if row.Count == int64(strings.Count(run.input, "\n")) {
				if whole++; whole == 2 {
					stop()
				}
			}
			return nil
		})
		if _, err := p.Run(ctx, tsalps.Options{Data: "data"}); err != nil || whole != 2 {
			t.Fatalf("%d of the two counts came to the end of %q: %v", whole, run.input, err)
		}
		stop()
	}
}

func TestAnErrorOfTakeFailsTheRun(t *testing.T) {
	t.Chdir(t.TempDir())
	p, full := tsalps.New("full"), errors.New("no room")
	tsalps.Take(tsalps.Feed(p, readings(1), tsalps.Read{}), func(Reading) error { return full })
	if _, err := p.Run(t.Context(), tsalps.Options{}); !errors.Is(err, full) {
		t.Fatal(err)
	}
}
