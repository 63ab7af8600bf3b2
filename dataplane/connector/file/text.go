package file

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const utf8Mark = "\ufeff"

// textReader drops a byte-order mark and converts UTF-16. Unlike a
// transform.Reader it copies nothing of UTF-8, and it outlives errNothingYet.
type textReader struct {
	source io.Reader
	// converts stays set after the converter has ended.
	started, converts bool
	// converter, if any is needed, writes to converted.
	converter *transform.Writer
	converted bytes.Buffer
}

func (t *textReader) Read(p []byte) (int, error) {
	for t.converted.Len() == 0 {
		n, err := t.source.Read(p)
		if n > 0 && !t.started {
			t.started = true
			if rest, marked := bytes.CutPrefix(p[:n], []byte(utf8Mark)); marked {
				return copy(p, rest), nil
			}
			if p[0] >= utf8Mark[0] { // No mark starts with a lower byte.
				t.converts = true
				t.converter = transform.NewWriter(&t.converted, unicode.BOMOverride(transform.Nop))
			}
		}
		switch {
		case t.converter == nil:
			return n, err
		case err == nil:
			_, err = t.converter.Write(p[:n])
		case errors.Is(err, io.EOF):
			err, t.converter = t.converter.Close(), nil
		}
		if err != nil {
			return 0, err
		}
	}
	return t.converted.Read(p)
}
