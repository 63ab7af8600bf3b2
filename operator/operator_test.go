package operator

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

func batchOf[T any](t *testing.T, values ...T) record.Batch {
	t.Helper()
	binding, err := Bind[T](false)
	if err != nil {
		t.Fatal(err)
	}
	batch, err := binding.Batch(values, new(record.Arena))
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

func TestEveryTypeOfFieldCrossesBothWays(t *testing.T) {
	type stamp time.Time
	type Common struct{ UserID string }
	type row struct {
		Common
		HTTPStatus int
		Took       time.Duration `tsalps:"nanos"`
		Ratio      *float64
		Seen       *stamp
		Open       bool
		Tags       []string
		Raw        json.RawMessage
		Ranges     []float32
		Ignored    chan int `tsalps:"-"`
	}
	rows := []row{
		{
			Common{"ü"}, 404, time.Second, new(0.5), new(stamp(time.Unix(5, 6).UTC())), true,
			[]string{"a", ""}, []byte(`{"a":1}`), []float32{1}, nil,
		},
		{Tags: []string{}},
	}
	binding, _ := Bind[row](false)
	if got := strings.Join(binding.Schema().Names(), " "); got != "user_id http_status nanos ratio seen open tags raw ranges" {
		t.Errorf("the fields are %s", got)
	}
	arena, batch := new(record.Arena), batchOf(t, rows...)
	packed := code.Pack(binding.Schema(), batch.Columns, batch.Rows, arena)
	batch.Columns = code.Unpack(binding.Schema(), &packed, arena)
	got, err := binding.Values(&batch)
	if clear(packed.Text); err != nil || !reflect.DeepEqual(got, rows) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

type idle[In, State any] struct{}

func (idle[In, State]) Process(*Key[State, struct{}], In) error { return nil }

func TestTypesThatCannotBeUsedAreNamed(t *testing.T) {
	type hidden struct{ temp float64 } //nolint:unused // That is its fault.
	type narrow struct{ Small int8 }
	type live struct{ Done chan int }
	same := func(x int64) (int64, error) { return x, nil }
	for want, units := range map[string]code.Library{
		"has no exported field":                     {Keyed("a", idle[hidden, int]{})},
		"narrow.Small: no field can hold a int8":    {Keyed("a", idle[narrow, int]{})},
		"a record must be a struct":                 {Keyed("a", idle[string, int]{})},
		"live.Done: a chan int has no stored form":  {Keyed("a", idle[struct{}, live]{})},
		"goes by addresses in memory":               {Keyed("a", idle[struct{}, map[netip.Addr]int]{})},
		"it is nil":                                 {Keyed("a", (*idle[struct{}, int])(nil))},
		"expressions can only call a name of":       {Function("a-b", same)},
		`the function "twice" is registered twice;`: {Function("twice", same), Function("twice", same)},
	} {
		if err := units.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type reading struct {
	Name string
	Temp float64
}

type echo struct{}

func (echo) Process(key *Key[struct{ Seen int }, reading], in reading) error {
	key.State.Seen++
	key.Emit(in)
	return nil
}

type alarms struct{}

func (alarms) Process(key *Key[int, struct{ Second int64 }], in struct{ Count int64 }) error {
	for second := range in.Count {
		key.SetTimer(time.Unix(second, 0))
	}
	return nil
}

func (alarms) OnTimer(key *Key[int, struct{ Second int64 }]) {
	key.Emit(struct{ Second int64 }{key.Now().Unix()})
}

func TestAllTheTimersThatAKeyMayHaveFireInOrder(t *testing.T) {
	turn := code.Turn{
		Records: batchOf(t, struct{ Count int64 }{mostTimers}), States: record.Column{Spans: []record.Span{{}}},
		Ends: []uint32{1}, Nows: []int64{code.Never - 1}, Ended: []bool{false},
	}
	turn.Records.Times = []int64{0}
	operator, _ := Keyed("alarms", alarms{}).Code.(code.Configurable).Configure("")
	seconds := operator.(code.Operator).Process(code.NewCall(new(record.Arena)), &turn).Rows.Columns[0].Ints
	if len(seconds) != mostTimers || !slices.IsSorted(seconds) || seconds[mostTimers-1] != mostTimers-1 {
		t.Fatalf("%d timers fired, or not in order", len(seconds))
	}
}

func TestNothingIsAllocatedForEachRecord(t *testing.T) {
	const rows = 4096
	readings, turn := make([]reading, rows), code.Turn{Nows: make([]int64, rows), Ended: make([]bool, rows)}
	for row := range readings {
		readings[row], turn.Ends = reading{"a b", 1}, append(turn.Ends, uint32(row+1))
	}
	turn.Records, turn.States = batchOf(t, readings...), record.Column{Spans: make([]record.Span, rows)}
	turn.Records.Times = turn.Nows

	operator, _ := Keyed("echo", echo{}).Code.(code.Configurable).Configure("")
	name := Function("name", func(in reading) (string, error) { return in.Name, nil }).Code.(code.Function)
	halves := ListFunction("halves", func(items []string, in reading) ([]string, error) {
		return append(items, in.Name[:1], in.Name[2:]), nil
	}).Code.(code.Function)
	sums := Aggregate("sum", func(sum *float64, in reading) { *sum += in.Temp }, func(a, b *float64) { *a += *b },
		func(sum *float64) float64 { return *sum }).Code.(code.Aggregate).NewStates()
	sums.Resize(rows + 1)
	call := code.NewCall(new(record.Arena))
	allocations := testing.AllocsPerRun(5, func() {
		call.Arena.Reset()
		turn.States = operator.(code.Operator).Process(call, &turn).States
		turn.States = turn.States.Clone(new(record.Arena))
		name.Apply(call, &turn.Records, nil)
		halves.Apply(call, &turn.Records, nil)
		sums.Add(call, turn.Ends, &turn.Records)
		states := sums.Export(call, turn.Ends)
		sums.Merge(call, turn.Ends, &states)
	})
	if allocations > rows/20 {
		t.Fatalf("%v allocations for %d records", allocations, rows)
	}
}
