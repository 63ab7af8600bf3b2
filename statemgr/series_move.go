package statemgr

// Move gives another At to the only entry of a list, and wakes its key then.
func (s *Series) Move(key uint32, side int, at int64) {
	s.Entries(key, side)[0].At, s.sides[side].runs[key].newest = at, at
	s.Wake(key, at)
}
