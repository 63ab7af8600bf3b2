package generate

import "github.com/tsalps/tsalps/dataplane/connector"

const positionFormat = "generator 1"

// position holds the state of the dice, so that going on costs the same at any record.
type position struct {
	Delivered, Index, NextShift int64
	KeyOffset                   uint64
	Random, Pending             []byte
}

func (s *source) Position() ([]byte, error) {
	random, err := s.random.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return connector.EncodeState(positionFormat, position{s.delivered, s.index, s.nextShift, s.keys.offset, random, s.pending})
}

func (*source) Release([]byte) {}

func (s *source) restore(resume connector.Resume) error {
	var saved position
	if err := resume.Decode(positionFormat, &saved); err != nil || saved.Random == nil {
		return err
	}
	s.delivered, s.index, s.nextShift = saved.Delivered, saved.Index, saved.NextShift
	s.keys.offset, s.pending = saved.KeyOffset, saved.Pending
	return s.random.UnmarshalBinary(saved.Random)
}
