package operatortest_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/operator/operatortest"
)

type door struct{ Open bool }

type alarm struct{ OpenSince time.Time }

// leftOpen raises an alarm every Limit for as long as a door stays open.
type leftOpen struct{ Limit time.Duration }

func (o leftOpen) Process(key *operator.Key[alarm, alarm], in door) error {
	switch isOpen := !key.State.OpenSince.IsZero(); {
	case in.Open && isOpen:
		key.Emit(key.State)
		return errors.New("the door is open already")
	case in.Open:
		key.State.OpenSince = key.Now()
		key.SetTimer(key.Now().Add(o.Limit))
	default:
		key.State = alarm{}
		key.CancelTimers()
	}
	return nil
}

func (o leftOpen) OnTimer(key *operator.Key[alarm, alarm]) {
	key.Emit(key.State)
	key.SetTimer(key.Now().Add(o.Limit))
}

func Example() {
	doors, _ := operatortest.New(leftOpen{Limit: time.Minute}, time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC))
	_, _ = doors.Send("front", door{Open: true})
	_, _ = doors.Send("back", door{Open: true})
	_, _ = doors.Advance(30 * time.Second)
	_, _ = doors.Send("back", door{Open: false})
	alarms, _ := doors.Advance(2 * time.Minute)
	for _, row := range alarms {
		fmt.Println(row.Time.Format(time.TimeOnly), row.Key, "has been open since", row.Value.OpenSince.Format(time.TimeOnly))
	}
	// Output:
	// 12:01:00 front has been open since 12:00:00
	// 12:02:00 front has been open since 12:00:00
}

func TestRejectsForgettingAndTheEnd(t *testing.T) {
	doors, err := operatortest.New(leftOpen{Limit: time.Minute}, time.Unix(1, 0))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = doors.Send("a", door{Open: true})
	_, _ = doors.Send("b", door{Open: false})
	if rows, err := doors.Send("a", door{Open: true}); rows != nil || err == nil {
		t.Errorf("a rejected record gave %v, %v", rows, err)
	}
	if keys := doors.Keys(); !slices.Equal(keys, []string{"a"}) {
		t.Errorf("the keys are %v", keys)
	}
	if rows, err := doors.End(); len(rows) != 1 || rows[0].Time.Unix() != 61 || err != nil {
		t.Errorf("the end gave %v, %v", rows, err)
	}
}
