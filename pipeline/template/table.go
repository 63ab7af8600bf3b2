package template

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

// MaxRows is the most that a table can have.
const MaxRows = 2_000_000

const (
	// maxColumns bounds the headings that are kept, for errors to suggest.
	maxColumns    = 1000
	maxTableBytes = 256 << 20
	// maxTitleLines is how many lines may stand above the header of a CSV file.
	maxTitleLines = 20
)

// table is the parameters of a template. It keeps only the columns that the template uses.
type table struct {
	// file names it in errors, and is empty for a table in the pipeline file.
	file string
	// wanted are the names that the template refers to, and offered those of all columns.
	wanted, offered []string
	// loose are the wanted names that no environment variable has, which a heading may spell in another case.
	loose []string
	// rows have a value for each name that is wanted.
	rows []tableRow
}

type tableRow struct {
	line   int
	values []string
}

// cell is a value of a table's row, under the heading of its column.
type cell struct{ heading, value string }

// readTable reads what is under "parameters": a list of rows, or the name of a file.
func readTable(p *yaml.Parser, n *yaml.Node, wanted []string, directory string) *table {
	t := &table{wanted: wanted, loose: slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		_, isSet := p.Environment(name)
		return isSet
	})}
	var err error
	if n.Shape == yaml.Scalar {
		if t.file = p.Text(n); filepath.IsAbs(t.file) {
			directory = ""
		}
		err = t.load(filepath.Join(directory, t.file))
	} else if p.Is(n, yaml.Sequence) {
		for _, item := range n.Items {
			var cells []cell
			for _, e := range p.Pairs(item) {
				cells = append(cells, cell{e.Key.Text, cellText(p, e.Value)})
			}
			err = errors.Join(err, t.add(item.Line, cells))
		}
	}
	if err == nil && len(t.rows) == 0 {
		err = errors.New("the table has no rows")
	}
	if err != nil {
		p.Fail(n, "%s", strings.TrimPrefix(t.file+": "+err.Error(), ": "))
	}
	return t
}

// cellText returns a value as text, and a list as JSON.
func cellText(p *yaml.Parser, n *yaml.Node) string {
	if p.Settle(n); n.Shape != yaml.Sequence {
		if n.Shape == yaml.Mapping {
			p.Fail(n, "%s be a single value or a list of them, not a mapping", n.Must())
		}
		return n.Text
	}
	items := make([]any, len(n.Items))
	for i, item := range n.Items {
		if items[i] = p.Text(item); item.IsPlain() && json.Valid([]byte(item.Text)) && isNumber(item.Text) {
			items[i] = json.Number(item.Text)
		}
	}
	spelled, _ := json.Marshal(items) //nolint:errchkjson // They are strings and valid numbers.
	return string(spelled)
}

// add takes a row, unless it is blank.
func (t *table) add(line int, cells []cell) error {
	row, given := tableRow{line, make([]string, len(t.wanted))}, make([]bool, len(t.wanted))
	for _, c := range cells {
		name := t.columnName(c.heading)
		if len(t.offered) < maxColumns && !slices.Contains(t.offered, name) {
			t.offered = append(t.offered, name)
		}
		switch column := slices.Index(t.wanted, name); {
		case column < 0:
		case given[column]:
			return fmt.Errorf("two columns are named %q", name)
		case yaml.IndexOfNonText([]byte(c.value)) >= 0:
			return fmt.Errorf("line %d, column %q: this is not UTF-8 text; save the file as UTF-8", line, name)
		default:
			row.values[column], given[column] = c.value, true
		}
	}
	if slices.ContainsFunc(cells, func(c cell) bool { return c.value != "" }) {
		t.rows = append(t.rows, row)
	}
	if len(t.rows) > MaxRows {
		return fmt.Errorf("the table has more than %d rows; split it", MaxRows)
	}
	return nil
}

// columnName returns the name by which a template refers to a column.
func (t *table) columnName(heading string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, strings.TrimSpace(heading))
	near := slices.IndexFunc(t.loose, func(wanted string) bool { return strings.EqualFold(wanted, name) })
	if near < 0 || slices.Contains(t.wanted, name) {
		return name
	}
	return t.loose[near]
}

