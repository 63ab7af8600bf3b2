package regex

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzEachAgreesWithRegexp(f *testing.F) {
	for _, source := range []string{
		``, `a*`, `a+?`, `(a)|(b)|É`, `^a`, `(?m)^|$`, `\b\w`, `(?i)k|é`, `[^a]*b`, `(a*)*c`, `(|a)+`, `(a|aa)+$`, `x|(a+)+b`, `.?`,
		`([\w.]+)@`, `.*b`, `(.*?)é`, `a.*?É`, `[^é]*?\n`, `\p{L}+b`, `(?i)É+|字`, `[é-字]+?$`, `[^\x00-\x{10FFFF}]`, `(?:a+b)+ `,
	} {
		for _, line := range []string{"", "a", "ũé字😀b a.b@", "baaéÉ\nab \u212a", "x" + strings.Repeat("a", 60) + " x aab"} {
			f.Add(source, line)
		}
	}
	f.Fuzz(func(t *testing.T, source, line string) {
		checked, err := regexp.Compile(source)
		if err != nil || !utf8.ValidString(line) {
			return
		}
		var got [][]int
		Compile(checked).Each([]byte(line), func(captures []int) bool {
			got = append(got, slices.Clone(captures))
			return true
		})
		if want := checked.FindAllStringSubmatchIndex(line, -1); !reflect.DeepEqual(got, want) {
			t.Errorf("%q in %q: got %v, want %v", source, line, got, want)
		}
	})
}
