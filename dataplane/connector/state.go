package connector

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

// EncodeState spells a position or a sealed state. format names its kind and version, such as "files 1".
func EncodeState(format string, state any) ([]byte, error) {
	encoded := bytes.NewBufferString(format + "\n")
	err := gob.NewEncoder(encoded).Encode(state)
	return encoded.Bytes(), err
}

// Has reports whether the state has this format.
func (r Resume) Has(format string) bool { return bytes.HasPrefix(r.State, []byte(format+"\n")) }

// Decode reads what EncodeState wrote into state, which it leaves alone if there is no checkpoint.
func (r Resume) Decode(format string, state any) error {
	if len(r.State) == 0 {
		return nil
	}
	found, encoded, _ := bytes.Cut(r.State, []byte{'\n'})
	if string(found) != format {
		return fmt.Errorf("its checkpoint has the format %.40q and not %q; resume with the version that wrote it", found, format)
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(state); err != nil {
		return fmt.Errorf("its checkpoint is damaged: %w", err)
	}
	return nil
}

// Unpositioned is the part of a Source that cannot go back. Under checkpoints such a source needs a spool.
type Unpositioned struct{}

// Position implements Source.
func (Unpositioned) Position() ([]byte, error) { return nil, nil }

// Release implements Source.
func (Unpositioned) Release([]byte) {}

// Immediate is the part of a Sink that writes at once, and so has nothing to publish.
type Immediate struct{}

// Seal implements Sink.
func (Immediate) Seal() ([]byte, error) { return nil, nil }

// Sync implements Sink.
func (Immediate) Sync() error { return nil }

// Commit implements Sink.
func (Immediate) Commit() error { return nil }