// readFile refuses a plain file by its size, which UTF-16 may double, and so takes no memory for one that is far too large.
func readFile(file *os.File) ([]byte, error) {
	if info, err := file.Stat(); err != nil || info.Size() <= 2*maxTableBytes {
		if data, err := io.ReadAll(io.LimitReader(yaml.AsUTF8(file), maxTableBytes+1)); len(data) <= maxTableBytes {
			return data, err
		}
	}
	return nil, fmt.Errorf("the table is larger than %d MiB; split it", maxTableBytes>>20)
}

func (t *table) load(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	data, err := readFile(file)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case err != nil:
		return err
	case slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension):
		return t.loadJSON(withNewlines(data))
	case slices.Contains([]string{".csv", ".tsv", ".txt"}, extension):
		return t.loadCSV(withNewlines(data))
	default:
		return errors.New("a table's name ends in .csv, .tsv, .jsonl or .json; from a spreadsheet, save it as CSV in UTF-8")
	}
}

func withNewlines(data []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// loadJSON reads objects that follow each other, or are the items of one array.
func (t *table) loadJSON(data []byte) error {
	decoder, line, counted, end := json.NewDecoder(bytes.NewReader(data)), 1, 0, ""
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		_, _ = decoder.Token()
		end = "]"
	}
	for decoder.More() {
		start := len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], ", \t\n"))
		line, counted = line+bytes.Count(data[counted:start], []byte("\n")), start
		var object map[string]json.RawMessage
		if err := decoder.Decode(&object); err != nil {
			return fmt.Errorf(`line %d is not an object such as {"device": "d1"}: %w`, line, err)
		}
		cells := make([]cell, 0, len(object))
		for heading, raw := range object {
			c := cell{heading: heading}
			if json.Unmarshal(raw, &c.value) != nil {
				c.value = string(raw)
			}
			cells = append(cells, c)
		}
		if err := t.add(line, cells); err != nil {
			return err
		}
	}
	if string(bytes.TrimSpace(data[decoder.InputOffset():])) != end {
		return fmt.Errorf("after line %d, the file is cut short or has a stray bracket", line)
	}
	return nil
}

func (t *table) loadCSV(data []byte) error {
	lines := bytes.Split(data, []byte("\n"))
	first := max(slices.IndexFunc(lines[:min(len(lines), maxTitleLines+1)], t.isHeader), 0)
	clear(lines[:first]) // The titles become blank lines, so that the others keep their numbers.
	reader := csv.NewReader(bytes.NewReader(bytes.Join(lines, []byte("\n"))))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = delimiterOf(lines[first]), -1, true
	reader.TrimLeadingSpace = reader.Comma != '\t'
	var header []string
	for {
		values, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf(`%w; put a value that holds a quote in quotes, and double the quote`, err)
		}
		line, _ := reader.FieldPos(0)
		var cells []cell
		for i, value := range values {
			if number, column := reader.FieldPos(i); !bytes.HasPrefix(lines[number-1][min(column-1, len(lines[number-1])):], []byte(`"`)) {
				value = strings.TrimSpace(value)
			}
			if i < len(header) {
				cells = append(cells, cell{header[i], value})
			} else if header != nil && value != "" {
				return fmt.Errorf("line %d has more values than the header; put a value that holds %s in quotes",
					line, strconv.QuoteRune(reader.Comma))
			}
		}
		if header == nil {
			header = slices.Clone(values)
		} else if err := t.add(line, cells); err != nil {
			return err
		}
	}
}

// isHeader reports whether a line names a column that is wanted.
func (t *table) isHeader(line []byte) bool {
	return slices.ContainsFunc(strings.Split(string(line), string(delimiterOf(line))), func(heading string) bool {
		return slices.Contains(t.wanted, t.columnName(strings.Trim(heading, `" `)))
	})
}

// delimiterOf returns the mark that a header has most of, as a spreadsheet's depends on its language.
func delimiterOf(first []byte) rune {
	return slices.MaxFunc([]rune{',', ';', '\t', '|'}, func(a, b rune) int {
		return bytes.Count(first, []byte{byte(a)}) - bytes.Count(first, []byte{byte(b)})
	})
}
