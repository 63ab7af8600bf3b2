package rest

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// Order is a constant of a Java enum that implements CoordinationRequest.
type Order struct{ Class, Constant string }

// serialized spells it as Java's ObjectOutputStream does.
func (o Order) serialized() []byte {
	const (
		start       = "\xac\xed\x00\x05\x7e" // The stream's mark and version, and that an enum follows.
		class, text = "\x72", "\x74"
		// An enum's class has no serial version and no fields.
		plainClass, noParent = "\x00\x00\x00\x00\x00\x00\x00\x00\x12\x00\x00\x78", "\x70"
	)
	counted := func(tag, name string) []byte {
		return append(binary.BigEndian.AppendUint16([]byte(tag), uint16(len(name))), name...)
	}
	return slices.Concat([]byte(start), counted(class, o.Class), []byte(plainClass),
		counted(class, "java.lang.Enum"), []byte(plainClass+noParent), counted(text, o.Constant))
}

// Coordinate gives an order to the coordinator of the operator with this uid. Its response must end in an array of bytes
// that hold JSON, which is read into answer. Flink's own client uses this call, which is not in its manual, for results.
func (c *Client) Coordinate(ctx context.Context, job, uid string, order Order, answer any) error {
	// The class of an array of bytes, which is followed by their count.
	const byteArray, countBytes = "[B\xac\xf3\x17\xf8\x06\x08\x54\xe0\x02\x00\x00\x78\x70", 4
	var response struct {
		Serialized []byte `json:"serializedCoordinationResult"`
	}
	request := map[string][]byte{"serializedCoordinationRequest": order.serialized()}
	if err := c.call(ctx, http.MethodPost, jobPath(job)+"/coordinators/"+url.PathEscape(uid), request, &response); err != nil {
		return err
	}
	_, array, _ := bytes.Cut(response.Serialized, []byte(byteArray))
	if len(array) < countBytes || json.Unmarshal(array[countBytes:], answer) != nil {
		return fmt.Errorf("job %s gave an answer that cannot be read; check that %s runs Flink 2.2", job, c.URL())
	}
	return nil
}
