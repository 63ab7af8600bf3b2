// Package registry is a client of the schema registry that Confluent defined, and of the header that it gives each message.
package registry

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// HeaderBytes is the size of what comes before a message's datum: a zero, and the id of its schema.
const HeaderBytes = 5

const (
	mediaType      = "application/vnd.schemaregistry.v1+json"
	requestTimeout = 10 * time.Second
	maxAnswerBytes = 16 << 20
	maxReferences  = 256
	maxRedirects   = 10
	maxCached      = 4096
	// schemaNotFound is the registry's own code. A bare 404 more likely means a wrong URL, which is no message's fault.
	schemaNotFound = 40403
)

// AppendHeader appends the header of a message whose schema has this id.
func AppendHeader(dst []byte, id uint32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0), id)
}

// SchemaID returns the id in the header of a message's value, if it has a header.
func SchemaID(value []byte) (id uint32, ok bool) {
	if len(value) < HeaderBytes || value[0] != 0 {
		return 0, false
	}
	return binary.BigEndian.Uint32(value[1:]), true
}

// Schema is what the registry has under an id.
type Schema struct {
	// Text is its JSON, after that of the schemas that it refers to.
	Text string
	// Unusable, if set, is why messages with this id cannot be read.
	Unusable string
}

// Client asks one registry. Any goroutine may call its methods.
type Client struct {
	place *pipeline.Webhook
	http  http.Client

	lock    sync.Mutex
	schemas map[uint32]Schema
}

// New returns a client that has not connected yet.
func New(place *pipeline.Webhook) *Client {
	client := http.Client{Timeout: requestTimeout, CheckRedirect: checkRedirect}
	return &Client{place: place, http: client, schemas: map[uint32]Schema{}}
}

// checkRedirect does not leave TLS, since the password goes along to the same host.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https" || len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// entry is a schema as the registry gives it.
type entry struct {
	ID         uint32 `json:"id"`
	Schema     string `json:"schema"`
	Type       string `json:"schemaType"`
	References []struct {
		Subject string `json:"subject"`
		Version int    `json:"version"`
	} `json:"references"`
}

// refusal is an answer other than success.
type refusal struct {
	status  string
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return fmt.Sprintf("%s %.200q", r.status, r.Message) }

// Schema returns the schema of an id. An error is the registry's fault, and may pass.
func (c *Client) Schema(ctx context.Context, id uint32) (Schema, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if schema, ok := c.schemas[id]; ok {
		return schema, nil
	}
	found, err := c.ask(ctx, http.MethodGet, fmt.Sprintf("/schemas/ids/%d", id), nil)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Code == schemaNotFound {
		return Schema{Unusable: fmt.Sprintf("the schema registry has no schema %d; is it the one that the producer uses?", id)}, nil
	} else if err != nil {
		return Schema{}, err
	}
	var schema Schema
	if found.Type != "" && found.Type != "AVRO" {
		schema.Unusable = fmt.Sprintf("schema %d is of type %.20q, and not Avro", id, found.Type)
	} else if schema.Text, err = c.withReferences(ctx, found, map[string]bool{}); err != nil {
		return Schema{}, err
	}
	if len(c.schemas) >= maxCached {
		clear(c.schemas)
	}
	c.schemas[id] = schema
	return schema, nil
}

// withReferences returns the text of a schema after those that it needs and that have not been seen.
func (c *Client) withReferences(ctx context.Context, schema entry, seen map[string]bool) (string, error) {
	var texts []string
	for _, reference := range schema.References {
		path := fmt.Sprintf("/subjects/%s/versions/%d?deleted=true", url.PathEscape(reference.Subject), reference.Version)
		if seen[path] {
			continue
		}
		if seen[path] = true; len(seen) > maxReferences {
			return "", fmt.Errorf("a schema in the registry refers to more than %d others", maxReferences)
		}
		needed, err := c.ask(ctx, http.MethodGet, path, nil)
		if err != nil {
			return "", err
		}
		text, err := c.withReferences(ctx, needed, seen)
		if err != nil {
			return "", err
		}
		texts = append(texts, text)
	}
	return strings.Join(append(texts, schema.Schema), "\n"), nil
}

// Register returns the id of the schema of a topic's values. It looks first, so a registered schema needs no right to write.
func (c *Client) Register(ctx context.Context, topic, schema string) (uint32, error) {
	body, err := json.Marshal(map[string]string{"schema": schema})
	if err != nil {
		return 0, err
	}
	subject := "/subjects/" + url.PathEscape(topic+"-value")
	found, err := c.ask(ctx, http.MethodPost, subject, body)
	if _, refused := errors.AsType[*refusal](err); refused {
		found, err = c.ask(ctx, http.MethodPost, subject+"/versions", body)
	}
	return found.ID, err
}

func (c *Client) ask(ctx context.Context, method, path string, body []byte) (entry, error) {
	found, err := c.exchange(ctx, method, path, body)
	// Such an error quotes the whole URL, whose path may be a secret.
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if err != nil {
		return found, fmt.Errorf("the schema registry at %s, asked for %s: %w", c.place.Origin, path, err)
	}
	return found, nil
}

func (c *Client) exchange(ctx context.Context, method, path string, body []byte) (found entry, err error) {
	target, targetErr := c.place.Target()
	user, userErr := c.place.User.Reveal()
	password, passwordErr := c.place.Password.Reveal()
	if err := errors.Join(targetErr, userErr, passwordErr); err != nil {
		return found, err
	}
	address := c.place.Origin + strings.TrimSuffix(target[0], "/") + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return found, err
	}
	request.Header.Set("Content-Type", mediaType)
	if user != "" {
		request.SetBasicAuth(user, password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return found, err
	}
	defer response.Body.Close() //nolint:errcheck // It is only read.
	answer := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes))
	if response.StatusCode != http.StatusOK {
		refused := &refusal{status: response.Status}
		_ = answer.Decode(refused) // A proxy's page has only its status to tell.
		return found, refused
	}
	if err = answer.Decode(&found); err == nil && found.ID == 0 && found.Schema == "" {
		err = errors.New("its answer holds no schema")
	}
	return found, err
}
