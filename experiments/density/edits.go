package density

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// The edits are made on a node with editedShare times fewer rules and messages, where a leak is easier to see.
	editedShare = 5
	// They come in editRounds rounds from so many editors at once.
	editRounds, editors = 10, 8
	// flatGrowth is how much more memory the last third of the rounds may take than the first, as garbage comes and goes.
	flatGrowth = 1.1
	deadName   = "dead"
)

// churn is what was measured while one rule was edited over and over.
type churn struct {
	// outcomes has a load for each round, and took the time of the round's edits.
	outcomes []outcome
	took     []time.Duration
}

// edits has one rule edited many times and another write to a dead sink, while the rest are under load.
func (l *lab) edits(ctx context.Context) error {
	const part = "edits"
	s, err := l.stage(ctx, fileFeed, max(l.Rules/editedShare, 1), max(l.Rate/editedShare, 1))
	if err != nil {
		return err
	}
	defer s.close()
	c, err := s.churn(ctx, l.Edits, l.Duration/editRounds/2)
	if err != nil {
		return err
	}
	columns := outcomeColumns()
	rows := [][]string{columns.Names("edits", "seconds", "MiB")}
	for round, o := range c.outcomes {
		rows = append(rows, columns.Row(o, fmt.Sprint(l.Edits*(round+1)/editRounds),
			fmt.Sprintf("%.1f", c.took[round].Seconds()), fmt.Sprintf("%.0f", mebibytes(o.RSS))))
	}
	early, late := c.memory()
	l.targets.Judge(part, "flat memory", late <= flatGrowth*early,
		"%.0f MiB early and %.0f MiB late in %d edits of one rule", early, late, l.Edits)
	l.judgeRows(part, c.outcomes...)
	return l.table(part, rows)
}

// memory returns the most MiB after a round of the first third, and of the last.
func (c churn) memory() (early, late float64) {
	for round := range editRounds / 3 {
		early, late = max(early, mebibytes(c.outcomes[round].RSS)), max(late, mebibytes(c.outcomes[editRounds-1-round].RSS))
	}
	return early, late
}

func (s *scene) churn(ctx context.Context, edits int, roundLength time.Duration) (c churn, err error) {
	file, err := s.plainFile("")
	if err != nil {
		return c, err
	}
	if _, err := s.deploy(ctx, file); err != nil {
		return c, err
	}
	if err := s.addDeadSink(ctx); err != nil {
		return c, err
	}
	for round := range editRounds {
		o, err := s.loadBeside(ctx, roundLength, func() error {
			began := time.Now()
			defer func() { c.took = append(c.took, time.Since(began)) }()
			return s.editByAPI(ctx, 1+edits*round/editRounds, 1+edits*(round+1)/editRounds)
		})
		if err == nil {
			o.Usage, err = s.server.Usage() // The edits may have outlasted the load.
		}
		if err != nil {
			return c, err
		}
		c.outcomes = append(c.outcomes, o)
	}
	_, err = s.editByCommand(ctx, edits+2)
	return c, err
}

// addDeadSink applies a rule that has a row for every message that it hears, and writes to a port where nothing listens.
func (s *scene) addDeadSink(ctx context.Context) error {
	const file, steps = deadName + ".yaml", `
  - aggregate: {by: [device], window: {count: 1}, compute: {value: max(temp), last: max(seq)}}`
	address, err := s.FreeAddress()
	if err != nil {
		return err
	}
	dead := *s.feed
	dead.write = fmt.Sprintf(`url: "tcp://%s"`, address)
	if err := s.write(file, []byte(filledIn(dead.document(deadName, steps), deadName, "+", 0))); err != nil {
		return err
	}
	_, err = s.Run(ctx, "apply", file)
	return err
}

// editByAPI gives the canary each edition after one, up to another.
func (s *scene) editByAPI(ctx context.Context, after, last int) error {
	var taken atomic.Int64
	taken.Store(int64(after))
	all, ctx := errgroup.WithContext(ctx)
	for range editors {
		all.Go(func() error {
			client, err := s.connect()
			for edition := int(taken.Add(1)); err == nil && edition <= last; edition = int(taken.Add(1)) {
				_, err = client.Apply(ctx, cluster.Submission{Pipelines: pipeline.Definitions{
					{Name: canaryName, File: canaryFile, Text: s.canaryDocument(edition), Directory: s.Dir},
				}})
			}
			return err
		})
	}
	return all.Wait()
}
