package raftstore

import (
	"math"
	"slices"
)

// LastPiece ends a Stay that has all of a group's rejects from its start on.
const LastPiece = math.MaxInt32

// Stay is the time that a pipeline has spent in a group. Its rejects from then are among the group's.
type Stay struct {
	// Group is an id.
	Group string `json:"group"`
	// From and Until are numbers of the pieces in which the group stores its rejects. Until is not one of them.
	From  int `json:"from,omitempty"`
	Until int `json:"until"`
}

// StaysUntil returns the member's stays, were that in its present group, which has this id, to end before a piece.
func (m *Member) StaysUntil(group string, piece int) []Stay {
	last := len(m.Stays) - 1
	switch {
	case last < 0 && piece == 0:
		return nil
	case last < 0 || m.Stays[last].Group != group:
		return append(slices.Clip(m.Stays), Stay{Group: group, Until: piece})
	}
	stays := slices.Clone(m.Stays)
	stays[last].Until = piece
	return stays
}

// staysOnMerging returns those of a member that moves to an older group, which has so many pieces by then.
func (m *Member) staysOnMerging(younger *Pipeline, older string, pieces int) []Stay {
	until := 0
	if younger.Checkpoint.Records.Rejected > 0 {
		until = LastPiece
	}
	stays := m.StaysUntil(younger.ID, until)
	if len(stays) == 0 && pieces == 0 {
		return nil
	}
	return append(stays, Stay{Group: older, From: pieces, Until: LastPiece})
}
