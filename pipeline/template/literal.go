package template

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// AsLiteral is the escaping for an expression.
// Between quotes a value is text; elsewhere it is a number, a bool, a list or a string.
func AsLiteral(before, value, after string) (string, error) {
	switch quote := openQuote(before); {
	case quote == '`' && strings.Contains(value, "`"):
		return "", fmt.Errorf("%.80q cannot stand between backticks; use double quotes", value)
	case quote == '`':
		return value, nil
	case quote != 0:
		quoted := strconv.Quote(value)
		return strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\x27`), nil
	case isNumber(value) && value[0] == '-' && strings.IndexAny(strings.TrimSpace(after), "*^") == 0:
		return "(" + value + ")", nil
	case isNumber(value):
		return strings.TrimPrefix(value, "+"), nil
	case strings.Count(value, ",") == 1 && isNumber(strings.Replace(value, ",", ".", 1)):
		return "", fmt.Errorf("%q has a comma; write a number with a decimal point alone, or put its place in quotes", value)
	case strings.EqualFold(value, "true") || strings.EqualFold(value, "false"):
		return strings.ToLower(value), nil
	default:
		return listOrString(value), nil
	}
}

// openQuote returns the quote of the string in which the start of an expression ends, or 0.
func openQuote(source string) (quote byte) {
	for i := 0; i < len(source); i++ {
		switch b := source[i]; {
		case quote == 0 && (b == '"' || b == '\'' || b == '`'):
			quote = b
		case b == quote:
			quote = 0
		case b == '\\' && quote != '`':
			i++
		}
	}
	return quote
}

// isNumber leaves out the likes of 007, which are names.
func isNumber(text string) bool {
	digits := strings.TrimLeft(text, "+-")
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "0123456789+-.eE") == "" &&
		(len(digits) < 2 || digits[0] != '0' || digits[1] == '.')
}

func listOrString(value string) string {
	var raws []json.RawMessage
	if !strings.HasPrefix(value, "[") || json.Unmarshal([]byte(value), &raws) != nil {
		return strconv.Quote(value)
	}
	items := make([]string, len(raws))
	for i, raw := range raws {
		if items[i] = string(raw); !isNumber(items[i]) {
			_ = json.Unmarshal(raw, &items[i]) // Anything but a string stays as it is spelled.
			items[i] = strconv.Quote(items[i])
		}
	}
	return "[" + strings.Join(items, ", ") + "]"
}
