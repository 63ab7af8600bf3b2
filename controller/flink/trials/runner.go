// Package trials runs the trials of a pipeline's steps on its Flink cluster.
//
// A copy is a job of its own, which takes its recording along and so needs no file that Flink could see. It is measured
// and made to fail by Referee.java, inside the JobManager. That also ends it once nobody asks for news of it.
package trials

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/controller/flink/submit"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// Runner is a trial.Runner. It is safe for concurrent use.
type Runner struct {
	spec      *pipeline.Spec
	recording *pipeline.Recording
	client    *rest.Client
	// tracks is a jar with the text of the recording.
	tracks []byte
	// awaited is how many slots a copy waits for.
	awaited atomic.Int64

	// starting is held while a copy starts, so that no two count on the same slots.
	starting sync.Mutex
	// planner is nil until a copy has been planned. It lasts as long as life.
	planner *submit.Planner
	life    context.Context
	end     context.CancelFunc
}

// Check refuses a pipeline on Flink that cannot be put on trial. It makes no request.
func Check(spec *pipeline.Spec) error {
	switch {
	case spec.Flink == nil:
		return nil
	case spec.Adopts():
		return fmt.Errorf("%s manages a job that it did not submit, so no copy can be kept from that job's sinks; "+
			"'tsalps audit' advises on its sizes", spec.Name)
	case !spec.Endless():
		return fmt.Errorf("the input of %s ends, so Flink runs it as a batch job, which sizes itself and takes no checkpoints; "+
			`to tune it as a stream, give its reads "follow: true"`, spec.Name)
	}
	return sql.Check(spec)
}

// New returns the runner of a pipeline as its file has it. The pieces of the recording hold plain text. It makes no request.
func New(spec *pipeline.Spec, recording *pipeline.Recording) (*Runner, error) {
	if err := Check(spec); err != nil {
		return nil, err
	}
	client, err := rest.New(*spec.Flink, rest.ReadWrite)
	if err != nil {
		return nil, err
	}
	v := &Runner{spec: spec, recording: recording, client: client, tracks: jarOf(recording)}
	v.life, v.end = context.WithCancel(context.Background())
	return v, nil
}

func jarOf(recording *pipeline.Recording) []byte {
	var jar bytes.Buffer // Writes to it do not fail.
	archive := zip.NewWriter(&jar)
	for i, track := range recording.Tracks {
		text, _ := archive.CreateHeader(&zip.FileHeader{Name: sql.TrackResource(i), Method: zip.Store}) // A restore seeks in it.
		for _, piece := range track.Pieces {
			_, _ = text.Write(piece.Text)
		}
	}
	_ = archive.Close()
	return jar.Bytes()
}

// Close ends the JVM that plans copies. Those that run have to be closed first.
func (v *Runner) Close() {
	v.end()
	v.starting.Lock()
	defer v.starting.Unlock()
	if v.planner != nil {
		v.planner.Close()
	}
	v.client.Close()
}

// Start implements trial.Runner. Of the settings, only the interval of checkpoints can differ from copy to copy.
func (v *Runner) Start(ctx context.Context, configuration trial.Configuration, rate float64) (trial.Copy, error) {
	v.starting.Lock()
	defer v.starting.Unlock()
	job := &job{runner: v, id: submit.NewID(), rate: rate, tasks: configuration.Tasks}
	if err := v.plan(ctx, job, configuration.Settings); err != nil {
		return nil, err
	}
	if err := v.awaitRoom(ctx, job.slots()); err != nil {
		return nil, err
	}
	// A request that is cut short may still start the job, after the one to cancel it has found none.
	err := v.planner.Submit(context.WithoutCancel(ctx), v.client, submit.Job{ID: job.id, Jars: [][]byte{v.tracks}})
	if err == nil {
		err = job.awaitStart(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, job.Close())
	}
	return job, nil
}

// plan leaves the planner with the job's graph.
func (v *Runner) plan(ctx context.Context, job *job, settings pipeline.Settings) error {
	cluster, err := v.client.Settings(ctx)
	if err != nil {
		return err
	}
	if job.slotBytes, err = v.slotBytes(ctx); err != nil {
		return err
	}
	feed := pipeline.Trial{Rate: job.rate}
	if sql.LongestInterval(v.spec) > 0 {
		feed.Fixed.Checkpoint = settings.Checkpoint
	}
	harmless, err := v.spec.TrialCopy(v.recording, feed)
	if err != nil {
		return err
	}
	options := sql.Options{Trial: sql.Trial{Name: rest.TrialPrefix + v.spec.Name, Detection: cluster.Failover().Dead}}
	script, err := sql.Compile(harmless, options)
	if err != nil {
		return err
	}
	// Only Flink knows the ids by which vertices are sized, and it tells them by planning.
	if err = v.planOnce(ctx, script); err != nil {
		return err
	}
	options.Sizes = map[string]int{}
	for _, vertex := range v.planner.Vertices {
		options.Sizes[vertex.ID] = job.sizeOf(vertex.Name, script)
	}
	job.sizes = options.Sizes
	if script, err = sql.Compile(harmless, options); err != nil {
		return err
	}
	return v.planner.Plan(script)
}

func (v *Runner) planOnce(ctx context.Context, script *sql.Script) error {
	if v.planner != nil {
		return nil
	}
	planner, err := submit.Start(v.life)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, planner.Close)()
	if err = planner.Plan(script); err != nil {
		planner.Close()
		return errors.Join(context.Cause(ctx), err)
	}
	v.planner = planner
	return nil
}

// sizeOf gives a vertex as many tasks as the widest of its stages.
func (j *job) sizeOf(vertex string, script *sql.Script) int {
	if strings.HasPrefix(vertex, "Source: ") { // One task reads.
		return 1
	}
	var names []string
	for _, stage := range script.StagesOf(vertex) {
		names = append(names, stage.Name)
	}
	return widest(j.runner.spec.Stages, j.tasks, names)
}
