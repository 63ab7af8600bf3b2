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

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

const (
	httpScheme, httpsScheme = "http", "https"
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
	User, Password Secret
	Method         string
	// Headers has the names in their canonical form.
	Headers map[string]Secret
	// ID names the member of each JSON row that holds its id. If it is empty, the ids go in a header.
	ID string
	// Batch is the most records in a request, and Concurrency the most requests at a time.
	Batch, Concurrency int
	// Timeout is how long one request may take.
	Timeout time.Duration
	// LastResort is set for the rejects, which have no other place to go if the endpoint refuses one.
	LastResort bool

	// texts lie around the Fields' places in the path and the parameters, any of which may be a token.
	texts [][]piece
}

// Capabilities implements Connector.
func (*Webhook) Capabilities() Capabilities { return Capabilities{Messages: true, SharesWrites: true} }

// identity counts the Fields, since the rows that have not been delivered carry a value for each.
func (w *Webhook) identity() string { return fmt.Sprint(w.Origin, " ", len(w.Fields)) }

func (w *Webhook) encoding() string        { return fmt.Sprint("request ", w.Fields, w.ID) }
func (w *Webhook) disconnected() Connector { return &Webhook{Fields: w.Fields, ID: w.ID} }

// Target returns what lies around the places of the Fields after the host, with its secrets revealed.
func (w *Webhook) Target() (texts []string, err error) {
	inQuery := false
	for _, pieces := range w.texts {
		var text string
		for _, c := range pieces {
			value, err := c.reveal()
			switch {
			case err != nil:
				return nil, err
			case c.Variable == "" || c.part != whole:
			case !inQuery:
				value = (&url.URL{Path: value}).EscapedPath()
			case strings.HasSuffix(text, "="):
				value = url.QueryEscape(value)
			}
			text, inQuery = text+value, inQuery || strings.Contains(value, "?")
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func webhookSource(o *urlOptions, _ *Read) Connector {
	o.Fail(o.at, `%s:// is a webhook, which can only be written to; download the file, or pipe it to the url "-"`, o.scheme)
	return nil
}

func webhookSink(o *urlOptions, _ *Write) Connector {
	o.allow("method", "headers", "id", "batch", "concurrency", "timeout")
	return o.webhook()
}

func (o *urlOptions) webhook() *Webhook {
	hook := &Webhook{
		Origin: o.scheme + "://" + o.host, User: o.user, Password: o.password, Method: http.MethodPost,
		Headers:     o.headers(o.body.Get("headers")),
		ID:          o.Text(o.body.Get("id")),
		Concurrency: int(o.Integer(o.body.Get("concurrency"), defaultConcurrency, 1, maxConcurrency)),
		Timeout:     o.Period(o.body.Get("timeout"), defaultTimeout),
		texts:       [][]piece{nil},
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
	if origin, err := url.Parse(hook.Origin); err != nil || origin.Hostname() == "" || strings.ContainsAny(o.host, "{}#") {
		o.Fail(o.at, "a webhook is written https://host/path or https://host:port/path, with fields only after the host")
	}
	for _, c := range o.tail {
		if c.Variable == "" {
			places := o.fieldTemplate(o.at, c.Text, o.input)
			for i, field := range places.Fields {
				hook.extend(textPiece(places.Texts[i]))
				hook.Fields, hook.texts = append(hook.Fields, field), append(hook.texts, nil)
			}
			c.Text = places.Texts[len(places.Texts)-1]
		}
		hook.extend(c)
	}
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

func (w *Webhook) extend(c piece) { w.texts[len(w.texts)-1] = append(w.texts[len(w.texts)-1], c) }

func (p *parser) headers(n *yaml.Node) map[string]Secret {
	headers := map[string]Secret{}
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
	parts := []string{
		w.Origin, w.Method, w.ID, fmt.Sprint(w.texts, w.User.pieces, w.Password.pieces, w.Batch, w.Concurrency, w.Timeout),
	}
	for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
		parts = append(parts, name, fmt.Sprint(w.Headers[name].pieces))
	}
	return digest(parts...)
}

// MessageEnvelope implements Messenger. The address of a message is the escaped values of the Fields, with slashes between.
func (w *Webhook) MessageEnvelope(input record.Schema) *Envelope {
	places := FieldTemplate{Texts: slices.Repeat([]string{"/"}, len(w.Fields)+1), Fields: w.Fields}
	places.Texts[0], places.Texts[len(w.Fields)] = "", ""
	return &Envelope{
		Topic: places, Escape: EscapeURL, MaxTopic: maxURLBytes, MaxBytes: math.MaxInt,
		Value: allBut(input, -1), Key: -1, Timestamp: -1, Tombstone: -1,
	}
}
