package demo

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// lineWidth stays off the last of 80 columns, which some terminals wrap at.
const lineWidth = 79

// wrap breaks text into lines. The first starts with prefix, and the others are indented as far.
func wrap(prefix, text string) string {
	var lines strings.Builder
	line, empty := prefix, true
	for word := range strings.FieldsSeq(text) {
		if !empty && utf8.RuneCountInString(line+" "+word) > lineWidth {
			lines.WriteString(line + "\n")
			line = strings.Repeat(" ", len(prefix))
		} else if !empty {
			word = " " + word
		}
		line, empty = line+word, false
	}
	return lines.String() + line + "\n"
}

func timestamp(at time.Duration) string { return fmt.Sprintf("%5.1fs  ", at.Seconds()) }

func formatLatency(latency time.Duration) string {
	if latency < time.Second {
		return fmt.Sprintf("%.0f ms", latency.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", latency.Seconds())
}
