package broadcast

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/broadcast"
)

const (
	// Methods take turns, so that a busy moment of the machine hits all alike, and the median of their turns counts.
	mostTurns = 41
	// A method has had enough turns once they have taken this long.
	enough = 750 * time.Millisecond
	// An asynchronous turn sends so many windows.
	turnWindows = 4
)

// Measure returns a result for each of Methods.
func Measure(ctx context.Context, s Scenario) ([]Result, error) {
	var trials []*trial
	for _, method := range Methods() {
		trials = append(trials, &trial{Result: Result{Scenario: s, Method: method}})
	}
	var results []Result
	if s.Simulated {
		for _, t := range trials {
			results = append(results, simulate(t.Result))
		}
		return results, ctx.Err()
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for range mostTurns {
		for _, t := range trials {
			if err := t.takeTurn(ctx); err != nil {
				return nil, fmt.Errorf("%v on %d workers: %w", t.Method, s.Workers, err)
			}
		}
	}
	for _, t := range trials {
		slices.Sort(t.turns)
		t.Took = t.turns[len(t.turns)/2]
		results = append(results, t.Result)
	}
	return results, nil
}

type trial struct {
	Result
	cluster *cluster
	turns   []time.Duration
	spent   time.Duration
}

func (t *trial) takeTurn(ctx context.Context) (err error) {
	if t.spent > enough {
		return nil
	}
	if t.cluster == nil {
		if t.cluster, err = newCluster(ctx, &t.Scenario, t.Method); err != nil {
			return err
		}
		// This has the links measured.
		if err := t.send(1, nil); err != nil {
			return err
		}
	}
	message, count, began := make([]byte, t.Bytes), t.messages(), time.Now()
	err = t.send(count, message)
	t.turns, t.spent = append(t.turns, time.Since(began)/time.Duration(count)), t.spent+time.Since(began)
	return err
}

// messages returns how many make a turn. Where the sender's card is all that counts, a few say as much as many.
func (r *Result) messages() int {
	if r.Sync {
		return 1
	}
	most := turnWindows * r.window()
	if r.Method.Naive || r.Method.Method == broadcast.Flat {
		ends, _ := r.endpoints(r.Method)
		return min(most, 2+int(enough.Seconds()*r.Bandwidth)/(len(ends)*r.Bytes))
	}
	return most
}

// send broadcasts a message so many times, and waits for all answers.
func (t *trial) send(count int, message []byte) error {
	ctx, sender := t.cluster.running, t.cluster.sender
	for count > 0 || sender.Pending() > 0 {
		if count > 0 && sender.Pending() < t.window() {
			choice, err := sender.Send(ctx, message)
			if t.Chose, count = choice.Method, count-1; err != nil {
				return err
			}
		} else if answers, err := sender.Collect(ctx); err != nil {
			return err
		} else if len(answers) < (t.Workers-1)*t.Tasks*answerBytes {
			return fmt.Errorf("only %d bytes of answers came back", len(answers))
		}
	}
	return nil
}
