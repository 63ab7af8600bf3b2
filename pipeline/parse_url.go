package pipeline

import (
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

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

// sinkURL fills in where a write of records like input goes, and returns the keys that such a place adds to the step.
func (p *parser) sinkURL(body *node, input record.Schema, write *Write) (keys []string) {
	a := p.address(body.get("url"))
	write.URL = a.String()
	switch a.scheme {
	case "":
	case generatorScheme:
		p.fail(a.at, `a generator cannot be written to; write to a file, a directory that ends in "/", or "-"`)
	case tcpScheme:
		write.TCP = p.endpoint(a)
	case kafkaScheme:
		write.Kafka, keys = p.kafkaSink(a, body, input)
		return keys
	case mqttScheme, secureMQTTScheme:
		write.MQTT, keys = p.mqttSink(a, body, input)
		return keys
	case s3Scheme:
		write.S3, keys = p.s3(a, body), append(s3Keys(), p.storeWrite(a, body, write)...)
	case hdfsScheme:
		write.HDFS, keys = p.hdfs(a), p.storeWrite(a, body, write)
	case httpScheme, httpsScheme:
		write.Webhook = p.webhook(a, body, input)
		return webhookKeys()
	}
	if write.URL != StandardStream && write.URL != os.DevNull {
		if p.outputs[filepath.Clean(write.URL)] {
			p.fail(a.at, "the pipeline already writes to %q; give this output its own place, or write a union", write.URL)
		}
		p.outputs[filepath.Clean(write.URL)] = true
	}
	return keys
}

// sourceURL fills in where a read comes from, and returns the keys that such a place adds to the step.
func (p *parser) sourceURL(body *node, read *Read) (keys []string) {
	a := p.address(body.get("url"))
	read.URL, read.access = a.String(), a.access()
	switch a.scheme {
	case generatorScheme:
		p.generator(a, read)
	case tcpScheme:
		read.TCP = p.endpoint(a)
	case kafkaScheme:
		read.Kafka, keys = p.kafkaSource(a, body)
	case mqttScheme, secureMQTTScheme:
		read.MQTT, keys = p.mqttSource(a, body)
	case s3Scheme:
		read.S3, keys = p.s3(a, body), s3Keys()
	case hdfsScheme:
		read.HDFS = p.hdfs(a)
	case httpScheme, httpsScheme:
		p.fail(a.at, "%s:// is a webhook, which can only be written to; download the file, or pipe it to the url \"-\"", a.scheme)
	}
	if read.URL == StandardStream {
		if p.readsStdin {
			p.fail(a.at, `another step already reads standard input; read that step with "from"`)
		}
		p.readsStdin = true
	}
	return keys
}

func (p *parser) generator(a *address, read *Read) {
	p.refuseCredentials(a)
	n, query := a.at, a.query
	kind := p.word(n.part("generator", a.host+a.path), vocabulary{kind: "generator", known: []string{"reddit", "text"}})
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
		p.fail(n, "the parameters must look like ?count=1000&skew=1.2, with %%25 for a percent sign and %%3B for a semicolon")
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
