package dataplane_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/transport"
)

// fleetWithOutage returns lines in which d1 never reports, and d2 stops before all the others do for a while.
func fleetWithOutage(devices int) (lines []string) {
	for second := 0; second <= 1000; second += 30 {
		for device := 2; device <= devices && (second < 300 || second > 900); device++ {
			if device > 2 || second < 100 {
				lines = append(lines, reading(fmt.Sprint("d", device), second, 0))
			}
		}
	}
	return lines
}

func TestRulesOfOneDeviceRaiseOneAlertForTheirSource(t *testing.T) {
	const rules, outage = 6, `{"silence":"source_down","silence_since":"2020-09-13T12:31:10Z"}`
	lines := fleetWithOutage(rules)
	for _, share := range []bool{false, true} {
		t.Run(fmt.Sprint("share ", share), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1)
			var members []transport.Member
			for number := uint64(1); number <= rules; number++ {
				members = append(members, w.rule(number, fmt.Sprintf(`steps:
  - read: {url: "${DIR}/input", follow: true, fields: {k: string, t: time}, time: t}
  - filter: k == "d%d"
  - silence: {for: %ds}
  - select: [silence, silence_since]
  - write: {url: "${OUT}"}`, number, 120+rules-number)))
			}
			w.add(members, share)
			// Each attempt begins the watch again, which must not report a device again.
			for _, part := range [][2]int{{0, 5}, {5, 30}, {30, 45}, {45, len(lines)}} {
				appendLines(t, w.dir, "input", lines[part[0]:part[1]]...)
				w.settle(part[1])
				for _, u := range w.all() {
					u.stop()
				}
			}
			want := map[int][]string{
				1: {`{"silence":"silent","silence_since":null}`}, 2: {`{"silence":"silent","silence_since":"2020-09-13T12:28:10Z"}`},
			}
			for number := 1; number <= rules; number++ {
				if !share || number == rules {
					want[number] = append(want[number], outage)
				}
				expectLines(t, w.rowsOf(fmt.Sprint("out", number)), want[number]...)
			}
		})
	}
}

func TestEditedDurationsHoldForTheStateThatIsThere(t *testing.T) {
	const alerts = "\n  - select: [alert]"
	lives := []string{`{"alert":"raised"}`, `{"alert":"expired"}`, `{"alert":"raised"}`}
	cases := []struct {
		steps, old, edited string
		want               []string
	}{
		{"alert: {by: k, when: n > 1, for: 2m}\n  - select: [alert_at]", "2m", "3m", []string{`{"alert_at":"2020-09-13T12:29:40Z"}`}},
		{
			// The wait is over before the edit, in a window that has been written.
			"alert: {by: k, when: n > 1, for: 1h}\n  - aggregate: {window: {tumble: 1m}, compute: {at: max(alert_at)}}" +
				"\n  - select: [window_start, at]",
			"1h", "1m", []string{`{"window_start":"2020-09-13T12:28:00Z","at":"2020-09-13T12:27:40Z"}`},
		},
		{"alert: {by: k, when: n > 1, ends: true}" + alerts, "true", "true, ttl: 2m", lives},
		{"alert: {by: k, when: n > 1, ends: true, ttl: 1h}" + alerts, "1h", "2m", lives},
		{"alert: {by: k, when: n > 1, ends: true, ttl: 2m}" + alerts, ", ttl: 2m", "", lives[:1]},
		{"silence: {by: k, for: 1h}\n  - select: [silence]", "1h", "2m", []string{`{"silence":"source_down"}`}},
	}
	for _, share := range []bool{false, true} {
		t.Run(fmt.Sprint("share ", share), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 2)
			rule := func(place int, steps string) transport.Member {
				return w.rule(uint64(place+1), `steps:
  - read: {url: "${DIR}/input", follow: true, fields: {k: string, n: int, t: time}, time: t}
  - `+steps+`
  - write: {url: "${OUT}"}`)
			}
			var members []transport.Member
			for place, c := range cases {
				members = append(members, rule(place, c.steps))
			}
			w.add(members, share)
			appendLines(t, w.dir, "input", reading("a", 0, 2), reading("b", 1, 0), reading("a", 99, 2), reading("b", 100, 0))
			w.settle(4)
			// The checkpoint of a stop has surely followed the watermark.
			for _, u := range w.all() {
				u.stop()
			}
			w.heal()
			for place, c := range cases {
				w.edit(rule(place, strings.Replace(c.steps, c.old, c.edited, 1)))
			}
			appendLines(t, w.dir, "input", reading("b", 1000, 0), reading("a", 1001, 2), reading("b", 1002, 0))
			w.settle(7)
			for _, u := range w.all() {
				u.stop()
			}
			for place, c := range cases {
				if diff := difference(w.rowsOf(fmt.Sprint("out", place+1)), sorted(c.want)); diff != "" {
					t.Errorf("%s to %q: %s", c.steps, c.edited, diff)
				}
			}
		})
	}
}
