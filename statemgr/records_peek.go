package statemgr

// Int returns a value of one record, which must be an integer or a time and not absent.
func (s *Series) Int(side, value int, slot uint32) int64 { return s.shelf(side, value).words[slot] }

// Bytes returns a value of one record, which must be a string and not absent. It stays good until the loop goes on.
func (s *Series) Bytes(side, value int, slot uint32) []byte { return s.shelf(side, value).bytes(slot) }

// IsNull reports whether a value of one record is null or absent.
func (s *Series) IsNull(side, value int, slot uint32) bool {
	return s.shelf(side, value).bare() || !s.Has(side, value, slot)
}
