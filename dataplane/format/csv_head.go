package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// csvHeadPrefix starts a csvHead as a preamble. Checkpoints and spools hold it, so a change needs a new version.
const csvHeadPrefix = "csv 1 "

// csvHead is what the start of a file says about the rest.
type csvHead struct {
	Delimiter byte
	// Header is the line as it is written, and empty if there is none.
	Header string `json:",omitempty"`
	// Decimal is the mark that the first rows use, if they show it, and Layouts the same for the columns of times.
	Decimal byte           `json:",omitempty"`
	Layouts map[int]string `json:",omitempty"`
}

func (h *csvHead) encode() string {
	encoded, _ := json.Marshal(h) // Strings and numbers always encode.
	return csvHeadPrefix + string(encoded)
}

func decodeCSVHead(preamble string) (head csvHead, found bool) {
	encoded, found := strings.CutPrefix(preamble, csvHeadPrefix)
	return head, found && json.Unmarshal([]byte(encoded), &head) == nil
}

// names returns the names of the columns, without the spaces around them.
func (h *csvHead) names(read *pipeline.Read) (names []string) {
	switch {
	case read.Spelling.Columns != nil:
		return read.Spelling.Columns
	case h.Header == "":
		for _, field := range read.Fields {
			if !slices.Contains(names, field.Path[0]) {
				names = append(names, field.Path[0])
			}
		}
		return names
	}
	cells, _ := csvSyntax{delimiter: h.Delimiter}.cells([]byte(h.Header))
	for _, cell := range cells {
		names = append(names, string(bytes.ReplaceAll(bareValue(cell), []byte(`""`), []byte(`"`))))
	}
	return names
}

// syntax lets rows leave out the columns at the end that have no name.
func (h *csvHead) syntax(read *pipeline.Read) csvSyntax {
	names := h.names(read)
	syntax := csvSyntax{delimiter: h.Delimiter, least: len(names), most: len(names)}
	for syntax.least > 1 && names[syntax.least-1] == "" {
		syntax.least--
	}
	return syntax
}

// marks takes semicolons to mean decimal commas, which is why spreadsheets write them.
func (h *csvHead) marks(read *pipeline.Read) marks {
	switch known := cmp.Or(read.Spelling.Decimal, h.Decimal); {
	case known != 0:
		return marks{decimal: known, sure: true}
	case h.Delimiter == ';':
		return marks{decimal: ','}
	}
	return marks{decimal: '.'}
}

// habits reports whether the header has a space after each delimiter, and whether it has
// quotes around each name. If so the rows have them too, and there they mean nothing.
func (h *csvHead) habits() (spaced, quoted bool) {
	cells, _ := csvSyntax{delimiter: h.Delimiter}.cells([]byte(h.Header))
	spaced, quoted = len(cells) > 1, len(cells) > 1
	for i, cell := range cells {
		spaced = spaced && (i == 0 || bytes.HasPrefix(cell, []byte{' '}))
		quoted = quoted && bytes.HasSuffix(cell, []byte{'"'})
	}
	return spaced, quoted
}

// findColumns returns the column of each field, or -1. A name that is spelled
// alike goes before one in another case, and that before one with other signs.
func findColumns(fields []pipeline.SourceField, names []string) (columns []int, err error) {
	columns = slices.Repeat([]int{-1}, len(fields))
	for _, fold := range []func(string) string{strings.TrimSpace, strings.ToLower, joinWords} {
		byName := make(map[string][]int, len(names))
		for column, name := range names {
			byName[fold(name)] = append(byName[fold(name)], column)
		}
		for i, field := range fields {
			wanted := fold(field.Path[0])
			if found := byName[wanted]; columns[i] < 0 && wanted != "" && len(found) > 0 {
				if columns[i] = found[0]; len(found) > 1 {
					err = fmt.Errorf(`the field %q could be column %d or column %d of its header; `+
						`name them all under "columns", with header: true`, field.Name, found[0]+1, found[1]+1)
				}
			}
		}
	}
	return columns, err
}

// MissingColumnError is a header that has no column for a field. Reading that as nulls would give results that look right.
type MissingColumnError struct{ Field, unknown string }

func (e *MissingColumnError) Error() string {
	return fmt.Sprintf(`its header lacks the field %q, which is not listed under "optional": %s`, e.Field, e.unknown)
}

// missingColumn fails for the first field that has no column and is not optional.
func missingColumn(read *pipeline.Read, names []string, columns []int) error {
	for i, field := range read.Fields {
		if columns[i] < 0 && !slices.Contains(read.Spelling.Optional, field.Name) {
			return &MissingColumnError{Field: field.Name, unknown: suggest.Unknown("column", field.Path[0], names)}
		}
	}
	return nil
}

// joinWords makes one name of "Order ID", "order_id" and "orderId".
func joinWords(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || r == '\ufeff' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// CSVHeader returns the header of a chunk as it was written. It is empty unless the preamble is that of CSV with one.
func CSVHeader(preamble string) string {
	head, _ := decodeCSVHead(preamble)
	return head.Header
}
