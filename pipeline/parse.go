package pipeline

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/regex"
)

// maxPipelines is the most that one file can have.
const maxPipelines = 2_000_000

// The limits of one pipeline.
const (
	maxSteps     = 1000
	maxPaths     = 100_000
	maxFields    = 1000
	maxNameBytes = 128
)

const (
	defaultLatency  = time.Second
	defaultRecovery = 30 * time.Second
)

const holdsNoPipeline = `the file holds no pipeline; it needs "steps", with a read and a write`

// Parse checks a pipeline file and returns its pipelines, at least one. It names the file in errors, and opens only
// the tables of templates. Its error is an *Error. For a file that may have many pipelines, Define is far cheaper.
func Parse(file string, data []byte, lookupEnv func(string) (string, bool), provided ...code.Provider) ([]*Spec, error) {
	return newParser(file, lookupEnv, provided).specs(data)
}

func (p *parser) specs(data []byte) ([]*Spec, error) {
	var specs []*Spec
	for m := range p.manuscripts(bytes.NewReader(data), nil) {
		_, spec := p.parseInFull(m)
		specs = append(specs, spec)
	}
	if err := p.verdict(); err != nil {
		return nil, err
	}
	return specs, nil
}

// verdict returns what is wrong with a file that has been read to its end, or to its first error.
func (p *parser) verdict() error {
	if len(p.taken) == 0 {
		p.fail(fileStart(), holdsNoPipeline)
	}
	switch {
	case p.err == nil:
		return nil
	case slices.Contains([]string{".csv", ".tsv", ".jsonl", ".ndjson", ".avro", ".log"}, extensionOf(p.file)):
		return fmt.Errorf("%s holds records, and no pipeline: 'tsalps init FILE > pipeline.yaml' writes one that reads it", p.file)
	default:
		return p.err
	}
}

// parser reads one file, and a copy of it checks each pipeline. It keeps the first error, and its methods
// return harmless values after it, so callers check only before they rely on a result.
type parser struct {
	file, directory string
	lookupEnv       func(string) (string, bool)
	calling
	schemes []scheme
	// lines are the present document's, for placing errors, and linesBefore counts those of the file before it.
	lines       []string
	linesBefore int
	err         *Error

	// taken holds the names of the file's pipelines so far, in lower case, as some file systems compare them.
	// names is the same, or nil where the present pipeline is checked by itself.
	taken, names map[string]bool
	readsStdin   bool

	// weight is the size of the present pipeline's values so far, with aliases and variables expanded.
	weight  int
	anchors map[string]*node
	repeats regex.Repeats
	// row is nil unless it comes from a template.
	row *row
	// outputs holds the files and directories that it writes.
	outputs map[string]bool
	// variables holds the environment variables that it uses, but for its secrets.
	variables map[string]string
	// drafts are its steps so far, in the order of the Spec.
	drafts []*draft
	// shaping is nil unless it is parsed as a shape.
	shaping *shaping
	// skipsOptions spares writes that will never be compared their digests.
	skipsOptions bool
	// streaming is that of the Definition.
	streaming bool
}

func newParser(file string, lookupEnv func(string) (string, bool), provided []code.Provider) *parser {
	return &parser{file: file, lookupEnv: lookupEnv, calling: callingOf(provided), schemes: schemes(), taken: map[string]bool{}}
}

func (p *parser) pipeline(document *node) *Spec {
	p.keys(document, vocabulary{
		kind: "key",
		known: []string{
			"name", "labels", "parameters", "goals", "rejects", "steps", "advise", "placement", "share", "flink", "module",
			"settings", "tuning",
		},
	})
	if table := document.get("parameters"); table != nil {
		p.fail(table, "a template has to be applied by the tsalps command, which makes a pipeline of each row")
	}
	spec := &Spec{
		Name:      p.pipelineName(document),
		Labels:    p.labels(document.get("labels")),
		Goals:     p.goals(document),
		Flink:     p.flink(document.get("flink")),
		Advise:    p.boolean(document.get("advise")),
		Spread:    p.word(document.get("placement"), vocabulary{kind: "placement", known: []string{"save", "spread"}}) == "spread",
		Rejection: p.rejection(document.get("rejects")),
		Settings:  p.settings(document.get("settings")),
		Tunes:     p.word(document.get("tuning"), vocabulary{kind: "tuning", known: []string{"auto", "off"}}) == "auto",
	}
	p.checkOnFlink(document, spec)
	if p.openCode(document); !spec.Adopts() {
		spec.Steps, spec.Stages = p.graph(p.require(document, "steps"))
	} else if own := cmp.Or(document.get("steps"), document.get("rejects")); own != nil {
		p.fail(own, `a pipeline that manages a running "job" has no %q; remove that, or "job" to submit the steps`, own.key)
	}
	spec.Code = p.closeCode(document)
	if place := spec.Rejection.Place; place != nil && p.err == nil {
		p.checkAppendable(document.get("rejects"), place, spec.Endless())
	}
	shares := document.get("share") == nil || p.boolean(document.get("share"))
	if p.settle(document); p.err == nil {
		spec.Alone = spec.whyAlone(shares, p.drafts)
		spec.assignStateKeys()
	}
	return spec
}

func (p *parser) goals(document *node) Goals {
	n, goals := document.get("goals"), Goals{Latency: defaultLatency, Recovery: defaultRecovery}
	if document.get("flink") != nil {
		goals = Goals{Latency: defaultFlinkLatency, Recovery: defaultFlinkRecovery}
	}
	p.keys(n, vocabulary{kind: "goal", known: []string{"latency", "recovery"}})
	return Goals{Latency: p.period(n.get("latency"), goals.Latency), Recovery: p.period(n.get("recovery"), goals.Recovery)}
}

func (p *parser) pipelineName(document *node) string {
	at := document.get("name")
	name := p.name(at)
	if at == nil {
		at, name = document, nameAfter(p.file)
	}
	switch {
	case p.names == nil:
	case p.names[strings.ToLower(name)]:
		p.fail(at, `another pipeline in this file is named %q; give each its own "name"`, name)
	case len(p.names) == maxPipelines:
		p.fail(at, "a file has at most %d pipelines; split it", maxPipelines)
	default:
		p.names[strings.ToLower(name)] = true
	}
	return name
}

// name reads the name of a pipeline or a step, which ends up in file names, task ids and command lines.
func (p *parser) name(n *node) string {
	name := p.text(n)
	if name != safeName(name) || len(name) > maxNameBytes {
		p.fail(n, `the name %q must be up to %d bytes of letters, digits, "_", "-" and ".", and not start with "-" or "."`,
			name, maxNameBytes)
	}
	return name
}

func nameAfter(file string) string {
	const maxRunes = maxNameBytes / 4
	base := filepath.Base(file)
	name := safeName(strings.TrimSuffix(base, filepath.Ext(base)))
	switch {
	case name == "":
		return "pipeline"
	case len(name) > maxNameBytes:
		return fmt.Sprintf("%.*s", maxRunes, name)
	default:
		return name
	}
}

func safeName(name string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if isInName(r) {
			return r
		}
		return '-'
	}, name), "-.")
}

func isInName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.' || unicode.IsMark(r)
}
