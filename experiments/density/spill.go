package density

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

const (
	// The state is outgrowth times the budget, which the process may exceed by a factor of mostOvershoot.
	outgrowth, mostOvershoot = 10, 1.25
	leastSpilledShare        = 0.5
	// leastBudgetMiB is the smallest that the program can keep to. A smaller experiment only has less state.
	leastBudgetMiB = 128
	// keyBytes is a little less than the memory that a key of spillPipeline takes.
	keyBytes = 100

	spillPipeline = `name: totals
steps:
  - read: {url: %q, format: json, fields: {key: string, value: int}%s}
  - aggregate:
      by: [key]
      compute: {n: count(), total: sum(value), low: min(value), high: max(value), mean: avg(value)}
      %s
  - write: {url: %q, format: csv}
`
)

// spillInput is a way to read the records.
type spillInput struct {
	name string
	// endless input is a replay, as fast as it goes. It writes the rows that changed every second, and takes checkpoints.
	endless bool
}

// spillRun is what one process took.
type spillRun struct {
	rig.Usage
	took  time.Duration
	wrong int
}

// spill runs totals over Zipf keys in memory, and then in a tenth of that.
func (l *lab) spill(ctx context.Context) error {
	site, err := l.site("spill")
	if err != nil {
		return err
	}
	defer os.RemoveAll(site.Dir) //nolint:errcheck // The lab's directory is removed later in any case.
	defer site.Close()
	keys := newZipfKeys(outgrowth * l.BudgetMiB << 20 / keyBytes)
	if err := keys.write(filepath.Join(site.Dir, "input.jsonl")); err != nil {
		return err
	}
	budget := max(l.BudgetMiB, leastBudgetMiB)
	rows := [][]string{{"input", "budget", "keys", "records/s", "processor s", "peak MiB", "wrong keys"}}
	for _, input := range []spillInput{{"ends", false}, {"endless", true}} {
		var runs []spillRun
		// No machine has a pebibyte.
		for _, memory := range []string{"1PiB", fmt.Sprint(budget, "MiB")} {
			run, err := runTotals(ctx, site, input, memory, keys)
			if err != nil {
				return err
			}
			runs, rows = append(runs, run), append(rows, []string{
				input.name, memory, fmt.Sprint(len(keys.totals)), fmt.Sprintf("%.0f", float64(keys.records)/run.took.Seconds()),
				fmt.Sprintf("%.1f", run.Processor.Seconds()), fmt.Sprintf("%.0f", mebibytes(run.Peak)), fmt.Sprint(run.wrong),
			})
		}
		l.judgeSpill("spill, "+input.name, runs[0], runs[1], float64(budget))
	}
	return l.table("spill", rows)
}

func (l *lab) judgeSpill(name string, roomy, tight spillRun, budgetMiB float64) {
	wrong, share := roomy.wrong+tight.wrong, roomy.took.Seconds()/tight.took.Seconds()
	needs, has := mebibytes(roomy.Peak)/budgetMiB, mebibytes(tight.Peak)/budgetMiB
	l.targets.Judge(name, "right rows", wrong == 0, "%d wrong keys", wrong)
	l.targets.Judge(name, "state of 10x the budget within 1.25x", needs >= outgrowth && has <= mostOvershoot,
		"%.1fx within %.2fx", needs, has)
	l.targets.Judge(name, "half the throughput in memory", share >= leastSpilledShare, "%.2f of it", share)
}

func runTotals(ctx context.Context, site *rig.Rig, input spillInput, memory string, keys *zipfKeys) (spillRun, error) {
	dir, err := os.MkdirTemp(site.Dir, "run-")
	if err != nil {
		return spillRun{}, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // The lab's directory is removed later in any case.
	file, out := filepath.Join(dir, "totals.yaml"), filepath.Join(dir, "out.csv")
	args, replay, emit := []string{"run", "--memory", memory}, "", ""
	if input.endless {
		args, replay, emit = append(args, "--data", filepath.Join(dir, "data")), ", replay: {rate: 100000000}", "emit: 1s"
	}
	text := fmt.Sprintf(spillPipeline, filepath.Join(site.Dir, "input.jsonl"), replay, emit, out)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		return spillRun{}, err
	}
	run, err := watchToEnd(ctx, site, append(args, file))
	if err == nil {
		run.wrong, err = keys.countWrong(out)
	}
	return run, err
}

// watchToEnd runs a command and keeps its last usage. What the system reports of one that has ended includes its parent's memory.
func watchToEnd(ctx context.Context, site *rig.Rig, args []string) (run spillRun, err error) {
	const pause = 20 * time.Millisecond
	var said bytes.Buffer
	command, began := site.Command(ctx, args...), time.Now()
	command.Stderr = &said
	if err := command.Start(); err != nil {
		return run, err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		if now, err := rig.UsageOf(command.Process.Pid); err == nil && now.Peak > 0 {
			run.Usage = now
		}
		select {
		case err := <-ended:
			if run.took = time.Since(began); err != nil {
				return run, fmt.Errorf("%w: %s", err, &said)
			}
			return run, nil
		case <-time.After(pause):
		}
	}
}
