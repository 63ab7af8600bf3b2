package density

import (
	"testing"
	"time"
)

func TestTheSearchEndsJustAboveWhatHolds(t *testing.T) {
	const bound = 100_000
	for _, most := range []int{0, 1, 5, 63, 64, 700, 30_000, bound} {
		tries := 0
		failed, err := fewestThatFail(bound, func(rules int) (bool, error) {
			tries++
			return rules <= most, nil
		})
		if err != nil || failed < min(most+1, bound) || float64(failed) > max(precision*float64(most), float64(most+1)) || tries > 10 {
			t.Errorf("where %d hold, it found %d in %d tries: %v", most, failed, tries, err)
		}
	}
}

func TestTheLedgerMissesNoWrongRow(t *testing.T) {
	l := newLedger()
	play := func(awaited []string, heard ...string) account {
		due := map[string]time.Duration{}
		for _, row := range awaited {
			due[row] = 0
		}
		l.open(due)
		for _, row := range heard {
			l.hear([]byte(row))
		}
		return l.close()
	}
	if a := play([]string{"a", "b", "c"}, "a", "a", "x", "c"); a.rows != 2 || a.missing != 1 || a.wrong != 2 || a.right() {
		t.Errorf("a repeated, a wrong and a missing row give %+v", a)
	}
	l.noteCrash()
	if a := play([]string{"d"}, "a", "d"); !a.right() {
		t.Errorf("a row that is repeated after a crash gives %+v", a)
	}
	if a := play(nil, "x"); a.right() {
		t.Errorf("a wrong row after a crash gives %+v", a)
	}
}
