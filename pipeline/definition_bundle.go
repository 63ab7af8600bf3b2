package pipeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

const definitionsVersion = 1

// Definitions are many, which JSON and gob carry with each part that they share written once.
type Definitions []Definition

// bundle is how Definitions are sent and stored.
type bundle struct {
	Version int `json:"version"`
	// Shared holds definitions with no Name and no Values. The other three have an item for each pipeline.
	Shared []Definition `json:"shared"`
	Uses   []int        `json:"uses"`
	Names  []string     `json:"names"`
	Values []string     `json:"values"`
}

// MarshalJSON implements json.Marshaler.
func (all Definitions) MarshalJSON() ([]byte, error) {
	b, latest := bundle{Version: definitionsVersion}, map[[2]string]int{}
	for _, d := range all {
		b.Names, b.Values = append(b.Names, d.Name), append(b.Values, d.Values)
		d.Name, d.Values = "", ""
		use, found := latest[[2]string{d.Text, d.File}]
		if !found || !reflect.DeepEqual(&b.Shared[use], &d) {
			use, b.Shared = len(b.Shared), append(b.Shared, d)
			latest[[2]string{d.Text, d.File}] = use
		}
		b.Uses = append(b.Uses, use)
	}
	return json.Marshal(b)
}

// UnmarshalJSON implements json.Unmarshaler. It also takes a plain list.
func (all *Definitions) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return json.Unmarshal(data, (*[]Definition)(all))
	}
	var b bundle
	switch err := json.Unmarshal(data, &b); {
	case err != nil:
		return err
	case b.Version != definitionsVersion:
		return fmt.Errorf("the definitions are of version %d, which this tsalps cannot read; use one release", b.Version)
	case len(b.Names) != len(b.Uses) || len(b.Values) != len(b.Uses):
		return errors.New("the lists of the definitions differ in length")
	}
	*all = nil
	if len(b.Uses) > 0 {
		*all = make(Definitions, len(b.Uses))
	}
	for i, use := range b.Uses {
		if use < 0 || use >= len(b.Shared) {
			return fmt.Errorf("the definition of %q has no text", b.Names[i])
		}
		(*all)[i] = b.Shared[use]
		(*all)[i].Name, (*all)[i].Values = b.Names[i], b.Values[i]
	}
	return nil
}

// GobEncode implements gob.GobEncoder.
func (all Definitions) GobEncode() ([]byte, error) { return all.MarshalJSON() }

// GobDecode implements gob.GobDecoder.
func (all *Definitions) GobDecode(data []byte) error { return all.UnmarshalJSON(data) }
