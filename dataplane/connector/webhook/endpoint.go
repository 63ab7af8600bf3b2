package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

const mostRedirects = 5

// endpoint makes the request of a batch.
type endpoint struct {
	*pipeline.Webhook
	envelope    format.Envelope
	contentType string
	// lastResort says that the rows are rejects, which have no other place to go if one is refused.
	lastResort bool
	// idMember starts a row of JSON with its id. It is nil if the ids go in a header.
	idMember []byte
	client   *http.Client
	// access is nil after a failure, so that the secrets are read again.
	access atomic.Pointer[access]
}

func newEndpoint(write *pipeline.Write, envelope format.Envelope, connections http.RoundTripper) (*endpoint, error) {
	e := &endpoint{
		Webhook: hookOf(write), envelope: envelope, contentType: contentTypeOf(write), lastResort: write.LastResort,
		client: &http.Client{Transport: connections, Timeout: hookOf(write).Timeout, CheckRedirect: checkRedirect},
	}
	if e.ID != "" {
		name, _ := json.Marshal(e.ID) // A string always encodes.
		e.idMember = fmt.Appendf(nil, `{%s:"`, name)
	}
	_, err := e.reveal()
	return e, err
}

func contentTypeOf(write *pipeline.Write) string {
	switch {
	case write.Format == pipeline.JSON && hookOf(write).Batch == 1:
		return "application/json"
	case write.Format == pipeline.JSON:
		return "application/x-ndjson"
	case write.Format == pipeline.GeoJSON:
		return "application/geo+json"
	case write.Format == pipeline.CSV:
		return "text/csv; charset=utf-8"
	default:
		return "text/plain; charset=utf-8"
	}
}

// checkRedirect follows only what repeats the request, and only to the same server. Any
// other would get the secrets, and a GET in place of the request would lose the rows.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	from, to, status := earlier[len(earlier)-1].URL, next.URL, next.Response.StatusCode
	repeats := status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	if !repeats || to.Host != from.Host || to.Scheme != from.Scheme && to.Scheme != "https" || len(earlier) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (e *endpoint) reveal() (*access, error) {
	if known := e.access.Load(); known != nil {
		return known, nil
	}
	revealed, err := newAccess(e.Webhook)
	e.access.Store(revealed)
	return revealed, err
}

func (e *endpoint) send(ctx context.Context, b *batch) answer {
	secrets, err := e.reveal()
	if err != nil {
		return answer{verdict: unavailable, cause: err}
	}
	a := e.exchange(ctx, secrets, b)
	if a.verdict == unavailable || a.verdict == misdirected {
		e.access.Store(nil)
	}
	if a.cause != nil {
		a.cause = fmt.Errorf("%s %w", e.Origin, a.cause)
	}
	return a
}

func (e *endpoint) exchange(ctx context.Context, secrets *access, b *batch) answer {
	body, ids := e.encode(b)
	request, err := http.NewRequestWithContext(ctx, e.Method, e.Origin+secrets.target(b.address), bytes.NewReader(body))
	if err != nil {
		return answer{verdict: misdirected, cause: errors.New("cannot take this path; write a plain percent sign in a URL as %25")}
	}
	request.Header = http.Header{"Content-Type": {e.contentType}, "User-Agent": {"tsalps"}, "Idempotency-Key": {string(ids)}}
	if b.rows > 1 {
		request.Header.Set("Idempotency-Key", fmt.Sprintf("%x", xxh3.Hash128(ids).Bytes()))
	}
	if e.idMember == nil {
		request.Header.Set("Record-Ids", string(ids))
	}
	maps.Copy(request.Header, secrets.header)
	request.Host = cmp.Or(secrets.header.Get("Host"), request.Host)
	response, err := e.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok { // Its own text has the whole URL.
		return answer{verdict: unavailable, cause: fmt.Errorf("gave no answer: %s", secrets.hide(failure.Err.Error()))}
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	return judge(response, secrets, len(e.Fields) > 0)
}

// encode returns the body of a request, and the ids of its rows with commas between them.
func (e *endpoint) encode(b *batch) (body, ids []byte) {
	body = make([]byte, 0, len(b.run))
	for m := range connector.Messages(b.run) {
		row := bytes.TrimPrefix(m.Value, []byte(e.envelope.Separator))
		if body = append(body, e.envelope.Separator...); e.idMember != nil {
			body, row = append(append(append(body, e.idMember...), m.Key...), `",`...), row[len("{"):]
		}
		body, ids = append(append(body, row...), '\n'), append(append(ids, m.Key...), ',')
	}
	return append(e.envelope.Open(body), e.envelope.Tail...), ids[:len(ids)-1]
}

func hookOf(write *pipeline.Write) *pipeline.Webhook { return write.Connector.(*pipeline.Webhook) }
