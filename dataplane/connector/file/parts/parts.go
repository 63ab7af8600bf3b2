// Package parts names the part files of a directory, on a disk or in a store, and decides on those of an earlier run.
package parts

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/dataplane/connector/file"
)

const (
	// InProgress starts the hidden names in a directory of parts.
	InProgress = ".part-in-progress"
	// Prefix starts the names of the parts.
	Prefix      = "part-"
	usualDigits = 6
	// flinkPart matches the parts of an endless job on Flink, which have an id in place of a number.
	flinkPart = `^part-[0-9a-f-]{36}-\d+\.\w+$`
)

func extensions() []string {
	return []string{".txt", ".jsonl", ".csv", ".tsv", ".avro", ".geojson"}
}

// Name sorts as number does: a letter before the digits says how many more than usual there are.
func Name(number int, extension string) string {
	digits := fmt.Sprintf("%0*d", usualDigits, number)
	if extra := len(digits) - usualDigits; extra > 0 {
		digits = string(rune('a'+extra-1)) + digits
	}
	return Prefix + digits + cmp.Or(extension, ".txt")
}

// Number is the inverse of Name. It returns 0 for any other name.
func Number(name string) int {
	number, err := strconv.Atoi(strings.TrimFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }))
	extension := path.Ext(name)
	if err != nil || name != Name(number, extension) || !slices.Contains(extensions(), extension) {
		return 0
	}
	return number
}

// Numbering is what a checkpoint holds of a directory of parts.
type Numbering struct {
	// Last is the number of the last part, and Superseded that of the last of an earlier run that is still to be removed.
	Last, Superseded int
}

// Takeover is the situation of a sink that starts on a directory of parts.
type Takeover struct {
	Existing file.Existing
	// Resumed says that the numbering is a checkpoint's, and Marked that the directory has this pipeline's mark.
	Resumable, Resumed, Marked bool
}

var errEarlierRun = errors.New("it holds the part files of an earlier run; " +
	"move them or choose another directory; tsalps run also takes --overwrite to replace them, or --append")

// Admit checks the names in the directory against the numbering or, unless Resumed,
// starts the numbering from them. It returns the parts that are to go when this run first has something to show.
func (t Takeover) Admit(n *Numbering, names []string) (superseded []string, err error) {
	last, byFlink := 0, regexp.MustCompile(flinkPart).MatchString
	for _, name := range names {
		last = max(last, Number(name))
	}
	switch {
	case t.Resumed && last > n.Last:
		return nil, fmt.Errorf("it holds part %d, and the checkpoint ends at part %d; move the later parts away", last, n.Last)
	case t.Resumed:
	case t.Existing == file.Replace:
		n.Superseded = last
		if t.Resumable { // A frozen attempt may yet remove the old names, so they are not used again.
			n.Last = last
		}
	case t.Existing == file.Refuse && (last > 0 && !t.Marked || slices.ContainsFunc(names, byFlink)):
		return nil, errEarlierRun
	default:
		n.Last = last
	}
	for _, name := range names {
		if number := Number(name); 0 < number && number <= n.Superseded || t.Existing == file.Replace && byFlink(name) {
			superseded = append(superseded, name)
		}
	}
	return superseded, nil
}
