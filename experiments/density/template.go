package density

import (
	"bytes"
	"fmt"
)

// templateFile writes the same rules as plainFile does, as a template with a table for each kind.
func (s *scene) templateFile() (name string, err error) {
	var text bytes.Buffer
	for first, k := range s.twin.kinds {
		table := []byte("NAME,DEVICE,LIMIT\n")
		for device := first; device < len(s.twin.rules); device += len(s.twin.kinds) {
			table = fmt.Appendf(table, "%s,%s,%d\n", ruleName(device), deviceName(device), limitOf(device))
		}
		if err := s.write(k.name+".csv", table); err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "parameters: %s.csv\n%s---\n", k.name, s.feed.document(k.name, k.steps))
	}
	text.WriteString(s.canaryDocument(1))
	return rulesFile, s.write(rulesFile, text.Bytes())
}
