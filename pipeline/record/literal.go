package record

// MemberField is the first field of every batch in a group of pipelines. It holds the slot of
// the pipeline that a row belongs to, and has a name that no file can spell.
func MemberField() Field { return Field{Name: "\x00member", Type: Int} }

// HasMember reports whether the schema is that of rows in a group.
func (s Schema) HasMember() bool { return len(s) > 0 && s[0] == MemberField() }

// Literal is a value that one member of a group has where its shape has a parameter.
type Literal struct {
	// Bits holds an int, a time or a float.
	Bits uint64
	Text string
	// Items are those of a list, each once, in the order of their Bits and their Text.
	Items []Literal
}
