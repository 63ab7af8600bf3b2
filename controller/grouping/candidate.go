package grouping

import (
	"cmp"
	"iter"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
)

// MostDetailed is how many pipelines may be examined together with the fate of every step worked out.
const MostDetailed = 20

// Candidate is all that the decisions need to know of a pipeline. It is far smaller than a Spec.
type Candidate struct {
	Definition pipeline.Definition
	Labels     label.Set
	Goal       time.Duration
	Claims     []string
	// Source is the key of what it reads, or empty if it cannot be in a group.
	Source string
	// The next five describe that source. A new reader of one that rewinds starts at its beginning, and two that meet can be merged.
	Reads                         string
	Endless, Rewinds, Meets, MQTT bool

	// Same says that a member of its name is just like it.
	Same bool
	// Comparison is with that member, if there is one. Among many candidates it has steps only if some may lose their state.
	Comparison pipeline.Comparison
}

// Examine checks definitions, on all cores, and returns the error of the first that is wrong.
func Examine(known Known, catalogue *pipeline.Catalogue, definitions []pipeline.Definition) ([]Candidate, error) {
	const fewest = 256
	candidates := make([]Candidate, len(definitions))
	for i := range candidates {
		candidates[i].Definition = definitions[i]
	}
	parts := slices.Collect(slices.Chunk(candidates, max(fewest, len(candidates)/runtime.GOMAXPROCS(0)+1)))
	failures := make([]error, len(parts)+1)
	var examiners sync.WaitGroup
	for i, part := range parts {
		examiners.Go(func() { failures[i] = examine(known, catalogue, part, len(candidates) <= MostDetailed) })
	}
	examiners.Wait()
	return candidates, cmp.Or(failures...)
}

func examine(known Known, catalogue *pipeline.Catalogue, candidates []Candidate, detailed bool) error {
	var changed []*Candidate
	var after, before []pipeline.Definition
	for i := range candidates {
		c := &candidates[i]
		member, isMember := known.Member(c.Definition.Name)
		if isMember && !detailed && member.Latest().Equal(c.Definition) {
			c.Labels, c.Same = member.Labels, true
			continue
		}
		if changed, after = append(changed, c), append(after, c.Definition); isMember {
			before = append(before, member.Latest())
		}
	}
	nextBefore, stop := iter.Pull2(catalogue.Members(before))
	defer stop()
	for member, err := range catalogue.Members(after) {
		c := changed[0]
		if changed = changed[1:]; err == nil {
			err = c.describe(member)
		}
		if err != nil {
			return err
		}
		switch {
		case len(before) > 0 && before[0].Name == c.Definition.Name:
			was, _, _ := nextBefore() // It is nil for one that no longer parses.
			if detailed || !keepsState(was, member) || before[0].Directory != c.Definition.Directory {
				err = c.compare(&before[0])
			}
			c.Same, before = c.Same || before[0].SameText(c.Definition) && before[0].Directory == c.Definition.Directory, before[1:]
		case detailed:
			err = c.compare(nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Candidate) describe(member *pipeline.Member) error {
	c.Labels, c.Goal = member.Labels, member.Goals.Latency
	if member.Shape == nil {
		spec, err := c.Definition.Parse()
		if err != nil {
			return err
		}
		c.Claims = ClaimsOf(spec)
		return checkClaims(c)
	}
	read := member.Shape.Spec.Reads()[0]
	c.Source, c.Reads, c.Claims = member.Source, read.URL, placesOf(member.Rejection, member.Writes)
	c.Endless, c.Rewinds, c.MQTT = member.Shape.Spec.Endless(), read.Capabilities().Rewinds, read.Subscription() != nil
	c.Meets = c.Endless && read.Capabilities().Meets && read.Replay == nil
	return checkClaims(c)
}

// keepsState reports whether an edit surely loses nothing, which is quick to tell.
func keepsState(before, after *pipeline.Member) bool {
	keyed := func(member *pipeline.Member) []string {
		return slices.DeleteFunc(slices.Clone(member.StateKeys), func(key string) bool { return key == "" })
	}
	samePlace := func(a, b *pipeline.Write) bool { return a.URL == b.URL && a.Format == b.Format }
	return before != nil && before.Shape != nil && after.Shape != nil &&
		before.Source == after.Source && before.Topic == after.Topic &&
		slices.Equal(keyed(before), keyed(after)) && slices.EqualFunc(before.Writes, after.Writes, samePlace)
}

// compare works out what the candidate does to each step of an earlier definition, if there is one.
func (c *Candidate) compare(earlier *pipeline.Definition) error {
	after, err := c.Definition.Parse()
	if err != nil {
		return err
	}
	var before *pipeline.Spec
	if earlier != nil {
		before, _ = earlier.Parse() // One that no longer parses has no state that is of use.
	}
	c.Comparison, c.Same = pipeline.Compare(before, after), before != nil && Same(*earlier, c.Definition, before, after)
	return nil
}

// Same reports whether an edit changes nothing. One text may mean other files from another directory.
func Same(a, b pipeline.Definition, before, after *pipeline.Spec) bool {
	return a.SameText(b) && before.Rejection.Action == after.Rejection.Action && before.Rejection.URL() == after.Rejection.URL() &&
		!slices.ContainsFunc(pipeline.Compare(before, after).Steps, func(step pipeline.StepChange) bool {
			return step.Change != pipeline.Unchanged
		})
}

// Describes returns the record of a pipeline that runs alone, with what the candidate says of it.
func (c *Candidate) Describes(record raftstore.Pipeline) raftstore.Pipeline {
	if record.Definition, record.Claims = c.Definition, c.Claims; record.Follows == "" {
		record.Source = c.Source
	}
	return record
}
