// Package plural words counts for people.
package plural

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
)

// Count writes a count with its noun, as in "1 row" or "2000 rows". It has no commas, so that a script can read it.
func Count[N int | int64](count N, noun string) string {
	return fmt.Sprint(count, " ", english.PluralWord(int(count), noun, ""))
}
