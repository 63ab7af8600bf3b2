package dataplane_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

func TestMembersThatShareAStepGetTheFieldsThatEachUsesWithoutCheckpoints(t *testing.T) {
	t.Parallel()
	f := &fleet{tb: t, dir: t.TempDir()}
	var members []transport.Member
	for i, field := range []string{"a", "b", "a"} {
		members = append(members, transport.Member{Number: uint64(i + 1), Definition: f.define(fmt.Sprintf(`name: rule%d
steps:
  - read: {url: input, fields: {n: int, a: string, b: string}}
  - alert: {when: n == %[1]d, order: input}
  - select: [%s]
  - write: {url: "-"}`, i, field))[0]})
	}
	for n := range 3 {
		f.feed(fmt.Sprintf(`{"n":%d,"a":"a%[1]d","b":"b%[1]d"}`+"\n", n))
	}
	spec, err := pipeline.GroupDefinition("@rules", members[0].Definition).Parse()
	if err != nil {
		t.Fatal(err)
	}
	options := dataplane.Options{Stdout: &f.out, Members: &transport.Table{Members: members}}
	finish(t, start(t, spec, evenPlan(spec, 1, 1, pipeline.Hash), options))
	expectLines(t, sorted(f.out.lines()), `{"a":"a0"}`, `{"a":"a2"}`, `{"b":"b1"}`)
}

func TestASilenceThatJoinsLaterReportsADeviceThatNeverSpeaks(t *testing.T) {
	t.Parallel()
	const rule = `name: rule%[1]d
steps:
  - read: {url: input, follow: true, fields: {device: string, at: time}, time: at, lateness: 0s}
  - filter: device == "d%[1]d"
  - silence: {for: 3m}
  - map: {rule: "%[1]d + %[2]d"}
  - select: [rule, silence]
  - write: {url: "-"}
`
	f := newFleet(t, 2, quickCommits, rule)
	joining := transport.Member{Number: 8, Definition: f.define(fmt.Sprintf(rule, 7, 0))[0]}
	if err := f.job.Amend(t.Context(), transport.Table{Members: []transport.Member{joining}}); err != nil {
		t.Fatal(err)
	}
	for minute := range 7 {
		f.report(2, minute)
	}
	f.job.Stop()
	finish(t, f.job)
	expectLines(t, f.out.lines(), `{"rule":7,"silence":"silent"}`)
}

func TestAMemberThatCannotLeaveStaysAndSaysWhy(t *testing.T) {
	t.Parallel()
	const underAFile = `url: "input/rows.jsonl"`
	for cause, head := range map[string]string{"its destination": "", "writes its rejects": "rejects: all.jsonl\n"} {
		f := newFleet(t, 2, quickCommits, head+deviceRule)
		f.edit(0, f.define(fmt.Sprintf(head+strings.Replace(deviceRule, `url: "-"`, underAFile, 1), 0, 0))[0])
		f.report(2, 0)
		f.report(2, 1)
		eventually(t, "it is sick", func() bool { return f.job.Members([]uint64{1})[0].Sick != nil })
		leaving := slices.Clone(f.members[:1])
		leaving[0].LiftTo = "alone"
		if err := f.job.Amend(t.Context(), transport.Table{Members: leaving}); err != nil {
			t.Fatal(err)
		}
		eventually(t, "it stays with "+cause, func() bool {
			sick := f.job.Members([]uint64{leaving[0].Number})[0].Sick
			return sick != nil && sick.Stays && strings.Contains(sick.Cause, cause)
		})
	}
}
