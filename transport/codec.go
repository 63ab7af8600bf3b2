package transport

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// codecs keeps gob's encoders and decoders, since making one costs far more than a small message does.
//
// A message is the length of a preamble in four bytes, the preamble, and a value. The preamble
// describes the type, so any decoder can read the message, and one that has seen it before skips it.
type codecs struct {
	// encoders has a *sync.Pool for each type, and decoders for each type and preamble.
	encoders, decoders sync.Map
}

// boxed has a zero value that gob can encode, whatever the message is, to make the preamble from.
type boxed[Message any] struct{ Message *Message }

type encoder struct {
	gob      *gob.Encoder
	out      bytes.Buffer
	preamble []byte
}

type decoder struct {
	gob *gob.Decoder
	in  bytes.Reader
}

type decoderKey struct {
	message  reflect.Type
	preamble string
}

func poolOf(pools *sync.Map, key any) *sync.Pool {
	pool, ok := pools.Load(key)
	if !ok {
		pool, _ = pools.LoadOrStore(key, new(sync.Pool))
	}
	return pool.(*sync.Pool)
}

func encode[Message any](c *codecs, message Message) ([]byte, error) {
	if _, empty := any(message).(Empty); empty {
		return nil, nil
	}
	pool := poolOf(&c.encoders, reflect.TypeFor[Message]())
	e, ok := pool.Get().(*encoder)
	if !ok {
		e = new(encoder)
		if e.gob = gob.NewEncoder(&e.out); e.gob.Encode(boxed[Message]{}) != nil {
			return nil, fmt.Errorf("gob cannot encode %T", message)
		}
		e.preamble = append(binary.LittleEndian.AppendUint32(nil, uint32(e.out.Len())), e.out.Bytes()...)
	}
	e.out.Reset()
	if err := e.gob.Encode(boxed[Message]{&message}); err != nil {
		return nil, err
	}
	if e.out.Len() > maxMessageBytes-len(e.preamble) {
		return nil, fmt.Errorf("a message of %d bytes is over the limit of %d", e.out.Len(), maxMessageBytes)
	}
	defer pool.Put(e)
	return slices.Concat(e.preamble, e.out.Bytes()), nil
}

func decode[Message any](c *codecs, body []byte) (message Message, err error) {
	if len(body) == 0 {
		return message, nil
	}
	if len(body) < 4 || int(binary.LittleEndian.Uint32(body)) > len(body)-4 {
		return message, errors.New("it is cut short")
	}
	preamble := body[4:][:binary.LittleEndian.Uint32(body)]
	key := decoderKey{reflect.TypeFor[Message](), string(preamble)}
	pool := poolOf(&c.decoders, key)
	d, ok := pool.Get().(*decoder)
	if !ok {
		d = new(decoder)
		d.in.Reset(preamble)
		d.gob = gob.NewDecoder(&d.in)
		if err := d.gob.Decode(new(boxed[Message])); err != nil {
			c.decoders.Delete(key)
			return message, err
		}
	}
	d.in.Reset(body[4+len(preamble):])
	if err = d.gob.Decode(&boxed[Message]{&message}); err == nil {
		pool.Put(d)
	}
	return message, err
}
