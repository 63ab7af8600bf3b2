package pipeline

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/digest"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// urlOptions is what a connector reads its options from: a URL, and the keys beside it.
type urlOptions struct {
	*parser
	*access.URL
	body *yaml.Node
	// input is the fields of the rows that are written. It is nil for a source, and for the rejects.
	input record.Schema
	// allowed are the keys that the connector adds to its step.
	allowed []string
}

// get returns an option that may be given as a parameter of the URL, or as a key beside it.
func (o *urlOptions) get(name string) *yaml.Node {
	o.allow(name)
	parameter, key := o.Query.Get(name), o.body.Get(name)
	if parameter != nil && key != nil {
		o.Fail(key, "the URL gives %q too; keep one of them", name)
	}
	return cmp.Or(parameter, key)
}

// allow lets the step have these keys.
func (o *urlOptions) allow(keys ...string) { o.allowed = append(o.allowed, keys...) }

// only refuses all parameters but these.
func (o *urlOptions) only(parameters ...string) {
	o.Keys(o.Query, "parameter", parameters...)
}

// done refuses the parameters that get has not been asked for, and allows some more keys.
func (o *urlOptions) done(otherKeys ...string) {
	o.only(o.allowed...)
	o.allow(otherKeys...)
}

func (o *urlOptions) refuseCredentials() {
	if o.User.IsSet() || o.Password.IsSet() {
		o.Fail(o.At, `a %s URL takes no user or password; remove all from "://" to "@"`, o.Scheme)
	}
}

// secret reads a password, a key or a token, which may be left out.
func (p *parser) secret(n *yaml.Node) access.Secret { return access.ReadSecret(&p.Parser, n) }

// knownSchemes is the part of a parser that knows the connectors.
type knownSchemes struct {
	schemes []scheme
	// syntax has the Scheme of each, in the same order.
	syntax access.Schemes
}

func knowing(schemes []scheme) knownSchemes {
	known := knownSchemes{schemes, make(access.Schemes, len(schemes))}
	for i, s := range schemes {
		known.syntax[i] = s.Scheme
	}
	return known
}

// url reads one, and returns nil as the scheme of a local path.
func (p *parser) url(n *yaml.Node) (*access.URL, *scheme) {
	url := access.ReadURL(&p.Parser, n, p.syntax)
	if at := p.syntax.Index(url.Scheme); at >= 0 {
		return url, &p.schemes[at]
	}
	return url, nil
}

// sourceURL fills in where a read comes from, and returns the keys that its connector adds to the step.
func (p *parser) sourceURL(body *yaml.Node, read *Read) (keys []string) {
	url, scheme := p.url(body.Get("url"))
	o := &urlOptions{parser: p, URL: url, body: body}
	if read.URL, read.access = url.String(), url.Access(); scheme != nil {
		read.Connector = scheme.source(o, read)
	}
	if read.URL == StandardStream {
		if p.readsStdin {
			p.Fail(o.At, `another step already reads standard input; read that step with "from"`)
		}
		p.readsStdin = true
	}
	return o.allowed
}

// sinkURL is sourceURL for a write of records like input.
func (p *parser) sinkURL(body *yaml.Node, input record.Schema, write *Write) (keys []string) {
	url, scheme := p.url(body.Get("url"))
	o := &urlOptions{parser: p, URL: url, body: body, input: input}
	if write.URL = url.String(); scheme != nil {
		write.Connector = scheme.sink(o, write)
	}
	if write.URL != StandardStream && write.URL != os.DevNull && !write.Capabilities().Messages {
		if p.outputs[filepath.Clean(write.URL)] {
			p.Fail(o.At, "the pipeline already writes to %q; give this output its own place, or write a union", write.URL)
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
			options = append(options, digest.Of(key, spellingOf(e.Value)))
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
	return digest.Of(parts...)
}
