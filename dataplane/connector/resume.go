package connector

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

// Resume says how a source or sink of a checkpointed pipeline carries on.
// The zero Resume is for a run that takes no checkpoints.
type Resume struct {
	// Pipeline identifies the pipeline for its whole life, and is safe in a file's name.
	Pipeline string
	// Attempt rises with every start. An earlier attempt may be frozen, not dead,
	// and wake at any time: it must neither block this one nor spoil its output.
	Attempt uint64
	// State is the Position or the sealed state of the last checkpoint, or nil if there is none.
	State []byte
}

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
