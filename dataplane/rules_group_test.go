package dataplane_test

import (
	"fmt"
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
  - silence: {for: 2m}
  - select: [silence, silence_since]
  - write: {url: "${OUT}"}`, number)))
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
				if !share || number == 1 {
					want[number] = append(want[number], outage)
				}
				expectLines(t, w.rowsOf(fmt.Sprint("out", number)), want[number]...)
			}
		})
	}
}
