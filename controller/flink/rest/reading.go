package rest

import (
	"context"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// number is a metric, which Flink gives as a number, as a number in quotes or as "NaN".
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if err != nil || math.IsInf(value, 0) || value < 0 {
		value = math.NaN()
	}
	*n = number(value)
	return nil
}

// counters is what a subtask has done since it started, as of Flink's last refresh.
type counters struct {
	SubtaskWork
	// attempt and started, in Unix milliseconds, tell one run of the subtask from the next.
	attempt  int
	started  int64
	finished bool
	// untimed is for a legacy SourceFunction, of whose time Flink knows only what is blocked.
	untimed bool
	// backlog is that of a source's subtask.
	backlog int64
}

// vertexReading is the counters of every subtask of a vertex.
type vertexReading struct {
	subtasks []counters
	// at is when Flink's oldest counters were taken, on our clock.
	at time.Time
	// tellsBacklog and partitions are those of a source.
	tellsBacklog bool
	partitions   int
}

func (r vertexReading) equal(other vertexReading) bool {
	return slices.Equal(r.subtasks, other.subtasks)
}

func (r vertexReading) untimed() bool {
	return slices.ContainsFunc(r.subtasks, func(subtask counters) bool { return subtask.untimed })
}

func (r vertexReading) timed() bool { return !r.untimed() }

// subtaskAnswer is one subtask in Flink's details of a vertex.
type subtaskAnswer struct {
	Status      State
	Attempt     int
	TaskManager string          `json:"taskmanager-id"`
	Started     int64           `json:"start-time"`
	Durations   map[State]int64 `json:"status-duration"`
	Metrics     struct {
		RecordsIn   *number `json:"read-records"`
		RecordsOut  *number `json:"write-records"`
		BytesIn     *number `json:"read-bytes"`
		Busy        *number `json:"accumulated-busy-time"`
		Blocked     *number `json:"accumulated-backpressured-time"`
		Idle        *number `json:"accumulated-idle-time"`
		InComplete  bool    `json:"read-records-complete"`
		OutComplete bool    `json:"write-records-complete"`
	}
}

func vertexPath(job string, vertex Vertex) string {
	return jobPath(job) + "/vertices/" + url.PathEscape(vertex.ID)
}

// readTasks gets the counters that every vertex has, in one request however many subtasks there are.
func (c *Client) readTasks(ctx context.Context, job string, vertex Vertex) (vertexReading, error) {
	var answer struct{ Subtasks []subtaskAnswer }
	if err := c.get(ctx, vertexPath(job, vertex), &answer); err != nil {
		return vertexReading{}, err
	}
	switch n := len(answer.Subtasks); {
	case n == 0:
		return vertexReading{}, unknown(Empty, "Flink lists no subtasks of %q", vertex.Name)
	case n != vertex.Parallelism:
		return vertexReading{}, unknown(Mixed, "Flink says that %q has %d subtasks, and lists %d", vertex.Name, vertex.Parallelism, n)
	}
	var reading vertexReading
	var age time.Duration
	missing := 0
	for _, subtask := range answer.Subtasks {
		read, complete, err := subtask.counters(vertex)
		if err != nil {
			return vertexReading{}, err
		}
		if !complete {
			missing++
		} else if !read.finished && !read.untimed {
			age = max(age, millis(subtask.Durations[Running])-read.elapsed())
		}
		reading.subtasks = append(reading.subtasks, read)
	}
	reading.at = time.Now().Add(-age)
	return reading, lacking(vertex, missing)
}

// lacking returns the error for a vertex of which so many subtasks have no metrics.
func lacking(vertex Vertex, missing int) error {
	switch missing {
	case 0:
		return nil
	case vertex.Parallelism:
		return unknown(Empty, "Flink has no metrics of %q", vertex.Name)
	default:
		return unknown(Partial, "Flink has no metrics of %d of the %d subtasks of %q", missing, vertex.Parallelism, vertex.Name)
	}
}

func (s subtaskAnswer) counters(vertex Vertex) (read counters, complete bool, err error) {
	read = counters{attempt: s.Attempt, started: s.Started, finished: s.Status == Finished}
	m := s.Metrics
	if read.untimed = len(vertex.Inputs) == 0 && m.Busy != nil && math.IsNaN(float64(*m.Busy)); read.untimed {
		m.Busy, m.Idle = new(number), new(number)
	}
	values := []*number{m.RecordsIn, m.RecordsOut, m.BytesIn, m.Busy, m.Blocked, m.Idle}
	switch {
	case read.finished:
		return read, true, nil
	case s.Status != Running:
		return read, false, unknown(NotRunning, "a subtask of %q is %s", vertex.Name, oneLine(strings.ToLower(string(s.Status))))
	case !m.InComplete || !m.OutComplete || slices.Contains(values, nil):
		return read, false, nil
	case slices.ContainsFunc(values, func(n *number) bool { return math.IsNaN(float64(*n)) }):
		return read, false, notANumber(vertex)
	}
	read.SubtaskWork = SubtaskWork{
		RecordsIn: int64(*m.RecordsIn), RecordsOut: int64(*m.RecordsOut), BytesIn: int64(*m.BytesIn),
		Busy: millis(float64(*m.Busy)), Blocked: millis(float64(*m.Blocked)), Idle: millis(float64(*m.Idle)),
	}
	return read, read.elapsed() > 0 || read.untimed, nil
}

func notANumber(vertex Vertex) error {
	return unknown(NotANumber, `Flink gives "NaN" for a metric of %q`, vertex.Name)
}
