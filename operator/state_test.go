package operator

import (
	"encoding/hex"
	"math/big"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/tsalps/tsalps/pipeline/code"
)

func codecOf[State any](t testing.TB) *stateCodec[State] { //nolint:thelper // Fuzz tests use it too.
	codec, err := newStateCodec[State]()
	if err != nil {
		t.Fatal(err)
	}
	return codec
}

// reread stores a state as one type and reads it as another. crash is what became of that, if it failed.
func reread[To, From any](t *testing.T, state From) (read To, crash code.Crash) {
	t.Helper()
	defer func() {
		if panicked := recover(); panicked != nil {
			crash = panicked.(code.Crash)
		}
	}()
	codecOf[To](t).decode(codecOf[From](t).encode(nil, &state), &read)
	return read, ""
}

type everything struct {
	Flag    bool
	Small   int8
	Large   uint64
	Real    float32
	Complex complex128
	Text    string
	Bytes   []byte
	Grid    [3][]int16
	Names   map[string][]string
	Nested  []struct{ X *float64 }
	Set     map[[2]int32]struct{}
}

func TestAnyStateIsReadAsItWasStored(t *testing.T) {
	same := func(state everything) bool {
		read, _ := reread[everything](t, state)
		return reflect.DeepEqual(read, state)
	}
	if err := quick.Check(same, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Fatal(err)
	}
}

func TestStateKeepsWhatItDoesNotExport(t *testing.T) {
	type tree struct {
		total    *big.Int
		seen     time.Time
		empty    map[int]int
		children []*tree
	}
	state := tree{
		total: big.NewInt(-1 << 62), seen: time.Date(1500, 1, 2, 3, 4, 5, 6, time.FixedZone("", 3600)),
		empty: map[int]int{}, children: []*tree{nil, {children: []*tree{}}},
	}
	if read, crash := reread[tree](t, state); !reflect.DeepEqual(read, state) {
		t.Fatalf("got %+v %s", read, crash)
	}
}

func TestStateSurvivesChangesOfItsFields(t *testing.T) {
	type point struct{ X int64 }
	type before struct {
		Dropped map[string]int
		Count   int
		Path    []point
		Old     string
	}
	type after struct {
		Added float64
		Path  []struct{ Y, X int64 }
		New   string `tsalps:"old"`
		Count int64
	}
	want := after{Path: []struct{ Y, X int64 }{{X: 7}}, New: "kept", Count: 3}
	if read, crash := reread[after](t, before{map[string]int{"a": 1}, 3, []point{{7}}, "kept"}); !reflect.DeepEqual(read, want) {
		t.Fatalf("got %+v %s", read, crash)
	}
	type retyped struct{ Count float64 }
	_, crash := reread[retyped](t, before{Count: 3})
	if !strings.Contains(string(crash), "retyped.Count was stored as another type") {
		t.Fatalf("got %q", crash)
	}
	type deeply struct{ Dropped map[string]bool }
	if _, crash := reread[deeply](t, before{Dropped: map[string]int{}}); !strings.Contains(string(crash), "deeply.Dropped was") {
		t.Fatalf("got %q", crash)
	}
}

func TestTheStoredFormOfStateStays(t *testing.T) {
	type state struct {
		Count int32
		Names []string
	}
	const stored = "0103" + "6244d985" + "44" + "02000000" + "404933f2" + "04" + "06000000" + "01" + "01000000" + "61"
	if got := hex.EncodeToString(codecOf[state](t).encode(nil, &state{2, []string{"a"}})); got != stored {
		t.Fatalf("got %s", got)
	}
}

func TestACircleOfPointersIsRefused(t *testing.T) {
	type node struct{ Next *node }
	circle := &node{}
	circle.Next = circle
	if _, crash := reread[node](t, *circle); !strings.Contains(string(crash), "circle") {
		t.Fatalf("got %q", crash)
	}
}

func FuzzDamagedState(f *testing.F) {
	codec := codecOf[everything](f)
	f.Add(codec.encode(nil, &everything{Text: "a", Grid: [3][]int16{{1}}, Names: map[string][]string{"a": {"b"}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		defer func() {
			if panicked := recover(); panicked != nil && reflect.TypeOf(panicked) != reflect.TypeFor[code.Crash]() {
				t.Fatal(panicked)
			}
		}()
		codec.decode(data, new(everything))
	})
}
