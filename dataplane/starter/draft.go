package starter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// draft is a pipeline file in the making.
type draft struct {
	sample
	format pipeline.Format
	// options are further lines of the read step.
	options []string
	// optional names the fields that some file has no column for.
	optional []string
	fields   []*field
	// surplus counts the values that were found once there was no room for more fields.
	surplus int
	// time is the name of the event time, if there is one.
	time string
	// demo is set once the types are settled, if the sample is to be replayed.
	demo bool
	// The counts are those of the last reading, and firstReject tells of the first that was rejected.
	records, rejected int
	firstReject       string
}

type field struct {
	name string
	path []string
	// guesses holds the type that it has now, and then those to move on to.
	guesses []guess
	// hasNulls is as of the last reading, and heat as of its first batch.
	hasNulls bool
	heat     int
	note     string
}

// add declares the value at a path, under a name that no other field has.
func (d *draft) add(path []string, guesses []guess, note string) {
	switch {
	case len(d.fields) == pipeline.MaxFields:
		d.surplus++
	case !slices.Contains(path, ""):
		name := d.freeName(strings.Join(path, "_"))
		d.fields = append(d.fields, &field{name: name, path: path, guesses: slices.Compact(guesses), note: note})
	}
}

func (d *draft) freeName(name string) string {
	for slices.ContainsFunc(d.fields, func(f *field) bool { return f.name == name }) {
		name += "_"
	}
	return name
}

// read returns the source as a run of the file would have it.
func (d *draft) read() (*pipeline.Read, error) {
	specs, err := pipeline.Parse("starter.yaml", []byte(d.render()), func(string) (string, bool) { return "", false })
	if err != nil {
		return nil, fmt.Errorf("no pipeline file can describe it: %w", err)
	}
	return specs[0].Steps[0].Operation.(*pipeline.Read), nil
}

// chooseTime takes a time that no record lacks, and among those the first that is not named as an end or an update.
func (d *draft) chooseTime() {
	secondary := regexp.MustCompile(`(?i)end|updat|modif|edit|retriev|expir|birth|ingest`)
	for _, fallback := range []bool{false, true} {
		for _, f := range d.fields {
			if d.time == "" && f.guesses[0].Type == record.Time && !f.hasNulls && secondary.MatchString(f.name) == fallback {
				d.time = f.name
			}
		}
	}
}
