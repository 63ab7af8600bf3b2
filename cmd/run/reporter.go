package run

import (
	"context"
	"log"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/progress"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/scaler"
)

const (
	progressInterval = 250 * time.Millisecond
	// mostLines is how many jobs have a line of progress.
	mostLines   = 20
	longestPace = 30 * time.Second
)

// reporter tells the user of the run command how its pipelines are going, on whichever engine.
type reporter struct {
	console *screen.Console
	// messages keeps clear of the progress, and makes users' text inert.
	messages *log.Logger

	// crowd is how many jobs there were at the start.
	crowd int

	lock    sync.Mutex
	reports []*jobReport
	byName  map[string]*jobReport
}

// jobReport is what the reporter knows of one pipeline.
type jobReport struct {
	name string
	progress.Run
	// troubles is set where tellTroubles speaks of them.
	troubles func() []pipeline.Trouble
	over     bool
}

func newReporter(c *cli.Context, specs []*pipeline.Spec) *reporter {
	r := &reporter{console: screen.NewConsole(c.App.ErrWriter), crowd: len(specs), byName: map[string]*jobReport{}}
	r.messages = log.New(r.console, "", 0)
	for _, spec := range specs {
		r.with(spec.Name, func(*jobReport) {})
	}
	return r
}

// with runs use on a pipeline's report, under the lock.
func (r *reporter) with(name string, use func(*jobReport)) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.byName[name] == nil {
		r.byName[name] = &jobReport{name: name}
		r.reports = append(r.reports, r.byName[name])
	}
	use(r.byName[name])
}

// paced stretches the time between two looks at a job where there are many, so that thousands cost little.
func (r *reporter) paced(interval time.Duration) time.Duration {
	return max(interval, min(interval*time.Duration(r.crowd/mostLines), longestPace))
}

// observed is for controller.Options.OnObservation.
func (r *reporter) observed(spec *pipeline.Spec, plan pipeline.Plan, observation *pipeline.Observation) {
	r.with(spec.Name, func(s *jobReport) { s.Observe(spec, plan, observation) })
}

// decided is for controller.Options.OnDecision.
func (r *reporter) decided(spec *pipeline.Spec, decision scaler.Decision) {
	told := decision.Action == scaler.Start
	r.with(spec.Name, func(s *jobReport) {
		s.Decide(decision)
		// A hold during an outage would only repeat the notice of it.
		told = told || decision.Action == scaler.Hold && s.troubles != nil && len(s.troubles()) > 0
	})
	if !told {
		r.tellDecision(spec.Name, decision.Reason)
	}
}

func (r *reporter) tellDecision(name, reason string) {
	r.messages.Printf("%s %s: %s", time.Now().Format(time.TimeOnly), name, reason)
}

// showProgress keeps a line for each pipeline on the terminal, if there is one to spare, until stop is called.
func (r *reporter) showProgress(specs []*pipeline.Spec) (stop func()) {
	showing, cancel := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	if screen.CanDraw(os.Stderr) && !slices.ContainsFunc(specs, sharesTerminal) {
		drawing.Go(func() {
			for sleep.For(showing, progressInterval) == nil {
				r.console.Show(r.progress()...)
			}
			r.console.Show()
		})
	}
	return func() {
		cancel()
		drawing.Wait()
	}
}

func (r *reporter) progress() (lines []string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, s := range r.reports {
		if len(lines) == mostLines {
			break
		}
		if line := s.Line(); line != "" && !s.over {
			lines = append(lines, s.name+": "+line)
		}
	}
	return lines
}

// sharesTerminal reports whether text may reach the terminal behind the console's back: what
// the user types for the pipeline to read, or its rows by way of another program.
func sharesTerminal(spec *pipeline.Spec) bool {
	return slices.ContainsFunc(spec.Steps, func(step *pipeline.Step) bool {
		switch operation := step.Operation.(type) {
		case *pipeline.Read:
			return operation.URL == pipeline.StandardStream && screen.IsTerminal(os.Stdin)
		case *pipeline.Write:
			return operation.URL == pipeline.StandardStream && stdoutIsPiped()
		case *pipeline.Grouped:
			return stdoutIsPiped()
		default:
			return false
		}
	})
}

func stdoutIsPiped() bool {
	info, err := os.Stdout.Stat()
	return err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}
