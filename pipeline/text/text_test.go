package text

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
)

// column lays values out with gap between them, then keeps the given rows.
func column(values []string, gap string, rows []uint32, arena *record.Arena) record.Column {
	built := record.Column{Type: record.String}
	var text []byte
	for _, value := range values {
		text = append(text, gap...)
		built.Spans = append(built.Spans, record.Span{Start: uint32(len(text)), End: uint32(len(text) + len(value))})
		text = append(text, value...)
	}
	// Letters in the padding catch a kernel that believes it.
	built.Text = append(text, strings.Repeat("Z", record.Padding)...)[:len(text)]
	return built.Take(rows, arena)
}

type kernels struct {
	lower, upper *Case
	*Splitter
}

func newKernels() kernels { return kernels{LowerCase(), UpperCase(), NewSplitter()} }

func (k kernels) check(t *testing.T, input *record.Column, arena *record.Arena) {
	t.Helper()
	lowered, raised := k.lower.Convert(*input, arena), k.upper.Convert(*input, arena)
	lists, lengths := k.Words(*input, arena), Lengths(input, arena)
	for row := range input.Spans {
		value := string(input.Bytes(row))
		var words []string
		for _, item := range lists.Items[lists.Spans[row].Start:lists.Spans[row].End] {
			words = append(words, string(lists.Text[item.Start:item.End]))
		}
		if input.IsNull(row) {
			if len(words) > 0 || !lowered.IsNull(row) || !lists.IsNull(row) {
				t.Fatalf("row %d is no longer null, or has the words %q", row, words)
			}
			continue
		}
		if want := strings.FieldsFunc(value, func(r rune) bool { return !isLetterOrMark(r) }); !slices.Equal(words, want) {
			t.Fatalf("the words of %q are %q, not %q", value, want, words)
		}
		if got := string(lowered.Bytes(row)); got != strings.ToLower(value) {
			t.Fatalf("%q was lowered to %q", value, got)
		}
		if got := string(raised.Bytes(row)); got != strings.ToUpper(value) {
			t.Fatalf("%q was raised to %q", value, got)
		}
		if int(lengths[row]) != utf8.RuneCountInString(value) {
			t.Fatalf("%q does not have %d characters", value, lengths[row])
		}
	}
}

func TestKernelsMatchTheStandardLibrary(t *testing.T) {
	pieces := []string{"a", "Word", " ", ", ", "É", "é", "“", "7", "МИР", "字", "𐐀", "😀", "\x00", "@[`{", "İ", "Ⱥ", "K"}
	var arena record.Arena
	k := newKernels()
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		usable, values := pieces[:1+random.IntN(len(pieces))], make([]string, random.IntN(40))
		var rows []uint32
		for row := range values {
			for range random.IntN(1 << random.IntN(7)) {
				values[row] += usable[random.IntN(len(usable))]
			}
			switch seed % 4 {
			case 0:
				rows = append(rows, uint32(random.IntN(len(values))))
			case 1:
				rows = append(rows, uint32(row))[:len(rows)+random.IntN(2)]
			default:
				rows = append(rows, uint32(row))
			}
		}
		gaps := []string{"", "\n", "gap", "\xe2\x80", strings.Repeat("far ", 200)}
		input := column(values, gaps[random.IntN(len(gaps))], rows, &arena)
		if seed%3 == 0 {
			for range rows {
				input.Nulls = append(input.Nulls, random.IntN(3) == 0)
			}
		}
		k.check(t, &input, &arena)
		arena.Reset()
	}
}

func TestEveryCharacter(t *testing.T) {
	var arena record.Arena
	k := newKernels()
	for first := rune(0); first < 0x20000; first += 8 {
		input := column([]string{string([]rune{first, first + 1, first + 2, first + 3, first + 4, first + 5, first + 6, first + 7})},
			"", []uint32{0}, &arena)
		k.check(t, &input, &arena)
		arena.Reset()
	}
}

func FuzzLines(f *testing.F) {
	f.Add("One\r\n\r\n\ntwo İ “three”\r\r")
	k := newKernels()
	f.Fuzz(func(t *testing.T, source string) {
		var arena record.Arena
		source = strings.ToValidUTF8(source, "?") + "\n"
		text := arena.Text(len(source))
		copy(text, source)
		lines := record.Column{Type: record.String, Text: text, Spans: Lines(text, &arena)}
		row := 0
		for line := range strings.Lines(source) {
			if want := strings.TrimSuffix(line[:len(line)-1], "\r"); string(lines.Bytes(row)) != want {
				t.Fatalf("line %d is %q, not %q", row, want, lines.Bytes(row))
			}
			row++
		}
		k.check(t, &lines, &arena)
	})
}

func BenchmarkKernels(b *testing.B) {
	k := newKernels()
	for name, line := range map[string]string{
		"ascii":  "Queues are bounded, so a slow sink slows the source.\r\n",
		"quoted": "“Queues are bounded,” she said, “so it’s flat.”\n",
		"greek":  "Οι ουρές έχουν όριο και η μνήμη μένει σταθερή.\n",
	} {
		var arena record.Arena
		source := strings.Repeat(line, 2000)
		text := arena.Text(len(source))
		copy(text, source)
		mark := arena.Mark()
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				lowered := k.lower.Convert(record.Column{Type: record.String, Text: text, Spans: Lines(text, &arena)}, &arena)
				k.Words(lowered, &arena)
				arena.Release(mark)
			}
		})
	}
}
