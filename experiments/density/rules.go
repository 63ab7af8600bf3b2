package density

import (
	"fmt"
	"strings"
)

// windowMillis is the length of the rules' windows of event time.
const windowMillis = 5000

// reading is one message of a device.
type reading struct {
	device, temp int
	// seq is its place among all, and at its event time in epoch milliseconds.
	seq int
	at  int64
}

// kind is a sort of rule: its steps, and the same in plain Go. Each device has one rule, and the kinds take turns.
type kind struct {
	name string
	// steps end with the fields device, value and last, which is the seq of the last reading that counted.
	steps string
	take  func(*memory, reading) (fires bool)
}

// memory is what the twin keeps for one rule.
type memory struct {
	limit              int
	count, value, last int
	raised             bool
}

func kinds() []kind {
	return []kind{
		{"peak", `
  - filter: device == "${DEVICE}" && temp > ${LIMIT}
  - aggregate: {by: [device], window: {count: 2}, compute: {value: max(temp), last: max(seq)}}`,
			func(m *memory, r reading) bool {
				return r.temp > m.limit && m.add(r, max(m.value, r.temp)) == 2
			}},
		{"total", `
  - filter: device == "${DEVICE}"
  - aggregate: {by: [device], window: {count: 3}, compute: {value: sum(temp + ${LIMIT}), last: max(seq)}}`,
			func(m *memory, r reading) bool { return m.add(r, m.value+r.temp+m.limit) == 3 }},
		{"episode", `
  - filter: device == "${DEVICE}"
  - alert: {by: [device], when: temp > 60, until: "temp < ${LIMIT}", order: input}
  - map: {value: temp, last: seq}
  - select: [device, value, last]`,
			func(m *memory, r reading) bool {
				begins := !m.raised && r.temp > 60
				m.raised, m.value, m.last = begins || m.raised && r.temp >= m.limit, r.temp, r.seq
				return begins
			}},
		{windowKind, `
  - filter: device == "${DEVICE}"
  - aggregate: {by: [device], window: {tumble: 5s}, compute: {value: max(temp), last: max(seq)}}
  - filter: value > ${LIMIT}
  - select: [device, value, last]`,
			func(m *memory, r reading) bool { return m.add(r, max(m.value, r.temp)) == 0 }},
	}
}

// windowKind is the one whose rows the clock brings about.
const windowKind = "window"

// add counts a reading that brings the value to another, and returns the count.
func (m *memory) add(r reading, value int) int {
	m.count, m.value, m.last = m.count+1, value, r.seq
	return m.count
}

func deviceName(device int) string { return fmt.Sprint("d", device) }

// limitOf spreads the rules' thresholds over the lower half of the temperatures.
func limitOf(device int) int { return 10 + device%41 }

// document returns a pipeline with ${NAME}, ${DEVICE} and ${LIMIT} still to be filled in.
func (f *feed) document(kind, steps string) string {
	return fmt.Sprintf(`name: ${NAME}
labels: {kind: %s}
steps:
  - read: {%s, fields: {device: string, temp: int, seq: int, at: time}, time: at}%s
  - write: {%s}
`, kind, f.read, steps, f.write)
}

func filledIn(document, name, device string, limit int) string {
	return strings.NewReplacer("${NAME}", name, "${DEVICE}", device, "${LIMIT}", fmt.Sprint(limit)).Replace(document)
}

func ruleName(device int) string { return fmt.Sprint("rule-", device) }

func appendMessage(text []byte, device string, r reading) []byte {
	return fmt.Appendf(text, `{"device":%q,"temp":%d,"seq":%d,"at":%d}`, device, r.temp, r.seq, r.at)
}

func rowText(device string, value, last int) string {
	return fmt.Sprintf(`{"device":%q,"value":%d,"last":%d}`, device, value, last)
}
