package tsalps_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"strings"
	"time"

	"github.com/tsalps/tsalps"
)

// Reading is a record, whose fields are "sensor", "at" and "temp" to a pipeline.
type Reading struct {
	Sensor string
	At     time.Time
	Temp   float64
}

// readings returns a channel with one reading a minute, as a program might get them from its devices.
func readings(temps ...float64) <-chan Reading {
	channel := make(chan Reading, len(temps))
	for minute, temp := range temps {
		channel <- Reading{"fridge", time.Date(2026, 1, 1, 12, minute, 0, 0, time.UTC), temp}
	}
	close(channel)
	return channel
}

// A pipeline runs inside a program, which feeds it structs and takes structs from it.
func Example() {
	type Peak struct {
		Sensor string
		Peak   float64
	}
	p := tsalps.New("peaks")
	peaks := tsalps.Feed(p, readings(4, 9.5, 5), tsalps.Read{}).
		Aggregate(tsalps.Aggregate{By: []string{"sensor"}, Compute: tsalps.Fields{tsalps.As("peak", "max(temp)")}})
	tsalps.Take(peaks, func(row Peak) error {
		fmt.Println(row.Sensor, row.Peak)
		return nil
	})
	if _, err := p.Run(context.Background(), tsalps.Options{}); err != nil {
		log.Fatal(err)
	}
	// Output: fridge 9.5
}

// A function takes one argument, or a struct with a field for each.
func Example_function() {
	type arguments struct {
		Degrees float64
		Unit    string
	}
	convert := tsalps.Function("convert", func(in arguments) (float64, error) {
		if !strings.EqualFold(in.Unit, "F") {
			return 0, fmt.Errorf("unknown unit %q", in.Unit)
		}
		return in.Degrees*9/5 + 32, nil
	})
	p := tsalps.New("fahrenheit", convert)
	tsalps.Feed(p, readings(5, 10), tsalps.Read{}).
		Map(tsalps.As("temp", `convert(temp, "F")`)).Select("temp").
		Write(tsalps.Write{URL: "-"})
	if _, err := p.Run(context.Background(), tsalps.Options{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"temp":41}
	// {"temp":50}
}

// A list function appends to the slice that it is given, and flatmap makes a record of each item.
func ExampleListFunction() {
	halves := tsalps.ListFunction("halves", func(items []string, name string) ([]string, error) {
		return append(items, name[:len(name)/2], name[len(name)/2:]), nil
	})
	p := tsalps.New("halves", halves)
	tsalps.Feed(p, readings(5), tsalps.Read{}).Flatmap("half", "halves(sensor)").Select("half").Write(tsalps.Write{URL: "-"})
	if _, err := p.Run(context.Background(), tsalps.Options{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"half":"fri"}
	// {"half":"dge"}
}

// moments is the state of an aggregate.
type moments struct{ count, sum, squares float64 }

func (m *moments) add(x float64) { m.merge(&moments{1, x, x * x}) }

func (m *moments) merge(other *moments) {
	m.count, m.sum, m.squares = m.count+other.count, m.sum+other.sum, m.squares+other.squares
}

func (m *moments) deviation() float64 {
	return math.Sqrt((m.squares - m.sum*m.sum/m.count) / m.count)
}

// An aggregate's states merge, so it works in any window, and a hot key can be split over tasks.
func Example_aggregate() {
	deviation := tsalps.AggregateFunction("deviation", (*moments).add, (*moments).merge, (*moments).deviation)
	p := tsalps.New("spread", deviation)
	tsalps.Feed(p, readings(2, 4, 4, 4, 5, 5, 7, 9), tsalps.Read{Time: "at"}).
		Aggregate(tsalps.Aggregate{
			Window: tsalps.Window{Tumble: time.Hour}, Compute: tsalps.Fields{tsalps.As("spread", "deviation(temp)")},
		}).
		Write(tsalps.Write{URL: "-"})
	if _, err := p.Run(context.Background(), tsalps.Options{}); err != nil {
		log.Fatal(err)
	}
	// Output: {"window_start":"2026-01-01T12:00:00Z","window_end":"2026-01-01T13:00:00Z","spread":2}
}

// Warm is an operator that reports a sensor which stays above a limit. Its fields are its settings.
type Warm struct {
	Limit float64
	For   time.Duration
}

// Episode is the state of one sensor, and what is written of it.
type Episode struct {
	Since time.Time
	Peak  float64
}

func (w Warm) Process(key *tsalps.Key[Episode, Episode], in struct{ Temp float64 }) error {
	switch {
	case in.Temp < -273:
		return errors.New("the sensor is broken")
	case in.Temp <= w.Limit:
		key.State = Episode{}
		key.CancelTimers()
	case key.State.Since.IsZero():
		key.State = Episode{key.Now(), in.Temp}
		key.SetTimer(key.Now().Add(w.For))
	default:
		key.State.Peak = max(key.State.Peak, in.Temp)
	}
	return nil
}

func (Warm) OnTimer(key *tsalps.Key[Episode, Episode]) { key.Emit(key.State) }

// An operator has state and timers for each key.
func Example_operator() {
	p := tsalps.New("warm", tsalps.Keyed("warm", Warm{Limit: 8, For: time.Hour}))
	tsalps.Feed(p, readings(9, 4, 10, 12, 11, 15, 3), tsalps.Read{Time: "at"}).
		Process(tsalps.Process{Operator: "warm", By: []string{"sensor"}, Settings: tsalps.Fields{tsalps.As("for", "3m")}}).
		Write(tsalps.Write{URL: "-"})
	if _, err := p.Run(context.Background(), tsalps.Options{}); err != nil {
		log.Fatal(err)
	}
	// Output: {"sensor":"fridge","since":"2026-01-01T12:02:00Z","peak":12}
}

// This is the whole main function of a tsalps whose pipeline files can say `process: {operator: warm, by: [sensor]}`.
func ExampleMain() {
	tsalps.Main(tsalps.Keyed("warm", Warm{Limit: 8, For: time.Hour}))
}

func ExamplePipeline_YAML() {
	p := tsalps.New("wordcount")
	p.Read(tsalps.Read{URL: "books/", Format: "lines"}).
		Flatmap("word", "words(lower(line))").
		Aggregate(tsalps.Aggregate{By: []string{"word"}, Compute: tsalps.Fields{tsalps.As("count", "count()")}}).
		Write(tsalps.Write{URL: "-"})
	file, _ := p.YAML()
	fmt.Printf("%s", file)
	// Output:
	// name: "wordcount"
	// steps:
	//   - read: {url: "books/", format: "lines"}
	//   - flatmap: {word: "words(lower(line))"}
	//   - aggregate: {by: ["word"], compute: {count: "count()"}}
	//   - write: {url: "-"}
}
