package check

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/dataplane/match"
	"github.com/tsalps/tsalps/dataplane/paths"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// mostListed is how many groups, shapes or reasons a summary lists.
const mostListed = 10

// Grouping says how the pipelines of a file would run together.
type Grouping struct {
	total, grouped int
	groups         map[string]*tally
	shapes         map[*pipeline.Shape]*tally
	// reasons counts those that run alone, by why they do.
	reasons map[string]*tally
	paths   *paths.Set
	// tooFew holds the members of each source that has not made a group yet.
	tooFew map[string][]*pipeline.Member
}

// tally is some pipelines that are alike in one respect.
type tally struct {
	first, last *pipeline.Member
	count       int
}

func countIn[K comparable](counts map[K]*tally, key K, member *pipeline.Member) {
	if counts[key] == nil {
		counts[key] = &tally{first: member}
	}
	counts[key].last = member
	counts[key].count++
}

// Group keeps only a few members of each kind, so that it takes little memory for any number.
func Group(own paths.OwnFiles, definitions []pipeline.Definition) (*Grouping, error) {
	c := &Grouping{
		groups: map[string]*tally{}, shapes: map[*pipeline.Shape]*tally{}, reasons: map[string]*tally{},
		paths: paths.NewSet(own), tooFew: map[string][]*pipeline.Member{},
	}
	for member, err := range pipeline.NewCatalogue().Members(definitions) {
		if err == nil && member.Alone != "" {
			_, err = command.ParseForItsEngine(definitions[c.total])
		}
		if err != nil {
			return nil, err
		}
		c.add(member)
	}
	for _, source := range slices.Sorted(maps.Keys(c.tooFew)) {
		for _, member := range c.tooFew[source] {
			why := "no other pipeline reads its source in the same way"
			if len(c.tooFew[source]) > 1 {
				why = "its input ends, and too few pipelines read it to gain from a group"
			} else if member.Rejection.Place != nil && !member.Rejection.NamedAfter(member.Name) {
				why = `no other has both its source and its "rejects"; share that URL, or write DIRECTORY/NAME.jsonl`
			}
			c.addAlone(member, why)
		}
	}
	return c, nil
}

// HasGroups reports whether any pipelines would share a job.
func (c *Grouping) HasGroups() bool { return c.grouped > 0 }

// CheckPaths refuses pipelines that would write over each other's files, or over an input.
func (c *Grouping) CheckPaths() error { return c.paths.Check() }

func (c *Grouping) add(member *pipeline.Member) {
	if c.total++; member.Alone != "" {
		c.addAlone(member, member.Alone)
		return
	}
	joining := c.tooFew[member.Source]
	joining = append(joining, member)
	if c.groups[member.Source] == nil && len(joining) < grouping.Fewest(member.Shape.Spec.Endless()) {
		c.tooFew[member.Source] = joining
		return
	}
	delete(c.tooFew, member.Source)
	for _, m := range joining {
		var reads []*pipeline.Read
		if c.groups[m.Source] == nil {
			reads = m.Reads
		}
		c.grouped++
		c.paths.Add(m.Name, m.Source, reads, m.Writes, m.Rejection)
		countIn(c.groups, m.Source, m)
		countIn(c.shapes, m.Shape, m)
	}
}

func (c *Grouping) addAlone(member *pipeline.Member, why string) {
	c.paths.Add(member.Name, "", member.Reads, member.Writes, member.Rejection)
	countIn(c.reasons, why, member)
}

func (c *Grouping) print(out io.Writer) error {
	text := screen.NewPage(out)
	text.Line("%s: %d in %s with %s, and %d alone.", plural.Count(c.total, "pipeline"), c.grouped,
		plural.Count(len(c.groups), "group"), plural.Count(len(c.shapes), "shape"), c.total-c.grouped)
	listLargest(text, c.groups, describeGroup, "GROUP OF", "PIPELINES", "READS")
	listLargest(text, c.shapes, describeShape, "SHAPE OF", "PIPELINES", "FOUND BY", "STEPS")
	listLargest(text, c.reasons, func(why string, _ *tally) []any { return []any{why} }, "ALONE", "PIPELINES", "WHY")
	return text.Flush()
}

func describeGroup(_ string, members *tally) []any {
	read := members.first.Reads[0]
	if read.Subscription() != nil {
		return []any{"MQTT at " + strings.Join(read.Subscription().Hosts, ",")}
	}
	return []any{read.URL}
}

func describeShape(shape *pipeline.Shape, members *tally) []any {
	var kinds []string
	for _, step := range shape.Spec.Steps {
		kinds = append(kinds, step.Operation.Kind())
	}
	return []any{cmp.Or(strings.Join(match.FoundBy(members.first, members.last), ", "), "-"), strings.Join(kinds, ", ")}
}

// listLargest prints a table of the largest counts, each under the name of its first pipeline.
func listLargest[K comparable](text *screen.Page, counts map[K]*tally, describe func(K, *tally) []any, head ...string) {
	if len(counts) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(counts[b].count-counts[a].count, strings.Compare(counts[a].first.Name, counts[b].first.Name))
	})
	text.Line("")
	text.Head(head...)
	for _, key := range keys[:min(len(keys), mostListed)] {
		alike := counts[key]
		text.Row(append([]any{alike.first.Name, alike.count}, describe(key, alike)...)...)
	}
	if len(keys) > mostListed {
		text.Line("and %d more", len(keys)-mostListed)
	}
}
