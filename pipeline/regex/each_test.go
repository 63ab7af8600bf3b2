package regex

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func agree(t *testing.T, program *Program, line string) {
	t.Helper()
	var got [][]int
	program.Each([]byte(line), func(captures []int) bool {
		got = append(got, slices.Clone(captures))
		return true
	})
	if want := program.Regexp.FindAllStringSubmatchIndex(line, -1); !reflect.DeepEqual(got, want) {
		t.Errorf("%q in %q: got %v, want %v", program.Regexp, line, got, want)
	}
}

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
		agree(t, Compile(checked), line)
	})
}

func randomPattern(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var pattern strings.Builder
	for range 1 + random.IntN(4) {
		atom := pick("a", "b", "é", ".", `\w`, "[^a]", "[aé]", " ")
		if depth > 0 && random.IntN(4) == 0 {
			atom = "(" + randomPattern(random, depth-1) + ")"
		}
		pattern.WriteString(atom + pick("", "", "*", "+", "?", "*?", "+?", "{2}") + pick("", "", "", "", "", "", "|", `\b`, "$"))
	}
	return pattern.String()
}

func TestRandomPatterns(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		checked := regexp.MustCompile(randomPattern(random, 2))
		program, line := Compile(checked), []rune{}
		for range 16 {
			line = append(line, []rune("aaabb éũ")[random.IntN(8)])
			agree(t, program, string(line))
		}
	}
}

func TestRunsAreTriedOnce(t *testing.T) {
	line := []byte(strings.Repeat("one two ", 2000))
	for _, source := range []string{`(\w+) .* three`, `o.*t.*x`, `(\w+) .*? three`} {
		if search := Compile(regexp.MustCompile(source)).NewSearch(); search.Match(line) || search.budget <= 0 {
			t.Errorf("%q matched, or was left to package regexp", source)
		}
	}
}
