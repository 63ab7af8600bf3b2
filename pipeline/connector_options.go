package pipeline

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// urlOptions is what a connector reads its options from: a URL, and the keys beside it.
type urlOptions struct {
	*parser
	*address
	body *yaml.Node
	// input is the fields of the rows that are written. It is nil for a source, and for the rejects.
	input record.Schema
	// allowed are the keys that the connector adds to its step.
	allowed []string
}

// get returns an option that may be given as a parameter of the URL, or as a key beside it.
func (o *urlOptions) get(name string) *yaml.Node {
	o.allow(name)
	parameter, key := o.query.Get(name), o.body.Get(name)
	if parameter != nil && key != nil {
		o.Fail(key, "the URL gives %q too; keep one of them", name)
	}
	return cmp.Or(parameter, key)
}

// allow lets the step have these keys.
func (o *urlOptions) allow(keys ...string) { o.allowed = append(o.allowed, keys...) }

// only refuses all parameters but these.
func (o *urlOptions) only(parameters ...string) {
	o.Keys(o.query, "parameter", parameters...)
}

// done refuses the parameters that get has not been asked for, and allows some more keys.
func (o *urlOptions) done(otherKeys ...string) {
	o.only(o.allowed...)
	o.allow(otherKeys...)
}

func (o *urlOptions) refuseCredentials() {
	if o.user.IsSet() || o.password.IsSet() {
		o.Fail(o.at, `a %s URL takes no user or password; remove all from "://" to "@"`, o.scheme)
	}
}

// schemeNamed returns nil for a local path.
func (p *parser) schemeNamed(name string) *scheme {
	if at := slices.IndexFunc(p.schemes, func(s scheme) bool { return s.name == name }); at >= 0 {
		return &p.schemes[at]
	}
	return nil
}

func (p *parser) schemeNames() []string {
	names := make([]string, len(p.schemes))
	for i, s := range p.schemes {
		names[i] = s.name
	}
	return names
}

// sourceURL fills in where a read comes from, and returns the keys that its connector adds to the step.
func (p *parser) sourceURL(body *yaml.Node, read *Read) (keys []string) {
	o := &urlOptions{parser: p, address: p.address(body.Get("url")), body: body}
	read.URL, read.access = o.String(), o.access()
	if scheme := p.schemeNamed(o.scheme); scheme != nil {
		read.Connector = scheme.source(o, read)
	}
	if read.URL == StandardStream {
		if p.readsStdin {
			p.Fail(o.at, `another step already reads standard input; read that step with "from"`)
		}
		p.readsStdin = true
	}
	return o.allowed
}

// sinkURL is sourceURL for a write of records like input.
func (p *parser) sinkURL(body *yaml.Node, input record.Schema, write *Write) (keys []string) {
	o := &urlOptions{parser: p, address: p.address(body.Get("url")), body: body, input: input}
	write.URL = o.String()
	if scheme := p.schemeNamed(o.scheme); scheme != nil {
		write.Connector = scheme.sink(o, write)
	}
	if write.URL != StandardStream && write.URL != os.DevNull && !write.Capabilities().Messages {
		if p.outputs[filepath.Clean(write.URL)] {
			p.Fail(o.at, "the pipeline already writes to %q; give this output its own place, or write a union", write.URL)
		}
		p.outputs[filepath.Clean(write.URL)] = true
	}
	return o.allowed
}

func (p *parser) checkWrite(body *yaml.Node, input record.Schema, write *Write) {
	if connector, is := write.Connector.(writeChecker); is {
		connector.checkWrite(p, body, input, write)
	}
}

// optionsOf digests a step's keys but for those that are compared by their meaning, as a path is.
func optionsOf(body *yaml.Node, withURL bool, compared []string) string {
	var options []string
	for _, e := range body.Entries {
		if key := e.Key.Text; !slices.Contains(compared, key) && (withURL || key != "url") {
			options = append(options, digest(key, spellingOf(e.Value)))
		}
	}
	slices.Sort(options)
	return strings.Join(options, " ")
}

// spellingOf digests a value as it is written and as it is expanded.
func spellingOf(n *yaml.Node) string {
	parts := []string{n.Written, n.Text}
	for _, item := range n.Items {
		parts = append(parts, spellingOf(item))
	}
	for _, e := range n.Entries {
		parts = append(parts, e.Key.Text, spellingOf(e.Value))
	}
	return digest(parts...)
}
