package flink

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

// nameVertices returns names that can be typed, for the titles that Flink shows. Each is that of
// the first operator, without the numbers and details that change when a job is edited elsewhere.
func nameVertices(titles []string) []string {
	const maxRunes = 40
	details, gaps := regexp.MustCompile(`^(Source|Sink): | -> .*|[\[(].*`), regexp.MustCompile(`[-.]+`)
	names, taken := make([]string, len(titles)), map[string]bool{}
	for i, title := range titles {
		word := []rune(gaps.ReplaceAllString(yaml.SafeName(strings.ToLower(details.ReplaceAllString(title, ""))), "-"))
		base := cmp.Or(strings.TrimRight(string(word[:min(len(word), maxRunes)]), "-"), "vertex")
		names[i] = base
		for twin := 2; taken[names[i]]; twin++ {
			names[i] = base + "-" + strconv.Itoa(twin)
		}
		taken[names[i]] = true
	}
	return names
}
