package dataplane_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/transport/freeport"
)

func TestManyRulesAreNotHeldUpByADeadSinkOrAStormOfEdits(t *testing.T) {
	inBulk(t)
	t.Parallel()
	const devices, minutes, editsAMinute, dead, edited = 20_000, 2, 250, 5, 7
	f := newFleet(t, devices, quickCommits, deviceRule)
	f.edit(dead, f.define(strings.Replace(fmt.Sprintf(deviceRule, dead, 0), `"-"`, `"tcp://`+freeport.For(t)+`"`, 1))[0])
	var want []string
	for minute := range minutes {
		f.report(devices, minute)
		for edit := range editsAMinute {
			f.edit(edited, f.define(fmt.Sprintf(deviceRule, edited, edit%20))[0])
		}
		for device := range devices {
			if device != dead {
				want = append(want, fmt.Sprintf(`{"window_start":"2006-01-02T00:%02d:00Z","window_end":"2006-01-02T00:%02d:00Z",`+
					`"n":1,"most":20.5,"rule":%d}`, minute, minute+1, device))
			}
		}
	}
	f.report(devices, minutes)
	eventually(t, "the others have all their rows", func() bool { return len(f.out.lines()) >= len(want) })
	expectLines(t, sorted(f.out.lines()), sorted(want)...)
	eventually(t, "only the one is sick", func() bool {
		group := observe(t, f.job).Group
		return group.SickCount == 1 && group.Sick[0].Name == fmt.Sprint("rule", dead)
	})
	if counts := f.job.Records(); counts.Read != (minutes+1)*devices || counts.Rejected != 0 {
		t.Errorf("each record should be read once, and none dropped: %+v", counts)
	}
}
