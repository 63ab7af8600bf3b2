package dataplane

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filesink"
	"github.com/tsalps/tsalps/dataplane/driver"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// mostCopies is the size of the largest group whose members each get a copy of a reject that concerns several.
	mostCopies = 100
	// wholeGroup stands for the group itself among the numbers of its members.
	wholeGroup = math.MaxUint64
)

// memberRejects gives each member of a group the file of rejects that it would have alone.
// In a large group, a reject that concerns several goes once to a file of the group's.
type memberRejects struct {
	*depot.Depot
	job  *Job
	kind *depot.Kind
	// disk is nil in a run that takes no checkpoints.
	disk *filesink.Disk
	// routed has the files of the members that have been put in the depot.
	routed map[uint64]string
	// named finds members by their names. It is made when it is needed, and again when it lacks one.
	named map[string]uint64
	run   []byte
}

func (j *Job) openMemberRejects(resume connector.Resume) (connector.Sink, error) {
	kind := &depot.Kind{Delivery: depot.Replayed, Exclusive: true, Limiter: "files", AtOnce: driver.FilesAtOnce}
	r := &memberRejects{job: j, kind: kind}
	var err error
	if r.Depot, r.disk, err = j.openDepot(j.salvaging(), "rejects", resume); err != nil {
		return nil, err
	}
	r.routed, err = map[uint64]string{}, r.prepare(wholeGroup, rejects.URL(j.spec), false)
	for m := range j.group.table.All() {
		if m.Keeps() {
			err = cmp.Or(err, r.prepare(m.Number, rejectsFileOf(m), false))
		}
	}
	return r, err
}

func rejectsFileOf(m *member.Member) string {
	return cmp.Or(m.Rejection.URL(), rejects.DefaultFile(m.Name))
}

// setLiftedRejectsAside makes room for the rejects of a job that has just left a group, which wrote the file until then.
func (j *Job) setLiftedRejectsAside(from *checkpoint.Manifest) error {
	if !j.spec.Rejection.NamedAfter(j.spec.Name) || j.group != nil {
		return nil
	}
	for _, state := range from.Sinks {
		if _, lifted, _ := depot.HandoverIn(j.resume(state)); lifted {
			return rejects.SetAside(j.spec.Rejection.URL())
		}
	}
	return nil
}

// prepare sets an earlier run's file aside, unless the checkpoint goes on with it. It has the depot write it if that is needed.
func (r *memberRejects) prepare(number uint64, path string, needed bool) error {
	if !r.Knows(path) {
		if err := rejects.SetAside(path); err != nil || !needed {
			return err
		}
	}
	r.route(number, path)
	return nil
}

func (r *memberRejects) route(number uint64, path string) {
	open := func(_ context.Context, from depot.Opening) (connector.Sink, error) {
		return filesink.Patch(path, new(format.Envelope), file.Replace, r.disk, from.State, from.Owed)
	}
	r.routed[number] = path
	r.Put(number, depot.Destination{Kind: r.kind, Key: path, Open: open})
}

// adoptRejects goes on with the files of a younger group's members, if they have any. Neither job may be at work.
func (j *Job) adoptRejects(younger *Job) error {
	ours, own := j.rejects().sink.output.(*memberRejects)
	theirs, alike := younger.rejects().sink.output.(*memberRejects)
	if !own || !alike {
		return nil
	}
	for number, path := range theirs.routed {
		if number != wholeGroup {
			ours.route(number, path)
		} else if ours.routed[wholeGroup] == "" {
			ours.route(wholeGroup, rejects.URL(j.spec))
		}
	}
	if err := ours.Adopt(theirs.Depot); err != nil {
		return fmt.Errorf("%s: %s", rejectsStep, err.Error()) // It must not pass for a reason to try again.
	}
	return nil
}

func (r *memberRejects) Write(lines []byte) error {
	r.run = r.run[:0]
	for line := range bytes.Lines(lines) {
		var reject rejects.Reject
		if err := errors.Join(json.Unmarshal(line, &reject), r.sort(&reject, line)); err != nil {
			return err
		}
	}
	return r.Depot.Write(r.run)
}

// sort adds a reject to the run, for all that get it.
func (r *memberRejects) sort(reject *rejects.Reject, line []byte) (err error) {
	table := r.job.group.table
	switch owner := r.find(reject.Pipeline); {
	case owner != nil:
		return r.copy(*reject, owner)
	case reject.Pipeline != "" || table.Len() > mostCopies:
		return r.add(wholeGroup, rejects.URL(r.job.spec), line)
	}
	for m := range table.All() {
		err = cmp.Or(err, r.copy(*reject, m))
	}
	return err
}

func (r *memberRejects) find(name string) *member.Member {
	table := r.job.group.table
	if m := table.Numbered(r.named[name]); name == "" {
		return nil
	} else if m != nil && m.Name == name {
		return m
	}
	r.named = map[string]uint64{}
	for m := range table.All() {
		r.named[m.Name] = m.Number
	}
	if number, found := r.named[name]; found {
		return table.Numbered(number)
	}
	return nil
}

// copy adds a reject as a member would have it alone, if it concerns that member.
func (r *memberRejects) copy(reject rejects.Reject, to *member.Member) error {
	if to.Rejection.Action == pipeline.Skip || !member.Claim(&reject, to.Member) {
		return nil
	}
	var line bytes.Buffer
	_ = rejects.NewEncoder(&line).Encode(reject) // Strings and numbers always encode.
	return r.add(to.Number, rejectsFileOf(to), line.Bytes())
}

func (r *memberRejects) add(number uint64, path string, line []byte) error {
	r.run, _ = depot.AppendRows(r.run, number, 0, func(run []byte) ([]byte, int) { return append(run, line...), 1 })
	if r.routed[number] != "" {
		return nil
	}
	return r.prepare(number, path, true)
}

// Seal fails the job if a file cannot be written, since rejects have no other place to go.
func (r *memberRejects) Seal() ([]byte, error) {
	if err := r.failure(); err != nil {
		return nil, err
	}
	return r.Depot.Seal()
}

func (r *memberRejects) Close() error { return cmp.Or(r.Depot.Close(), r.failure()) }

func (r *memberRejects) failure() error {
	if _, sick := r.Sick(1); len(sick) > 0 && sick[0].Failed {
		return sick[0].Cause
	}
	return nil
}
