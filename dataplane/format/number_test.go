package format

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func naiveFloat(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && strings.Trim(text, "+-.eE0123456789") == ""
}

func checkNumber(t *testing.T, text string, grammar *regexp.Regexp) {
	t.Helper()
	gotFloat, p := parseFloat(paddedBytes(text))
	if want, ok := naiveFloat(text); ok != (p == 0) || ok && math.Float64bits(gotFloat) != math.Float64bits(want) {
		t.Fatalf("parseFloat(%q) = %v, problem %d; want %v, %t", text, gotFloat, p, want, ok)
	}
	got, p := parseInt(paddedBytes(text))
	parts := grammar.FindStringSubmatch(text)
	if (parts == nil) != (p == notNumber) {
		t.Fatalf("parseInt(%q) has problem %d", text, p)
	}
	if parts == nil || len(parts[1]) > 3 { // math/big would spell out a huge power of ten
		return
	}
	want, _ := new(big.Rat).SetString(text)
	if ok := want.IsInt() && want.Num().IsInt64(); ok != (p == 0) || ok && got != want.Num().Int64() {
		t.Fatalf("parseInt(%q) = %d, problem %d; want %v", text, got, p, want)
	}
}

const numberGrammar = `^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?(\d+))?$`

func TestNumbersMatchBigAndStrconv(t *testing.T) {
	maker, grammar := jsonMaker{rand.New(rand.NewPCG(9, 10))}, regexp.MustCompile(numberGrammar)
	digits := func() string {
		return maker.pick("", "0", "000", "9223372036854775807", "9223372036854775808", "9223372036854775809", "922337203685477580",
			"18446744073709551616", strconv.FormatUint(maker.Uint64()>>maker.IntN(64), 10), strconv.Itoa(maker.IntN(1e6)))
	}
	for range 30_000 {
		text := maker.pick("", "", "-", "+") + digits() + maker.pick("", "."+digits()) +
			maker.pick("", "", "e"+strconv.Itoa(maker.IntN(50)-25), "E+1", "e400")
		checkNumber(t, text, grammar)
		checkNumber(t, maker.damaged(text+"0"), grammar)
	}
}

func TestLongFloatsRoundAsStrconvDoes(t *testing.T) {
	random, grammar := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(numberGrammar)
	for range 10_000 {
		digits := strconv.FormatUint(random.Uint64()>>random.IntN(40), 10)
		point := random.IntN(len(digits) + 1)
		checkNumber(t, digits[:point]+"."+digits[point:], grammar)
		// These lie halfway between two floats, or just beside that.
		checkNumber(t, strconv.FormatUint(1<<52+random.Uint64N(1<<52), 10)+[]string{".5", ".499", ".501"}[random.IntN(3)], grammar)
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-9223372036854775808", "1.50e2", "NaN", "Inf", "0x10", "1_000", "1e99999999999999999999"} {
		f.Add(seed)
	}
	grammar := regexp.MustCompile(numberGrammar)
	f.Fuzz(func(t *testing.T, text string) { checkNumber(t, text, grammar) })
}
