package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// lineage is the attempts of one sink to the topic t, with the test as their checkpoints.
type lineage struct {
	t      *testing.T
	output Output
	resume connector.Resume
}

func newLineage(t *testing.T, broker *brokertest.Kafka, keys string) *lineage {
	t.Helper()
	_, write := ends(t, `url: "-"`, fmt.Sprintf(`url: "kafka://%s/t", %s`, broker.Address, keys))
	store, err := blob.Open(t.TempDir())
	brokertest.Check(t, err)
	output := Output{Kafka: write.Connector.(*pipeline.Kafka), Store: store, Key: "k", Hurry: func() {}}
	return &lineage{t: t, output: output, resume: connector.Resume{Pipeline: "p"}}
}

type attempt struct {
	connector.Sink
	*lineage
	// kill cuts its connections, as the end of its process would.
	kill context.CancelFunc
	// beforeDelete is called before each deletion in the store.
	beforeDelete func()
}

type watchedStore struct {
	blob.Store
	attempt *attempt
}

func (s watchedStore) Delete(ctx context.Context, name string) error {
	if s.attempt.beforeDelete(); ctx.Err() != nil {
		return ctx.Err()
	}
	return s.Store.Delete(ctx, name)
}

func (l *lineage) next() *attempt {
	l.t.Helper()
	l.resume.Attempt++
	ctx, kill := context.WithCancel(l.t.Context())
	a, output := &attempt{lineage: l, kill: kill, beforeDelete: func() {}}, l.output
	output.Store = watchedStore{output.Store, a}
	sink, err := Create(ctx, output, l.resume)
	brokertest.Check(l.t, err)
	a.Sink = sink
	l.t.Cleanup(sink.Abort)
	return a
}

func (a *attempt) write(values ...string) {
	a.t.Helper()
	for _, value := range values {
		brokertest.Check(a.t, a.Write(keyed(value)))
	}
}

func keyed(values ...string) (run []byte) {
	for _, value := range values {
		message := connector.Message{Key: []byte(value[:min(len(value), 40)]), Value: []byte(value), Time: record.NoTime}
		run = message.Append(run)
	}
	return run
}

// publishAside writes and publishes while the test goes on.
func (a *attempt) publishAside(values ...string) <-chan error {
	done := make(chan error, 1)
	go func() { done <- errors.Join(a.Write(keyed(values...)), a.publish()) }()
	return done
}

func (a *attempt) checkpoint() error {
	state, err := a.Seal()
	if err = errors.Join(err, a.Sync()); err == nil {
		a.resume.State = state
	}
	return err
}

func (a *attempt) publish() error {
	if err := a.checkpoint(); err != nil {
		return err
	}
	return a.Commit()
}

func (a *attempt) expectTrouble(part string) {
	a.t.Helper()
	brokertest.Await(a.t, "the trouble says "+part, func() bool {
		return strings.Contains(fmt.Sprint(connector.TroubleOf(a.Sink).Cause), part)
	})
}

func (l *lineage) expect(broker *brokertest.Kafka, want ...string) {
	l.t.Helper()
	if got := broker.Values("t"); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		l.t.Fatalf("got %.20q, want %.20q", got, want)
	}
	if left, err := l.output.Store.List(l.t.Context(), "p/"); err != nil || len(left) > 0 {
		l.t.Fatal(left, err)
	}
}

// killAt has the attempt die when the broker gets a request, which the broker then drops or carries out.
func (a *attempt) killAt(broker *brokertest.Kafka, key kmsg.Key, dropped bool) {
	broker.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		a.kill()
		broker.DropControl()
		if dropped {
			return nil, context.Canceled, true
		}
		return nil, nil, false
	})
}

func TestRowsArePublishedOnceWhereverAnAttemptDies(t *testing.T) {
	deaths := map[string]func(*attempt, *brokertest.Kafka){
		"before the commit":       func(a *attempt, _ *brokertest.Kafka) { a.kill() },
		"before the piece's gone": func(a *attempt, _ *brokertest.Kafka) { a.beforeDelete = a.kill },
		"never":                   func(*attempt, *brokertest.Kafka) {},
	}
	for _, key := range []kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit, kmsg.EndTxn} {
		for _, dropped := range []bool{false, true} {
			deaths[fmt.Sprint("at ", key.Name(), ", dropped ", dropped)] = func(a *attempt, broker *brokertest.Kafka) {
				a.killAt(broker, key, dropped)
			}
		}
	}
	for name, die := range deaths {
		t.Run(name, func(t *testing.T) {
			broker := start(t, 3)
			l := newLineage(t, broker, "")
			a := l.next()
			a.write(numbers(0, 10)...)
			brokertest.Check(t, a.publish())
			a.write(numbers(10, 20)...)
			brokertest.Check(t, a.checkpoint())
			die(a, broker)
			_ = a.Commit() // It has died, or not.
			a.kill()

			// The next one dies with rows that are staged, but whose checkpoint never counts.
			a = l.next()
			a.write("uncounted")
			_, err := a.Seal()
			brokertest.Check(t, errors.Join(err, a.Sync()))
			a.kill()

			a = l.next()
			a.write(numbers(20, 30)...)
			brokertest.Check(t, a.publish())
			l.expect(broker, numbers(0, 30)...)
		})
	}
}

