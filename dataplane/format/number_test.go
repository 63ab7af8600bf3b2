package format

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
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

func TestIntsAreWrittenAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := []int64{math.MinInt64, math.MaxInt64}
	for power := int64(1); power <= 1e17; power *= 10 {
		values = append(values, power-1, power, 10*power, -power)
	}
	for four := range int64(10_000) {
		values = append(values, four, four*10_001, int64(random.Uint64())>>random.IntN(64))
	}
	for _, value := range values {
		if got := string(appendInt([]byte("x"), value)); got != "x"+strconv.FormatInt(value, 10) {
			t.Fatalf("%d is written as %s", value, got)
		}
	}
}

func TestJSONIntsOfEveryLengthAreRead(t *testing.T) {
	const digits = "1234567890123456789"
	fields := []pipeline.SourceField{{Field: record.Field{Name: "n", Type: record.Int}, Path: []string{"n"}}}
	for size := 1; size <= len(digits); size++ {
		number := digits[:size]
		want, _ := strconv.ParseInt(number, 10, 64)
		lines := strings.ReplaceAll("{\"n\":N}\n{}\n{\"n\":-N}\n{\"n\":N.0}\n{\"n\":\"N\"}\n{\"n\":N.5}\n", "N", number)
		batch, failures := newJSONDecoder(fields).Decode(record.Origin{FirstLine: 1, Text: pad(lines)}, new(record.Arena))
		got := batch.Columns[0]
		if got.Ints[1] = 0; len(failures) != 1 || !slices.Equal(got.Ints, []int64{want, 0, -want, want, want}) ||
			!slices.Equal(got.Nulls, []bool{false, true, false, false, false}) {
			t.Errorf("%s is read as %v with nulls %v, and fails as %v", number, got.Ints, got.Nulls, failures)
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-9223372036854775808", "1.50e2", "NaN", "Inf", "0x10", "1_000", "1e99999999999999999999"} {
		f.Add(seed)
	}
	grammar := regexp.MustCompile(numberGrammar)
	f.Fuzz(func(t *testing.T, text string) { checkNumber(t, text, grammar) })
}
