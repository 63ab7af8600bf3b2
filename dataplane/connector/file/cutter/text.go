package cutter

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const utf8Mark = "\ufeff"

// textReader drops a byte-order mark and converts other encodings to UTF-8. Unlike
// a transform.Reader it copies nothing of UTF-8, and it outlives ErrNothingYet.
type textReader struct {
	source io.Reader
	// encoding holds unless there is a mark. It is nil for UTF-8.
	encoding encoding.Encoding
	// loneCR has each CR read as LF.
	loneCR bool
	// converts stays set after the converter has ended.
	started, converts bool
	// converter, if any is needed, writes to converted.
	converter *transform.Writer
	converted bytes.Buffer
}

func (t *textReader) Read(p []byte) (int, error) {
	n, err := t.decode(p)
	if t.loneCR {
		replaceCR(p[:n])
	}
	return n, err
}

func (t *textReader) decode(p []byte) (int, error) {
	for t.converted.Len() == 0 {
		n, err := t.source.Read(p)
		if n > 0 && !t.started {
			t.started = true
			if rest, marked := bytes.CutPrefix(p[:n], []byte(utf8Mark)); marked {
				return copy(p, rest), nil
			}
			if t.encoding != nil || p[0] >= utf8Mark[0] { // No mark starts with a lower byte.
				t.converts = true
				t.converter = transform.NewWriter(&t.converted, unicode.BOMOverride(cmp.Or(t.encoding, encoding.Nop).NewDecoder()))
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

func replaceCR(text []byte) {
	for at := bytes.IndexByte(text, '\r'); at >= 0; at = bytes.IndexByte(text, '\r') {
		text[at], text = '\n', text[at+1:]
	}
}
