package yaml

import "encoding/binary"

// EndMark ends a list or a mapping in a key. No shape and no length starts with it.
const EndMark = 0x80

// AppendText adds a text to a key, so that it cannot run into the next.
func AppendText(key []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint32(key, uint32(len(text))), text...)
}

// AppendSpelling adds a value to a key. One with references is spelled with them too, since a secret goes by those.
func (n *Node) AppendSpelling(key []byte) []byte {
	key = AppendText(append(key, byte(n.Shape), byte(n.style)), n.Text)
	if n.Text != n.Written {
		key = AppendText(append(key, '$'), n.Written)
	}
	for _, item := range n.Items {
		key = item.AppendSpelling(key)
	}
	for _, e := range n.Entries {
		key = e.Value.AppendSpelling(AppendText(key, e.Key.Text))
	}
	return append(key, EndMark)
}

// AppendShape spells a value without the literals that are open.
func (n *Node) AppendShape(key []byte) []byte {
	if n.Parameters != nil {
		return AppendText(key, n.Parameters.String())
	}
	key = AppendText(append(key, byte(n.Shape)), n.Text)
	for _, item := range n.Items {
		key = item.AppendShape(key)
	}
	for _, e := range n.Entries {
		key = e.Value.AppendShape(AppendText(key, e.Key.Text))
	}
	return append(key, EndMark)
}
