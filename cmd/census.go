package cmd

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/match"
	"github.com/tsalps/tsalps/pipeline"
)

// mostListed is how many groups, shapes or reasons a summary lists.
const mostListed = 10

// census says how the pipelines of a file would run together.
type census struct {
	total, grouped int
	groups         map[string]*headcount
	shapes         map[*pipeline.Shape]*headcount
	// reasons counts those that run alone, by why they do.
	reasons map[string]*headcount
	paths   *dataplane.Paths
	// tooFew holds the members of each source that has not made a group yet.
	tooFew map[string][]*pipeline.Member
}

// headcount is some pipelines that are alike in one respect.
type headcount struct {
	first, last *pipeline.Member
	count       int
}

func countIn[K comparable](counts map[K]*headcount, key K, member *pipeline.Member) {
	if counts[key] == nil {
		counts[key] = &headcount{first: member}
	}
	counts[key].last = member
	counts[key].count++
}

// takeCensus keeps only a few members of each kind, so that it takes little memory for any number.
func takeCensus(own dataplane.OwnFiles, definitions []pipeline.Definition) (*census, error) {
	c := &census{
		groups: map[string]*headcount{}, shapes: map[*pipeline.Shape]*headcount{}, reasons: map[string]*headcount{},
		paths: dataplane.NewPaths(own), tooFew: map[string][]*pipeline.Member{},
	}
	for member, err := range pipeline.NewCatalogue().Members(definitions) {
		if err == nil && member.Alone != "" {
			_, err = parseForItsEngine(definitions[c.total])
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

func (c *census) add(member *pipeline.Member) {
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

func (c *census) addAlone(member *pipeline.Member, why string) {
	c.paths.Add(member.Name, "", member.Reads, member.Writes, member.Rejection)
	countIn(c.reasons, why, member)
}

func (c *census) print(out io.Writer) error {
	text := newPage(out)
	text.line("%s: %d in %s with %s, and %d alone.", display.Counted(c.total, "pipeline"), c.grouped,
		display.Counted(len(c.groups), "group"), display.Counted(len(c.shapes), "shape"), c.total-c.grouped)
	listLargest(text, c.groups, describeGroup, "GROUP OF", "PIPELINES", "READS")
	listLargest(text, c.shapes, describeShape, "SHAPE OF", "PIPELINES", "FOUND BY", "STEPS")
	listLargest(text, c.reasons, func(why string, _ *headcount) []any { return []any{why} }, "ALONE", "PIPELINES", "WHY")
	return text.flush()
}

func describeGroup(_ string, members *headcount) []any {
	read := members.first.Reads[0]
	if read.MQTT != nil {
		return []any{"MQTT at " + strings.Join(read.MQTT.Hosts, ",")}
	}
	return []any{read.URL}
}

func describeShape(shape *pipeline.Shape, members *headcount) []any {
	var kinds []string
	for _, step := range shape.Spec.Steps {
		kinds = append(kinds, step.Operation.Kind())
	}
	return []any{cmp.Or(strings.Join(match.FoundBy(members.first, members.last), ", "), "-"), strings.Join(kinds, ", ")}
}

// listLargest prints a table of the largest counts, each under the name of its first pipeline.
func listLargest[K comparable](text page, counts map[K]*headcount, describe func(K, *headcount) []any, head ...string) {
	if len(counts) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(counts[b].count-counts[a].count, strings.Compare(counts[a].first.Name, counts[b].first.Name))
	})
	text.line("")
	text.head(head...)
	for _, key := range keys[:min(len(keys), mostListed)] {
		alike := counts[key]
		text.row(append([]any{alike.first.Name, alike.count}, describe(key, alike)...)...)
	}
	if len(keys) > mostListed {
		text.line("and %d more", len(keys)-mostListed)
	}
}
