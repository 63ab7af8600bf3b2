package starter

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// enoughValues is how many values show what a field looks like.
const enoughValues = 1000

// guess is a type that a field may have.
type guess struct {
	record.Type
	layout string
}

// shapes tells what values look like. Whether they are what they look like is for the decoder to say.
type shapes struct{ number, label, fraction, thousands, epoch, compactDate, date, boolean, timeName *regexp.Regexp }

func newShapes() *shapes {
	return &shapes{
		number: regexp.MustCompile(`^[-\x{2212}]?[.,]?\d[\d.,'\x{a0}\x{202f}\x{2019}]*([eE][-+]?\d+)?$`),
		// Postcodes and long ids would lose digits as numbers.
		label:    regexp.MustCompile(`^(0\d+|-?\d{20,}|-?9[2-9]\d{17})$`),
		fraction: regexp.MustCompile(`[.,eE]`),
		// Only a mark that comes twice shows that 1,234 or 1.234 is a whole number.
		thousands:   regexp.MustCompile(`(,\d{3}){2}$|(\.\d{3}){2}$`),
		epoch:       regexp.MustCompile(`^([1-3]\d{9}|[3-9]\d{8})(\d{3}){0,3}(\.\d+)?$`),
		compactDate: regexp.MustCompile(`^(19|20)\d\d[01]\d[0-3]\d$`),
		date:        regexp.MustCompile(`\d.*[-/ :].*\d|\d\.\d+\.\d{4}|^\d\d\.\d\d\.\d\d$`),
		boolean:     regexp.MustCompile(`(?i)^(true|false)$`),
		timeName:    regexp.MustCompile(`(?i:time|date|epoch|utc|created|updated|(^|[_ ])(ts|t|at|on|day|when)($|[_ ]))|[a-z](At|Ts)$`),
	}
}

func all(values []string, shape *regexp.Regexp) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !shape.MatchString(value) })
}

// guesses returns the types that a field with these values may have. Text in quotes is no number, unless it is a time.
func (s *shapes) guesses(name string, values []string, quoted bool) (guesses []guess) {
	values = values[:min(len(values), enoughValues)]
	switch isTime := s.timeName.MatchString(name); {
	case len(values) == 0:
	case isTime && all(values, s.epoch):
		guesses = []guess{{Type: record.Time}}
	case isTime && all(values, s.compactDate):
		guesses = []guess{{record.Time, "20060102"}}
	case all(values, s.date):
		guesses = []guess{{Type: record.Time}, {record.Time, pipeline.DayFirst}, {record.Time, pipeline.MonthFirst}}
	case !quoted && all(values, s.boolean):
		guesses = []guess{{Type: record.Bool}}
	}
	if len(values) > 0 && !quoted && all(values, s.number) && !slices.ContainsFunc(values, s.label.MatchString) {
		if !slices.ContainsFunc(values, s.fraction.MatchString) || slices.ContainsFunc(values, s.thousands.MatchString) {
			guesses = append(guesses, guess{Type: record.Int})
		}
		guesses = append(guesses, guess{Type: record.Float})
	}
	return append(guesses, guess{Type: record.String})
}

// whyNoNumber names the first value that keeps a field of mostly numbers from being one, and else returns "".
func (s *shapes) whyNoNumber(values []string) string {
	values = values[:min(len(values), enoughValues)]
	others := slices.DeleteFunc(slices.Clone(values), s.number.MatchString)
	onlyLooksSo := func(value string) bool { return s.label.MatchString(value) || s.date.MatchString(value) }
	if len(others) == 0 || 2*len(others) >= len(values) || slices.ContainsFunc(values, onlyLooksSo) {
		return ""
	}
	return fmt.Sprintf("mostly numbers, but not %.40q; as a float, it rejects what is no number", others[0])
}
