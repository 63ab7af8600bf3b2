package pipeline

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/pipeline/regex"
	"github.com/tsalps/tsalps/pipeline/template"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// maxPipelines is the most that one file can have.
const maxPipelines = template.MaxRows

// MaxFields is the most that a record can have.
const MaxFields = 1000

// The limits of one pipeline.
const (
	maxSteps = 1000
	maxPaths = 100_000
)

const (
	defaultLatency  = time.Second
	defaultRecovery = 30 * time.Second
)

const holdsNoPipeline = `the file holds no pipeline; it needs "steps", with a read and a write`

// Error is a fault in a pipeline file.
type Error = yaml.Error

// Parse checks a pipeline file and returns its pipelines, at least one. It names the file in errors, and opens only
// the tables of templates. Its error is an *Error. For a file that may have many pipelines, Define is far cheaper.
func Parse(file string, data []byte, lookupEnv func(string) (string, bool), provided ...code.Provider) ([]*Spec, error) {
	return newParser(file, lookupEnv, provided).specs(data)
}

func (p *parser) specs(data []byte) ([]*Spec, error) {
	var specs []*Spec
	for m := range p.documents(bytes.NewReader(data), nil) {
		_, spec := p.parseInFull(m)
		specs = append(specs, spec)
	}
	if err := p.fileError(); err != nil {
		return nil, err
	}
	return specs, nil
}

// fileError returns what is wrong with a file that has been read to its end, or to its first error.
func (p *parser) fileError() error {
	if len(p.taken) == 0 {
		p.Fail(yaml.FileStart(), holdsNoPipeline)
	}
	switch {
	case p.Err == nil:
		return nil
	case slices.Contains([]string{".csv", ".tsv", ".jsonl", ".ndjson", ".avro", ".log"}, extensionOf(p.File)):
		return fmt.Errorf("%s holds records, and no pipeline: 'tsalps init FILE > pipeline.yaml' writes one that reads it", p.File)
	default:
		return p.Err
	}
}

// parser reads one file, and a copy of it checks each pipeline. Like the parser of YAML, it goes on harmlessly after an error.
type parser struct {
	yaml.Parser
	directory string
	userCode
	knownSchemes

	// taken holds the names of the file's pipelines so far, in lower case, as some file systems compare them.
	// names is the same, or nil where the present pipeline is checked by itself.
	taken, names map[string]bool
	readsStdin   bool

	repeats regex.Repeats

	// outputs holds the files and directories that the present pipeline writes.
	outputs map[string]bool

	// drafts are its steps so far, in the order of the Spec.
	drafts []*draft
	// shaping is nil unless it is parsed as a shape.
	shaping *shaping
	// skipsOptions spares writes that will never be compared their digests.
	skipsOptions bool
	// streaming is that of the Definition.
	streaming bool
	// stored is set for the text of a Definition, as against that of a file.
	stored bool
}

func newParser(file string, lookupEnv func(string) (string, bool), provided []code.Provider) *parser {
	return &parser{
		Parser: yaml.Parser{File: file, LookupEnv: lookupEnv}, userCode: userCodeOf(provided),
		knownSchemes: knowing(schemes()), taken: map[string]bool{},
	}
}

func (p *parser) pipeline(root *yaml.Node) *Spec {
	p.Keys(root, "key",
		"name", "labels", "parameters", "goals", "rejects", "steps", "advise", "placement", "share", "flink", "module",
		"settings", "tuning",
	)
	if table := root.Get("parameters"); table != nil {
		p.Fail(table, "a template has to be applied by the tsalps command, which makes a pipeline of each row")
	}
	spec := &Spec{
		Name:      p.pipelineName(root),
		Labels:    label.Read(&p.Parser, root.Get("labels")),
		Goals:     p.goals(root),
		Flink:     p.flink(root.Get("flink")),
		Advise:    p.Boolean(root.Get("advise")),
		Spread:    p.Word(root.Get("placement"), "placement", "save", "spread") == "spread",
		Rejection: p.rejection(root.Get("rejects")),
		Settings:  p.settings(root.Get("settings")),
		Tunes:     p.Word(root.Get("tuning"), "tuning", "auto", "off") == "auto",
	}
	p.checkOnFlink(root, spec)
	if p.openCode(root); !spec.Adopts() {
		spec.Steps, spec.Stages = p.graph(p.Require(root, "steps"))
	} else if own := cmp.Or(root.Get("steps"), root.Get("rejects")); own != nil {
		p.Fail(own, `a pipeline that manages a running "job" has no %q; remove that, or "job" to submit the steps`, own.Key)
	}
	spec.Code = p.closeCode(root)
	if place := spec.Rejection.Place; place != nil && p.Err == nil {
		p.checkAppendable(root.Get("rejects"), place, spec.Endless())
	}
	shares := root.Get("share") == nil || p.Boolean(root.Get("share"))
	if p.Settle(root); p.Err == nil {
		spec.Alone = spec.whyAlone(shares, p.drafts)
		spec.assignStateKeys()
	}
	return spec
}

func (p *parser) goals(root *yaml.Node) Goals {
	n, goals := root.Get("goals"), Goals{Latency: defaultLatency, Recovery: defaultRecovery}
	if root.Get("flink") != nil {
		goals = Goals{Latency: defaultFlinkLatency, Recovery: defaultFlinkRecovery}
	}
	p.Keys(n, "goal", "latency", "recovery")
	return Goals{Latency: p.Period(n.Get("latency"), goals.Latency), Recovery: p.Period(n.Get("recovery"), goals.Recovery)}
}

func (p *parser) pipelineName(root *yaml.Node) string {
	at := root.Get("name")
	name := p.Name(at)
	if at == nil {
		at, name = root, nameAfter(p.File)
	}
	switch {
	case p.names == nil:
	case p.names[strings.ToLower(name)]:
		p.Fail(at, `another pipeline in this file is named %q; give each its own "name"`, name)
	case len(p.names) == maxPipelines:
		p.Fail(at, "a file has at most %d pipelines; split it", maxPipelines)
	default:
		p.names[strings.ToLower(name)] = true
	}
	return name
}

func nameAfter(file string) string {
	const maxRunes = yaml.MaxNameBytes / 4
	base := filepath.Base(file)
	name := yaml.SafeName(strings.TrimSuffix(base, filepath.Ext(base)))
	switch {
	case name == "":
		return "pipeline"
	case len(name) > yaml.MaxNameBytes:
		return fmt.Sprintf("%.*s", maxRunes, name)
	default:
		return name
	}
}
