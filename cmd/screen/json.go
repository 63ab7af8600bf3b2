package screen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"github.com/tsalps/tsalps/cmd/display"
)

// PrintJSON prints a value indented, with nothing in it that a terminal would act on.
func PrintJSON(out io.Writer, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(out, display.InertJSON(text))
	}
	return err
}

// PrintJSONArray prints the items of some pages as PrintJSON would all of them, and holds only one page at a time.
func PrintJSONArray[Item any](out io.Writer, pages iter.Seq2[[]Item, error]) error {
	before, end := "[", "[]"
	for items, err := range pages {
		var text []byte
		if err == nil && len(items) > 0 {
			text, err = json.MarshalIndent(items, "", "  ")
		}
		if err == nil && len(items) > 0 {
			_, err = fmt.Fprint(out, before, display.InertJSON(bytes.TrimSuffix(text[1:], []byte("\n]"))))
			before, end = ",", "\n]"
		}
		if err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(out, end)
	return err
}
