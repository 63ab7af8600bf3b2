package trace

import (
	"math"
	"strconv"
	"strings"
)

// numbers reads a column. Its decimal mark is the same throughout, and never guessed.
func numbers(cells []cell, separator rune) ([]float64, error) {
	mark, err := decimalMark(cells, separator)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(cells))
	for i, c := range cells {
		value, ok := number(c.text, mark)
		switch {
		case !ok:
			return nil, c.errorf("is not a number with %q as its decimal mark", mark)
		case math.IsNaN(value) || math.IsInf(value, 0):
			return nil, c.errorf("is not finite")
		case value < 0:
			return nil, c.errorf("is negative, and a load cannot be")
		}
		values[i] = value
	}
	return values, nil
}

// decimalMark takes the word of the first cell that can be read in only one way.
func decimalMark(cells []cell, separator rune) (string, error) {
	var doubtful *cell
	for i, c := range cells {
		if !strings.ContainsAny(c.text, ".,") {
			continue
		}
		_, withPoint := number(c.text, ".")
		_, withComma := number(c.text, ",")
		switch {
		case withPoint && !withComma:
			return ".", nil
		case withComma && !withPoint:
			return ",", nil
		// Only where commas are likely as decimal marks is a point likely to group thousands.
		case withPoint && doubtful == nil && (separator == ';' || strings.Contains(c.text, ",")):
			doubtful = &cells[i]
		}
	}
	if doubtful != nil {
		return "", doubtful.errorf("could have decimals or grouped thousands; write it with no grouping, or one more decimal")
	}
	return ".", nil
}

// number reads text with the given decimal mark. The other mark, a space or an apostrophe may group thousands.
func number(text, mark string) (float64, bool) {
	whole, fraction, hasFraction := strings.Cut(text, mark)
	if at := strings.IndexAny(whole, ".,' \u00a0\u202f’"); at >= 0 {
		groups := strings.Split(whole, string([]rune(whole[at:])[0]))
		lead := strings.TrimLeft(groups[0], "+-")
		if !isDigits(lead) || len(lead) > 3 || lead[0] == '0' {
			return 0, false
		}
		for _, group := range groups[1:] {
			if len(group) != 3 || !isDigits(group) {
				return 0, false
			}
		}
		whole = strings.Join(groups, "")
	}
	if hasFraction {
		whole += "." + fraction
	}
	value, err := strconv.ParseFloat(whole, 64)
	return value, (err == nil || math.IsInf(value, 0)) && !strings.ContainsAny(whole, "xX_")
}
