package pipeline

import (
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const generatorScheme = "generate"

const (
	defaultSubreddits = 1000
	defaultWords      = 50000
	maxGeneratorKeys  = 10_000_000
	defaultSkew       = 1
	maxSkew           = 10
)

// part returns a piece of a scalar as a value of its own, in the same place.
func (n *node) part(key, text string) *node {
	return &node{shape: scalar, line: n.line, column: n.column, written: n.written, style: n.style, key: key, text: text}
}

// generatorAddress returns what follows generate://, and refuses unknown schemes.
// It never quotes a whole URL, which may hold a password.
func (p *parser) generatorAddress(n *node) (address string, isGenerator bool) {
	scheme, address, found := strings.Cut(p.text(n), "://")
	if !found || strings.Contains(scheme, "/") {
		return "", false
	}
	if scheme == "file" {
		p.fail(n, `write a file as a plain path, without "file://"`)
	}
	p.word(n.part(n.key, scheme), vocabulary{
		kind: "URL scheme", known: []string{generatorScheme, tcpScheme},
		planned: []string{"kafka", "mqtt", "s3", "hdfs", "http", "https"},
	})
	if authority, _, _ := strings.Cut(address, "?"); strings.Contains(authority, "@") {
		p.fail(n, `a %s URL takes no user or password; remove all from "://" to "@"`, scheme)
	}
	return address, p.err == nil && scheme == generatorScheme
}

func (p *parser) sinkURL(n *node) string {
	if _, isGenerator := p.generatorAddress(n); isGenerator {
		p.fail(n, `a generator cannot be written to; write to a file, a directory that ends in "/", or "-"`)
	}
	location := p.text(n)
	if n != nil && location != StandardStream && location != os.DevNull {
		if p.outputs[filepath.Clean(location)] {
			p.fail(n, "the pipeline already writes to %q; give this output its own place, or write a union", location)
		}
		p.outputs[filepath.Clean(location)] = true
	}
	return location
}

func (p *parser) sourceURL(n *node, read *Read) {
	read.URL = p.text(n)
	if address, isGenerator := p.generatorAddress(n); isGenerator {
		p.generator(n, address, read)
	}
	read.TCP = p.endpoint(n)
	if read.URL == StandardStream {
		if p.readsStdin {
			p.fail(n, `another step already reads standard input; read that step with "from"`)
		}
		p.readsStdin = true
	}
}

func (p *parser) generator(n *node, address string, read *Read) {
	name, rawQuery, _ := strings.Cut(address, "?")
	kind := p.word(n.part("generator", name), vocabulary{kind: "generator", known: []string{"reddit", "text"}})
	query := p.query(n, rawQuery)
	p.keys(query, vocabulary{kind: "parameter", known: []string{"count", "rate", "skew", "keys", "seed", "shift"}})
	keys := int64(defaultWords)
	if kind == "reddit" {
		keys = defaultSubreddits
	}
	read.Generator = &Generator{
		Kind:  kind,
		Count: p.integer(query.get("count"), 0, 1, math.MaxInt64),
		Keys:  int(p.integer(query.get("keys"), keys, 1, maxGeneratorKeys)),
		Skew:  p.number(query.get("skew"), defaultSkew, 0, maxSkew),
		Shift: p.integer(query.get("shift"), 0, 0, math.MaxInt64),
		Seed:  uint64(p.integer(query.get("seed"), 0, 0, math.MaxInt64)),
	}
	if rate := query.get("rate"); rate != nil {
		if read.Replay != nil {
			p.fail(n, `the generator's "rate" and "replay" both set the pace; keep one of them`)
		}
		read.Replay = &Replay{Rate: p.rate(rate)}
	}
}

// query returns the parameters of a URL as a mapping.
func (p *parser) query(n *node, rawQuery string) *node {
	values, err := url.ParseQuery(rawQuery)
	if err != nil {
		p.fail(n, "the parameters must look like ?count=1000&skew=1.2: %v", err)
	}
	query := &node{shape: mapping}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if len(values[name]) > 1 {
			p.fail(n, "the parameter %q appears twice", name)
		}
		query.entries = append(query.entries, entry{n.part("", name), n.part(name, values[name][0])})
	}
	return query
}
