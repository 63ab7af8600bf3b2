package file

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
)

const (
	partInProgress = ".part-in-progress"
	partPrefix     = "part-"
	partDigits     = 6
	// flinkPart matches the parts of an endless job on Flink, which have an id in place of a number.
	flinkPart = `^part-[0-9a-f-]{36}-\d+\.\w+$`
)

func partExtensions() []string {
	return []string{".txt", ".jsonl", ".csv", ".tsv", ".avro", ".geojson"}
}

// partName sorts as number does: a letter before the digits says how many more than usual there are.
func partName(number int, extension string) string {
	digits := fmt.Sprintf("%0*d", partDigits, number)
	if extra := len(digits) - partDigits; extra > 0 {
		digits = string(rune('a'+extra-1)) + digits
	}
	return partPrefix + digits + cmp.Or(extension, ".txt")
}

// partNumber is the inverse of partName. It returns 0 for any other name.
func partNumber(name string) int {
	number, err := strconv.Atoi(strings.TrimFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }))
	extension := path.Ext(name)
	if err != nil || name != partName(number, extension) || !slices.Contains(partExtensions(), extension) {
		return 0
	}
	return number
}

// takeover is the situation of a sink that starts on a directory of parts.
type takeover struct {
	existing Existing
	// resumed says that the ledger is a checkpoint's, and marked that the directory has this pipeline's mark.
	resumable, resumed, marked bool
}

var errEarlierRun = errors.New("it holds the part files of an earlier run; " +
	"move them or choose another directory; tsalps run also takes --overwrite to replace them, or --append")

// number checks the names in the directory against the ledger or, unless resumed,
// starts the ledger from them. It returns the parts that are to go when this run first has something to show.
func (t takeover) number(l *ledger, names []string) (superseded []string, err error) {
	last, byFlink := 0, regexp.MustCompile(flinkPart).MatchString
	for _, name := range names {
		last = max(last, partNumber(name))
	}
	switch {
	case t.resumed && last > l.Last:
		return nil, fmt.Errorf("it holds part %d, and the checkpoint ends at part %d; move the later parts away", last, l.Last)
	case t.resumed:
	case t.existing == Replace:
		l.Superseded = last
		if t.resumable { // A frozen attempt may yet remove the old names, so they are not used again.
			l.Last = last
		}
	case t.existing == Refuse && (last > 0 && !t.marked || slices.ContainsFunc(names, byFlink)):
		return nil, errEarlierRun
	default:
		l.Last = last
	}
	for _, name := range names {
		if number := partNumber(name); 0 < number && number <= l.Superseded || t.existing == Replace && byFlink(name) {
			superseded = append(superseded, name)
		}
	}
	return superseded, nil
}
