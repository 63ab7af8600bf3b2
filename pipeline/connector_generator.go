package pipeline

import (
	"fmt"
	"math"

	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

const (
	defaultSubreddits = 1000
	defaultWords      = 50000
	maxGeneratorKeys  = 10_000_000
	defaultSkew       = 1
	maxSkew           = 10
)

// Generator makes up records whose keys follow a Zipf law.
type Generator struct {
	// Kind is "reddit" or "text".
	Kind string
	// Count is how many records to make; 0 means no end.
	Count int64
	// Keys is how many subreddits or words there are, and Skew their Zipf exponent; 0 is uniform.
	Keys int
	Skew float64
	// Shift is the number of records after which the heat moves to other keys; 0 means never.
	Shift int64
	Seed  uint64
}

// Capabilities implements Connector.
func (g *Generator) Capabilities() Capabilities {
	return Capabilities{Endless: g.Count == 0, Rewinds: true}
}

// identity leaves out what only sets the pace or the end.
func (g *Generator) identity() string {
	return fmt.Sprintf("generate://%s %d %g %d %d", g.Kind, g.Keys, g.Skew, g.Shift, g.Seed)
}

// Generator returns the connector if it is one, and else nil.
func (r *Read) Generator() *Generator {
	generator, _ := r.Connector.(*Generator)
	return generator
}

func generatorScheme() scheme {
	return scheme{access.Scheme{Name: "generate", ShowsParameters: true}, generatorSource, generatorSink}
}

func generatorSource(o *urlOptions, read *Read) Connector {
	o.refuseCredentials()
	n, query := o.At, o.Query
	kind := o.Word(n.Part("generator", o.Host+o.Path), "generator", "reddit", "text")
	o.only("count", "rate", "skew", "keys", "seed", "shift")
	keys := int64(defaultWords)
	if kind == "reddit" {
		keys = defaultSubreddits
	}
	generator := &Generator{
		Kind:  kind,
		Count: o.Integer(query.Get("count"), 0, 1, math.MaxInt64),
		Keys:  int(o.Integer(query.Get("keys"), keys, 1, maxGeneratorKeys)),
		Skew:  o.Number(query.Get("skew"), defaultSkew, 0, maxSkew),
		Shift: o.Integer(query.Get("shift"), 0, 0, math.MaxInt64),
		Seed:  uint64(o.Integer(query.Get("seed"), 0, 0, math.MaxInt64)),
	}
	if rate := query.Get("rate"); rate != nil {
		if read.Replay != nil {
			o.Fail(n, `the generator's "rate" and "replay" both set the pace; keep one of them`)
		}
		read.Replay = &Replay{Rate: o.rate(rate)}
	}
	return generator
}

func generatorSink(o *urlOptions, _ *Write) Connector {
	o.Fail(o.At, `a generator cannot be written to; write to a file, a directory that ends in "/", or "-"`)
	return nil
}

func (*Generator) checkRead(p *parser, body *yaml.Node, read *Read) {
	if read.Follow {
		p.Fail(body.Get("follow"), `a generator has no file to follow; leave out its "count" to make it endless`)
	}
}

func redditFields() []SourceField {
	return []SourceField{
		sourceField("id", record.String), sourceField("subreddit", record.String), sourceField("author", record.String),
		sourceField("link_id", record.String), sourceField("body", record.String),
		sourceField("score", record.Int), sourceField("created_utc", record.Time),
	}
}
