package dataplane_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// writers starts a group whose members, numbered from 1, each copy the input to one of these writes.
func writers(t *testing.T, writes ...string) (*world, *unit) {
	t.Helper()
	w := newWorld(t, 1)
	var rules []transport.Member
	for i, write := range writes {
		rules = append(rules, w.rule(uint64(i+1), fmt.Sprintf(
			"steps:\n  - read: {url: \"${DIR}/input\", follow: true, format: json, fields: {n: int}}\n  - write: {%s}\n", write)))
	}
	w.add(rules, true)
	w.heal()
	return w, w.home(1)
}

func (u *unit) figures(number uint64) pipeline.MemberFigures {
	_, _ = u.job.Observe(context.Background()) // It is what looks for the sick.
	return u.job.Members([]uint64{number})[0]
}

func (u *unit) expectSick(t *testing.T, number uint64, part string) {
	t.Helper()
	eventually(t, "a member is sick of "+part, func() bool {
		figures := u.figures(number)
		return figures.Sick != nil && strings.Contains(figures.Sick.Cause, part) && figures.BacklogBytes > 0
	})
}

// hooks keeps the rows of each path, and no row twice.
type hooks struct {
	lock sync.Mutex
	rows map[string][]string
	down atomic.Bool
}

func (h *hooks) ServeHTTP(answer http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	switch path := request.URL.Path; {
	case path == "/down" && h.down.Load():
		answer.WriteHeader(http.StatusServiceUnavailable)
	case path == "/wrong":
		answer.WriteHeader(http.StatusNotFound)
	case path == "/picky" && strings.Contains(string(body), `"n":7}`):
		answer.WriteHeader(http.StatusBadRequest)
	default:
		h.keep(path, strings.Fields(string(body))...)
	}
}

func (h *hooks) keep(path string, rows ...string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	for _, row := range rows {
		if !slices.Contains(h.rows[path], row) {
			h.rows[path] = append(h.rows[path], row)
		}
	}
}

func (h *hooks) await(t *testing.T, path string, count int) (rows []string) {
	t.Helper()
	eventually(t, path+" has its rows", func() bool {
		h.lock.Lock()
		defer h.lock.Unlock()
		rows = slices.Clone(h.rows[path])
		return len(rows) >= count
	})
	return rows
}

func TestOneURLOfAHostIsSickAloneAndCatchesUpInOrder(t *testing.T) {
	t.Parallel()
	received := &hooks{rows: map[string][]string{}}
	received.down.Store(true)
	host := httptest.NewServer(received)
	defer host.Close()
	var writes []string
	for _, path := range []string{"/fine", "/down", "/wrong", "/picky"} {
		writes = append(writes, fmt.Sprintf("url: %q, batch: 10", host.URL+path))
	}
	w, group := writers(t, writes...)
	appendLines(t, w.dir, "input", objects(0, 300)...)
	received.await(t, "/fine", 300)
	group.expectSick(t, 2, "503")
	group.expectSick(t, 3, "404")
	eventually(t, "a refused row is its member's", func() bool {
		return group.figures(4).Records == pipeline.RecordCounts{Read: 300, Written: 299, Rejected: 1}
	})
	if group.figures(1).Sick != nil || group.figures(2).Sick.Failed || !group.figures(3).Sick.Failed {
		t.Fatal(group.job.Members([]uint64{1, 2, 3}))
	}
	w.settle(300)
	group.crash()
	if waits, err := dataplane.HasBacklogAt(t.Context(), w.store, group.latest); err != nil || !waits {
		t.Fatal("the checkpoint has no backlog:", err)
	}
	received.down.Store(false)
	w.heal()
	expectLines(t, received.await(t, "/down", 300), objects(0, 300)...)
}

func TestMembersShareOneConnectionToAPeer(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	brokertest.Check(t, err)
	defer listener.Close() //nolint:errcheck // It was only read.
	w, _ := writers(t, slices.Repeat([]string{fmt.Sprintf(`url: "tcp://%s"`, listener.Addr())}, 20)...)
	appendLines(t, w.dir, "input", objects(0, 5)...)
	conn, err := listener.Accept()
	brokertest.Check(t, err)
	defer conn.Close() //nolint:errcheck // It was only read.
	var got []string
	for lines := bufio.NewScanner(conn); len(got) < 100 && lines.Scan(); {
		got = append(got, lines.Text())
	}
	expectLines(t, sorted(got), sorted(slices.Repeat(objects(0, 5), 20))...)
}

func TestKafkaGetsEachMembersRowsOnceThoughATopicIsMissing(t *testing.T) {
	broker := startKafka(t, 1)
	w, group := writers(t, on(broker, `url: "KAFKA/out"`), on(broker, `url: "KAFKA/late"`), on(broker, `url: "KAFKA/in"`))
	for round := range 4 {
		appendLines(t, w.dir, "input", objects(50*round, 50*round+50)...)
		w.settle(50*round + 50)
		group.crash()
		w.heal()
	}
	await := func(topic string) {
		eventually(t, topic+" has its rows", func() bool { return len(broker.Values(topic)) >= 200 })
	}
	await("out")
	group.expectSick(t, 2, "late")
	_, err := broker.Admin().CreateTopic(t.Context(), 1, 1, nil, "late")
	brokertest.Check(t, err)
	await("late")
	group.stop()
	for _, topic := range []string{"out", "late", "in"} {
		expectLines(t, broker.Values(topic), objects(0, 200)...)
	}
}

func TestAGroupWhoseInputEndsFinishesItsFilesThoughTheyHaveNoRows(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	appendLines(t, w.dir, "input", objects(0, 3)...)
	const rule = "steps:\n  - read: {url: \"${DIR}/input\", format: json, fields: {n: int}}\n  - filter: n > %d\n" +
		"  - write: {url: \"${OUT}.csv\"}\n"
	w.add([]transport.Member{w.rule(1, fmt.Sprintf(rule, 1)), w.rule(2, fmt.Sprintf(rule, 9))}, true)
	w.heal()
	finish(t, w.home(1).job)
	expectLines(t, readLines(t, w.dir, "out1.csv"), "n", "2")
	expectLines(t, readLines(t, w.dir, "out2.csv"), "n")
}
