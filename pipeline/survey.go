package pipeline

import "encoding/binary"

// endMark ends a list or a mapping in a key. No shape and no length starts with it.
const endMark = 0x80

func appendText(key []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint32(key, uint32(len(text))), text...)
}

// survey lists what a document's shape may depend on. It leaves out what a binder checks for each document anew:
// its name, labels, goals and rejects, the names of its steps, the URL of its first read, and its writes.
type survey struct {
	// outline spells the keys, lists and mappings, and scalars are the values in them.
	outline []byte
	scalars []*node
	// read is the body of the first read, and links are the names of steps under "from".
	read  *node
	links []*node
	// named says that a step has a name.
	named bool
}

func (s *survey) document(document *node) {
	*s = survey{outline: append(s.outline[:0], byte(document.shape)), scalars: s.scalars[:0], links: s.links[:0]}
	for _, e := range document.entries {
		switch key := e.key.text; {
		case key == "name" || key == "labels" || key == "goals" || key == "rejects":
		case key == "steps" && e.value.shape == sequence:
			s.outline = appendText(s.outline, key)
			for _, item := range e.value.items {
				s.step(item)
			}
			s.outline = append(s.outline, endMark)
		default:
			s.entry(e)
		}
	}
}

func (s *survey) step(item *node) {
	s.outline = append(s.outline, byte(item.shape))
	for _, e := range item.entries {
		switch key := e.key.text; {
		case key == "name":
			s.named, s.outline = true, appendText(s.outline, key)
		case key == "write":
			s.outline = appendText(s.outline, key)
		case key == "from":
			before := len(s.scalars)
			s.entry(e)
			s.links, s.scalars = append(s.links, s.scalars[before:]...), s.scalars[:before]
		case key == "read" && s.read == nil && e.value.get("url") != nil:
			s.read, s.outline = e.value, appendText(appendText(s.outline, key), "url")
			for _, setting := range e.value.entries {
				if setting.key.text != "url" {
					s.entry(setting)
				}
			}
			s.outline = append(s.outline, endMark)
		default:
			if s.entry(e); key == "join" && e.value.get("with") != nil {
				s.links = append(s.links, e.value.get("with"))
			}
		}
	}
	s.outline = append(s.outline, endMark)
}

func (s *survey) entry(e entry) {
	s.outline = appendText(s.outline, e.key.text)
	s.value(e.value)
}

func (s *survey) value(n *node) {
	if s.outline = append(s.outline, byte(n.shape)); n.shape == scalar {
		s.scalars = append(s.scalars, n)
		return
	}
	for _, item := range n.items {
		s.value(item)
	}
	for _, e := range n.entries {
		s.entry(e)
	}
	s.outline = append(s.outline, endMark)
}
