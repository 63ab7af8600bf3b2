package raftstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/klauspost/compress/s2"
)

const (
	// pieceBytes is the size at which a piece is full, before it is compressed. In base 64 it is still below 512 KiB.
	pieceBytes = 256 << 10
	// recordBytes is about what a member takes beside its text.
	recordBytes = 256
	// largestPiece bounds what a damaged one can take of memory.
	largestPiece = 64 << 20
)

// Piece is a part of a Batch as it is stored: a pieceBody in JSON, compressed with S2.
type Piece []byte

type pieceBody struct {
	Pipelines []json.RawMessage `json:"pipelines,omitempty"`
	// Members have no text of their own, but the place of one among Texts.
	Members []json.RawMessage `json:"members,omitempty"`
	Texts   []string          `json:"texts,omitempty"`
	Removed []string          `json:"removed,omitempty"`
}

type packedMember struct {
	*Member
	Text int `json:"text"`
}

// packer fills pieces. It keeps its first error.
type packer struct {
	pieces []Piece
	err    error

	body  pieceBody
	texts map[string]int
	bytes int
}

func (b Batch) pack() ([]Piece, error) {
	p := packer{texts: map[string]int{}}
	for i := range b.Pipelines {
		p.body.Pipelines = append(p.body.Pipelines, p.encode(&b.Pipelines[i]))
		p.sealAt(pieceBytes)
	}
	for _, member := range b.Members {
		bare := *member
		bare.Definition.Text = ""
		p.body.Members = append(p.body.Members, p.encode(packedMember{&bare, p.placeOf(member.Definition.Text)}))
		p.sealAt(pieceBytes)
	}
	for _, name := range b.Removed {
		p.body.Removed, p.bytes = append(p.body.Removed, name), p.bytes+len(name)+len(`"",`)
		p.sealAt(pieceBytes)
	}
	p.sealAt(1)
	return p.pieces, p.err
}

func (p *packer) encode(value any) []byte {
	encoded, err := json.Marshal(value)
	p.bytes, p.err = p.bytes+len(encoded), errors.Join(p.err, err)
	return encoded
}

func (p *packer) placeOf(text string) int {
	place, known := p.texts[text]
	if !known {
		place, p.bytes = len(p.body.Texts), p.bytes+len(text)
		p.texts[text], p.body.Texts = place, append(p.body.Texts, text)
	}
	return place
}

// sealAt ends the piece if it has so many bytes.
func (p *packer) sealAt(bytes int) {
	if p.bytes >= bytes {
		compressed := s2.Encode(nil, p.encode(&p.body))
		p.pieces, p.body, p.bytes = append(p.pieces, append(Piece(nil), compressed...)), pieceBody{}, 0
		clear(p.texts)
	}
}

// Unpack returns what pieces hold.
func Unpack(pieces ...Piece) (all Batch, err error) {
	for _, piece := range pieces {
		if err := piece.addTo(&all); err != nil {
			return Batch{}, fmt.Errorf("cannot read stored pipelines: %w", err)
		}
	}
	return all, nil
}

func (p Piece) addTo(all *Batch) error {
	if size, _ := s2.DecodedLen(p); size > largestPiece {
		return s2.ErrTooLarge
	}
	encoded, err := s2.Decode(nil, p)
	if err != nil {
		return err
	}
	var body struct {
		Pipelines      []Pipeline
		Members        []packedMember
		Texts, Removed []string
	}
	if err := json.Unmarshal(encoded, &body); err != nil {
		return err
	}
	all.Add(Batch{Pipelines: body.Pipelines, Removed: body.Removed})
	before := new(Member)
	for _, packed := range body.Members {
		if packed.Member == nil || packed.Text < 0 || packed.Text >= len(body.Texts) {
			return errors.New("a member has no text")
		}
		packed.Definition.Text = body.Texts[packed.Text]
		packed.shareStrings(before)
		all.Members, before = append(all.Members, packed.Member), packed.Member
	}
	return nil
}

// shareStrings has a member keep no copy of its own of what it has in common with another.
func (m *Member) shareStrings(other *Member) {
	share(&m.Definition.File, other.Definition.File)
	share(&m.Definition.Directory, other.Definition.Directory)
	share(&m.Definition.Columns, other.Definition.Columns)
	share(&m.Group, other.Group)
	share(&m.Labels, other.Labels)
	share(&m.Wanted, other.Wanted)
	if len(m.Definition.Variables) > 0 && maps.Equal(m.Definition.Variables, other.Definition.Variables) {
		m.Definition.Variables = other.Definition.Variables
	}
	if len(m.Claims) > 0 && slices.Equal(m.Claims, other.Claims) {
		m.Claims = other.Claims
	}
}

func share[Text ~string](own *Text, other Text) {
	if *own == other {
		*own = other
	}
}
