package pipeline

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/digest"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

const (
	// maxURLBytes is about what web servers take.
	maxURLBytes = 8000

	defaultBatch = 100
	// maxListedBatch keeps the header with a batch's ids under the 8 KiB that most servers allow.
	maxListedBatch     = 200
	maxBatch           = 100_000
	defaultConcurrency = 64
	maxConcurrency     = 1024
	defaultTimeout     = 30 * time.Second
)

// Webhook is an HTTP endpoint that takes records.
type Webhook struct {
	// Origin is the scheme, the host and the port.
	Origin string
	// Fields are the positions in the step's input of the fields that have a place in the URL.
	Fields []int
	// User and Password are for basic authentication.
	User, Password access.Secret
	Method         string
	// Headers has the names in their canonical form.
	Headers map[string]access.Secret
	// ID names the member of each JSON row that holds its id. If it is empty, the ids go in a header.
	ID string
	// Batch is the most records in a request, and Concurrency the most requests at a time.
	Batch, Concurrency int
	// Timeout is how long one request may take.
	Timeout time.Duration

	// tail is cut at the places of the Fields.
	tail access.Tail
}

// Capabilities implements Connector.
func (*Webhook) Capabilities() Capabilities { return Capabilities{Messages: true, SharesWrites: true} }

// identity counts the Fields, since the rows that have not been delivered carry a value for each.
func (w *Webhook) identity() string { return fmt.Sprint(w.Origin, " ", len(w.Fields)) }

func (w *Webhook) encoding() string        { return fmt.Sprint("request ", w.Fields, w.ID) }
func (w *Webhook) disconnected() Connector { return &Webhook{Fields: w.Fields, ID: w.ID} }

// Target returns what lies around the places of the Fields after the host, with its secrets revealed.
func (w *Webhook) Target() ([]string, error) { return w.tail.Reveal() }

func webhookScheme() scheme {
	return scheme{access.Scheme{Name: access.HTTP, Secure: access.HTTPS}, webhookSource, webhookSink}
}

func webhookSource(o *urlOptions, _ *Read) Connector {
	o.Fail(o.At, `%s:// is a webhook, which can only be written to; download the file, or pipe it to the url "-"`, o.Scheme)
	return nil
}

func webhookSink(o *urlOptions, _ *Write) Connector {
	o.allow("method", "headers", "id", "batch", "concurrency", "timeout")
	return o.webhook()
}

func (o *urlOptions) webhook() *Webhook {
	hook := &Webhook{
		Origin: o.Scheme + "://" + o.Host, User: o.User, Password: o.Password, Method: http.MethodPost,
		Headers:     o.headers(o.body.Get("headers")),
		ID:          o.Text(o.body.Get("id")),
		Concurrency: int(o.Integer(o.body.Get("concurrency"), defaultConcurrency, 1, maxConcurrency)),
		Timeout:     o.Period(o.body.Get("timeout"), defaultTimeout),
	}
	if method := o.body.Get("method"); method != nil {
		known := []string{http.MethodPost, http.MethodPut, http.MethodPatch}
		hook.Method = o.Word(method.Part(method.Key, strings.ToUpper(o.Text(method))), "method", known...)
	}
	batch := int64(defaultBatch)
	if hook.Method != http.MethodPost { // These send one thing to its own URL.
		batch = 1
	}
	hook.Batch = int(o.Integer(o.body.Get("batch"), batch, 1, maxBatch))
	if origin, err := url.Parse(hook.Origin); err != nil || origin.Hostname() == "" || strings.ContainsAny(o.Host, "{}#") {
		o.Fail(o.At, "a webhook is written https://host/path or https://host:port/path, with fields only after the host")
	}
	hook.tail = o.Tail(func(text string) []string {
		places := o.fieldTemplate(o.At, text, o.input)
		hook.Fields = append(hook.Fields, places.Fields...)
		return places.Texts
	})
	return hook
}

func (w *Webhook) checkWrite(p *parser, body *yaml.Node, input record.Schema, write *Write) {
	switch {
	case write.Format == Avro:
		p.Fail(body, "a webhook takes json, lines, csv or geojson, and not avro")
	case w.ID != "" && (write.Format != JSON || len(input) == 0 || input.Index(w.ID) >= 0):
		p.Fail(body.Get("id"), `"id" adds each row's id to json, under a name that no field has`)
	case w.ID == "" && w.Batch > maxListedBatch:
		p.Fail(body.Get("batch"), `a header holds the ids of at most %d rows; lower "batch", or put them in the rows with id: NAME`,
			maxListedBatch)
	}
}

func (p *parser) headers(n *yaml.Node) map[string]access.Secret {
	headers := map[string]access.Secret{}
	for _, e := range p.Pairs(n) {
		name := http.CanonicalHeaderKey(e.Key.Text)
		if _, given := headers[name]; given || !httpguts.ValidHeaderFieldName(name) {
			p.Fail(e.Key, `a header is written "Name: value", with a space after the colon, and only once`)
		}
		headers[name] = p.secret(e.Value)
	}
	return headers
}

func (w *Webhook) connection() string {
	if w == nil {
		return ""
	}
	rest := fmt.Sprintf("%s %s %s %d %d %s",
		w.tail.Spelling(), w.User.Spelling(), w.Password.Spelling(), w.Batch, w.Concurrency, w.Timeout)
	parts := []string{w.Origin, w.Method, w.ID, rest}
	for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
		parts = append(parts, name, w.Headers[name].Spelling())
	}
	return digest.Of(parts...)
}

// MessageEnvelope implements Messenger. The address of a message is the escaped values of the Fields, with slashes between.
func (w *Webhook) MessageEnvelope(input record.Schema) *Envelope {
	places := FieldTemplate{Texts: slices.Repeat([]string{"/"}, len(w.Fields)+1), Fields: w.Fields}
	places.Texts[0], places.Texts[len(w.Fields)] = "", ""
	return &Envelope{
		Topic: places, Escape: access.EscapeURL, MaxTopic: maxURLBytes, MaxBytes: math.MaxInt,
		Value: allBut(input, -1), Key: -1, Timestamp: -1, Tombstone: -1,
	}
}
