package density

import "math/rand/v2"

// firstMillis is the event time of the first reading: 2025-01-01 UTC.
const firstMillis = 1_735_689_600_000

// twin makes up the devices' readings, and works out which rows each of them is to bring about.
type twin struct {
	kinds []kind
	rules []memory
	// windows has the number of the open window of event time: one for all, or where each device has a topic, one for each.
	windows []int64

	random *rand.Rand
	// roll is the order in which each device reports once. After that, any may be next.
	roll      []int
	rate, seq int
}

func newTwin(rules, rate int, ownClocks bool) *twin {
	t := &twin{
		kinds: kinds(), rules: make([]memory, rules), windows: make([]int64, 1), rate: rate, random: rand.New(rand.NewPCG(1, 2)),
	}
	if t.roll = t.random.Perm(rules); ownClocks {
		t.windows = make([]int64, rules)
	}
	for device := range t.rules {
		t.rules[device].limit = limitOf(device)
	}
	return t
}

// next returns a reading and its rows.
func (t *twin) next() (r reading, rows []string) {
	r = reading{
		device: t.random.IntN(len(t.rules)), temp: t.random.IntN(100), seq: t.seq, at: firstMillis + int64(t.seq)*1000/int64(t.rate),
	}
	if t.seq++; r.seq < len(t.roll) {
		r.device = t.roll[r.seq]
	}
	if rows = t.advance(r); t.kindOf(r.device).take(&t.rules[r.device], r) {
		rows = append(rows, t.fire(r.device))
	}
	return r, rows
}

// advance closes the windows that a reading's time has passed, of the rules that hear it.
func (t *twin) advance(r reading) (rows []string) {
	open, first, end := &t.windows[0], 0, len(t.rules)
	if len(t.windows) > 1 {
		open, first, end = &t.windows[r.device], r.device, r.device+1
	}
	if *open == r.at/windowMillis {
		return nil
	}
	*open = r.at / windowMillis
	for device := first; device < end; device++ {
		if rule := t.rules[device]; t.kindOf(device).name == windowKind && rule.count > 0 {
			if row := t.fire(device); rule.value > rule.limit {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func (t *twin) kindOf(device int) kind { return t.kinds[device%len(t.kinds)] }

// fire returns a rule's row, and empties its window.
func (t *twin) fire(device int) string {
	rule := t.rules[device]
	t.rules[device] = memory{limit: rule.limit, raised: rule.raised}
	return rowText(deviceName(device), rule.value, rule.last)
}