func TestAFrozenAttemptThatWakesSpoilsNothing(t *testing.T) {
	for name, laterStretches := range map[string]int{"at once": 0, "after the next has published": 1, "long after": 2} {
		t.Run(name, func(t *testing.T) {
			broker := start(t, 2)
			l := newLineage(t, broker, "")
			frozen := l.next()
			frozen.write(numbers(0, 10)...)
			brokertest.Check(t, frozen.checkpoint())
			a := l.next()
			for stretch := 1; stretch <= 3; stretch++ {
				a.write(numbers(stretch*10, stretch*10+10)...)
				if brokertest.Check(t, a.checkpoint()); stretch == laterStretches+1 {
					brokertest.Check(t, frozen.Commit())
				}
				brokertest.Check(t, a.Commit())
			}
			l.expect(broker, numbers(0, 40)...)
		})
	}
}

func TestATransactionThatFailsOrIsInDoubtIsNotDoubled(t *testing.T) {
	for name, fault := range map[string]kfake.Fault{
		"timed out":          {Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.InvalidProducerEpoch},
		"answer lost":        {Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.RequestTimedOut, Count: requestRetries + 1},
		"a partition denied": {Keys: []kmsg.Key{kmsg.Produce}, Partitions: []int32{1}, Err: kerr.TopicAuthorizationFailed, Count: 2},
	} {
		t.Run(name, func(t *testing.T) {
			broker := start(t, 3)
			l, faults := newLineage(t, broker, ""), broker.Fault(fault)
			a := l.next()
			a.write(numbers(0, 20)...)
			brokertest.Check(t, a.publish())
			if l.expect(broker, numbers(0, 20)...); faults.Hits() == 0 {
				t.Fatal("the fault never struck")
			}
		})
	}
}

func TestADirectSinkSendsOnlyWhatWasRefusedAgain(t *testing.T) {
	broker := start(t, 3)
	l := newLineage(t, broker, "delivery: at-least-once")
	refusal := broker.Fault(kfake.Fault{
		Keys: []kmsg.Key{kmsg.Produce}, Partitions: []int32{1}, Err: kerr.TopicAuthorizationFailed, Count: -1,
	})
	a := l.next()
	a.write(numbers(0, 50)...)
	a.expectTrouble("TOPIC_AUTHORIZATION_FAILED")
	refusal.Remove()
	brokertest.Check(t, a.publish())
	l.expect(broker, numbers(0, 50)...)
}

func TestAStretchOfManyPiecesGoesOnAfterThoseThatWerePublished(t *testing.T) {
	broker := start(t, 2)
	l := newLineage(t, broker, "")
	var values []string
	for _, number := range numbers(0, 22) {
		values = append(values, number+strings.Repeat("x", 900_000))
	}
	a, deletions := l.next(), 0
	a.beforeDelete = func() {
		if deletions++; deletions == 2 {
			a.kill()
		}
	}
	a.write(values...)
	if err := a.publish(); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	brokertest.Check(t, l.next().publish())
	l.expect(broker, values...)
}

func TestKeysGoWhereTheJavaClientPutsThem(t *testing.T) {
	const partitions = 7
	broker := start(t, partitions)
	// These are murmur2 hashes that Kafka's own tests hold its Java client to.
	hashes := map[string]int32{"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536, "abc": 479470107}
	a := newLineage(t, broker, "").next()
	for key := range hashes {
		a.write(key)
	}
	brokertest.Check(t, a.publish())
	records := broker.Committed("t")
	for _, r := range records {
		if want := hashes[string(r.Key)] & 0x7fffffff % partitions; r.Partition != want || len(records) != len(hashes) {
			t.Errorf("%s is in partition %d and not %d, among %d", r.Key, r.Partition, want, len(records))
		}
	}
}
