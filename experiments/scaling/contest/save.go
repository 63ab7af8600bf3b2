package contest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/experiments/figure"
)

// Save writes one table of all the contests, and the steps and a plot of each.
func Save(out figure.Directory, all []*Results) error {
	if out.Path == "" {
		return nil
	}
	err := out.Save("policies.csv", func(w io.Writer) error { return WriteCSV(w, all) })
	punctuation := regexp.MustCompile(`[^\pL\pN_]+`)
	var names []string
	for i, results := range all {
		name := cmp.Or(strings.Trim(punctuation.ReplaceAllString(strings.ToLower(results.Name), "-"), "-"), "contest")
		if slices.Contains(names, name) {
			name = fmt.Sprint(name, ".", i+1)
		}
		names = append(names, name)
		err = errors.Join(err, out.Save(name+".steps.csv", results.WriteSteps),
			out.Save(name+".png", results.Timeline().WritePNG))
	}
	return err
}
