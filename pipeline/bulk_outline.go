package pipeline

import "github.com/tsalps/tsalps/pipeline/yaml"

// outline lists what a document's shape may depend on. It leaves out what a bulk parser checks for each document anew:
// its name, labels, goals and rejects, the names of its steps, the URL of its first read, and its writes.
type outline struct {
	// structure spells the keys, lists and mappings, and scalars are the values in them.
	structure []byte
	scalars   []*yaml.Node
	// read is the body of the first read, and links are the names of steps under "from".
	read  *yaml.Node
	links []*yaml.Node
	// named says that a step has a name.
	named bool
}

func (s *outline) document(root *yaml.Node) {
	*s = outline{structure: append(s.structure[:0], byte(root.Shape)), scalars: s.scalars[:0], links: s.links[:0]}
	for _, e := range root.Entries {
		switch key := e.Key.Text; {
		case key == "name" || key == "labels" || key == "goals" || key == "rejects":
		case key == "steps" && e.Value.Shape == yaml.Sequence:
			s.structure = yaml.AppendText(s.structure, key)
			for _, item := range e.Value.Items {
				s.step(item)
			}
			s.structure = append(s.structure, yaml.EndMark)
		default:
			s.entry(e)
		}
	}
}

func (s *outline) step(item *yaml.Node) {
	s.structure = append(s.structure, byte(item.Shape))
	for _, e := range item.Entries {
		switch key := e.Key.Text; {
		case key == "name":
			s.named, s.structure = true, yaml.AppendText(s.structure, key)
		case key == "write":
			s.structure = yaml.AppendText(s.structure, key)
		case key == "from":
			before := len(s.scalars)
			s.entry(e)
			s.links, s.scalars = append(s.links, s.scalars[before:]...), s.scalars[:before]
		case key == "read" && s.read == nil && e.Value.Get("url") != nil:
			s.read, s.structure = e.Value, yaml.AppendText(yaml.AppendText(s.structure, key), "url")
			for _, setting := range e.Value.Entries {
				if setting.Key.Text != "url" {
					s.entry(setting)
				}
			}
			s.structure = append(s.structure, yaml.EndMark)
		default:
			if s.entry(e); key == "join" && e.Value.Get("with") != nil {
				s.links = append(s.links, e.Value.Get("with"))
			}
		}
	}
	s.structure = append(s.structure, yaml.EndMark)
}

func (s *outline) entry(e yaml.Entry) {
	s.structure = yaml.AppendText(s.structure, e.Key.Text)
	s.value(e.Value)
}

func (s *outline) value(n *yaml.Node) {
	if s.structure = append(s.structure, byte(n.Shape)); n.Shape == yaml.Scalar {
		s.scalars = append(s.scalars, n)
		return
	}
	for _, item := range n.Items {
		s.value(item)
	}
	for _, e := range n.Entries {
		s.entry(e)
	}
	s.structure = append(s.structure, yaml.EndMark)
}
