package floor_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

func withFloors(floors string) (*pipeline.Spec, error) {
	specs, err := pipeline.Parse("p.yaml", []byte(`steps:
- read: {url: in.txt, follow: true}
  parallelism: {max: 20}
- aggregate: {by: [line], compute: {n: count()}}
  parallelism: {max: 20}
- write: {url: out/}
  floors: `+floors), nil)
	if err != nil {
		return nil, err
	}
	return specs[0], nil
}

func floored(t *testing.T, floors string) *pipeline.Spec {
	t.Helper()
	spec, err := withFloors(floors)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestFloorsHoldWhenTheirClocksSaySo(t *testing.T) {
	// In Berlin the clocks go forward on Sunday, 28 March 2027, and back on 31 October.
	for floors, moments := range map[string]map[string]int{
		`{tasks: 4, days: Mon-Friday, from: 9:00, until: 18:00, zone: Europe/Berlin}`: {
			"03-26T07:59": 0, "03-26T08:00": 4, "03-26T16:59": 4, "03-26T17:00": 0, "03-27T12:00": 0,
			"03-29T06:59": 0, "03-29T07:00": 4, "03-29T16:00": 0,
		},
		`{tasks: 4, days: [sat], from: "22:00", until: "06:00", zone: Europe/Berlin}`: {
			"03-27T02:00": 0, "03-27T21:00": 4, "03-28T03:59": 4, "03-28T04:00": 0, "03-28T22:00": 0,
			"10-30T20:00": 4, "10-31T04:59": 4, "10-31T05:00": 0,
		},
		`{tasks: 4, days: "fri-sun, wed", zone: UTC}`:      {"03-24T23:59": 4, "03-25T12:00": 0, "03-28T23:59": 4, "03-29T00:00": 0},
		`{tasks: 4, from: 20:00, until: 24:00, zone: UTC}`: {"03-24T23:59": 4, "03-25T00:00": 0},
		`[{tasks: 9, from: 2027-11-26 06:00, until: 2027-11-29, zone: America/New_York}, {tasks: 2, until: 2027-12-01T00:00:00Z}]`: {
			"01-01T00:00": 2, "11-26T10:59": 2, "11-26T11:00": 9, "11-30T04:59": 9, "11-30T05:00": 2, "12-01T00:00": 0,
		},
	} {
		spec := floored(t, floors)
		for moment, want := range moments {
			at, err := time.Parse(time.RFC3339, "2027-"+moment+":00Z")
			if got := spec.Stages[1].Floor(at, at); err != nil || got != want || spec.Stages[0].Floor(at, at) != 0 {
				t.Errorf("%s at %s: got %d, %v", floors, moment, got, err)
			}
		}
	}
}

func TestAWeeklyFloorAgreesWithAWatchedClock(t *testing.T) {
	const tick = 30 * time.Minute
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		name := []string{"Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"}[random.IntN(3)]
		zone, _ := time.LoadLocation(name)
		weekday, opens := time.Weekday((6+random.IntN(2))%7), random.IntN(24)
		hours := 1 + random.IntN(23)
		floors := fmt.Sprintf("{tasks: 3, days: %v, from: '%d:00', until: '%d:00', zone: %s}", weekday, opens, (opens+hours)%24, name)
		_, change := time.Date(2027, time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, zone).ZoneBounds()
		from := change.Add(time.Duration(random.IntN(120)-80) * tick)
		until, want := from.Add(time.Duration(random.IntN(1<<random.IntN(9)))*tick), 0
		for at := from; !at.After(until); at = at.Add(tick) {
			if at.Weekday() == weekday && at.Hour() >= opens && at.Hour() < opens+hours ||
				at.Weekday() == (weekday+1)%7 && at.Hour()+24 < opens+hours {
				want = 3
			}
		}
		if got := floored(t, floors).Stages[1].Floor(from.UTC(), until.UTC()); got != want {
			t.Fatalf("%s from %v until %v: got %d", floors, from, until, got)
		}
	}
}

func TestAFloorThatIsInDoubtIsRefused(t *testing.T) {
	for floors, want := range map[string]string{
		`{tasks: 2, from: 09:00, until: 17:00}`:                           `with a "zone"`,
		`{tasks: 2, days: mon, zone: Local}`:                              `with a "zone"`,
		`{tasks: 2, until: 2027-01-01, zone: Berlin}`:                     `unknown zone "Berlin"`,
		`{tasks: 21, days: mon, zone: UTC}`:                               "more than the 20",
		`{tasks: 2, days: mon-fir, zone: UTC}`:                            `unknown day "fir"`,
		`{tasks: 2, days: [], zone: UTC}`:                                 "at least one day",
		`{tasks: 2, from: 09:00, zone: UTC}`:                              `"until" is missing`,
		`{tasks: 2, from: 09:00, until: 09:00, zone: UTC}`:                "the same time",
		`{tasks: 2, days: mon, from: 9am, until: 17:00, zone: UTC}`:       "a time of day",
		`{tasks: 2, from: 01/02/2027, until: 2027-03-01, zone: UTC}`:      "a date such as",
		`{tasks: 2, from: 2027-03-02, until: 2027-03-01 9:00, zone: UTC}`: "must come after",
		`4`: "a mapping",
	} {
		_, err := withFloors(floors)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "p.yaml:7:") {
			t.Errorf("%s: got %v", floors, err)
		}
	}
}

func TestAnEditOfFloorsKeepsState(t *testing.T) {
	comparison := pipeline.Compare(floored(t, "[]"), floored(t, "{tasks: 2, days: mon, zone: UTC}"))
	var got []string
	for _, step := range comparison.Steps {
		got = append(got, fmt.Sprint(step.Change, " ", step.State))
	}
	if comparison.StateLost || !slices.Equal(got[1:], []string{"unchanged kept", "changed kept"}) {
		t.Errorf("got %v", got)
	}
}

func FuzzFloors(f *testing.F) {
	f.Add("{tasks: 4, days: mon-fri, from: 22:00, until: 6:00, zone: Europe/Berlin}", int64(1806195600), uint32(7200))
	f.Add("{tasks: 4, from: 2027-01-01, until: 2027-01-02T03:04:05+01:00, zone: UTC}", int64(0), uint32(0))
	f.Fuzz(func(t *testing.T, floors string, from int64, seconds uint32) {
		if spec, err := withFloors(floors); err == nil {
			at := time.Unix(from%1e11, 0)
			now, ahead := spec.Stages[1].Floor(at, at), spec.Stages[1].Floor(at, at.Add(time.Duration(seconds)*time.Second))
			if now > ahead {
				t.Errorf("%d now, and only %d in a span that starts now", now, ahead)
			}
		}
	})
}
