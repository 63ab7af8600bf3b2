package format

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// benchmarkDecoder decodes text in chunks of the size that a source cuts.
func benchmarkDecoder(b *testing.B, decoder Decoder, text string) {
	b.Helper()
	const chunkBytes = 128 << 10
	var origins []record.Origin
	for rest := text; rest != ""; {
		end := min(chunkBytes, len(rest)-1)
		end += strings.IndexByte(rest[end:], '\n') + 1
		origins, rest = append(origins, originOf(rest[:end])), rest[end:]
	}
	var arena record.Arena
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		for _, origin := range origins {
			arena.Reset()
			if _, failures := decoder.Decode(origin, &arena); failures != nil {
				b.Fatal(failures[0])
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*strings.Count(text, "\n")), "ns/line")
}

func BenchmarkDecodeJSON(b *testing.B) {
	m := jsonMaker{rand.New(rand.NewPCG(1, 1))}
	words := func(choices ...string) string { return m.repeat(40, " ", func() string { return m.pick(choices...) }) }
	textFields := []pipeline.SourceField{field("id", record.Int), field("text", record.String)}
	for _, shape := range []struct {
		name   string
		fields []pipeline.SourceField
		line   func() string
	}{
		{"short", []pipeline.SourceField{field("k", record.String), field("v", record.Int)}, func() string {
			return fmt.Sprintf(`{"k":"u%d","v":%d}`, m.IntN(2000), m.IntN(200))
		}},
		{"spaced", []pipeline.SourceField{field("at", record.Time), field("value", record.Float)}, func() string {
			return fmt.Sprintf(`{"sensor": "s%d", "at": "2024-05-06T07:08:%02d.250Z", "value": %.2f, "ok": true, "unit": "kPa"}`,
				m.IntN(2000), m.IntN(60), 200*m.Float64())
		}},
		{"wide", []pipeline.SourceField{field("column_017", record.Int), field("column_090", record.Int)}, func() string {
			members := make([]string, 100)
			for i := range members {
				members[i] = fmt.Sprintf(`"column_%03d":%d`, i, m.IntN(2000))
			}
			return "{" + strings.Join(members, ",") + "}"
		}},
		{"nested", []pipeline.SourceField{field("user.address.city", record.String), field("id", record.Int)}, func() string {
			return fmt.Sprintf(`{"id":%d,"user":{"name":"u%d","address":{"city":"c%d","position":[%f,%f]}},"tags":[%s]}`,
				m.Int32(), m.IntN(2000), m.IntN(200), m.Float64(), m.Float64(),
				m.repeat(4, ",", func() string { return `{"name":"tag","weight":1}` }))
		}},
		{"cyrillic", textFields, func() string {
			return fmt.Sprintf(`{"id":%d,"text":"%s"}`, m.Int32(), words("слово", "и", "предложение"))
		}},
		{"escaped", textFields, func() string {
			return fmt.Sprintf(`{"id":%d,"text":"%s"}`, m.Int32(), words(`\u0441\u043b\u043e\u0432\u043e`, `\u0438`, `\u65e5\u672c`))
		}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			var text strings.Builder
			for text.Len() < 4<<20 {
				text.WriteString(shape.line() + "\n")
			}
			benchmarkDecoder(b, jsonDecoderOf(shape.fields...), text.String())
		})
	}
}

func BenchmarkEncodeJSON(b *testing.B) {
	schema := record.Schema{
		{Name: "subreddit", Type: record.String}, {Name: "window_start", Type: record.Time}, {Name: "window_end", Type: record.Time},
		{Name: "comments", Type: record.Int}, {Name: "score", Type: record.Int},
	}
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for row := range 4096 {
		start := 60 * (19e6 + row)
		fmt.Fprintf(&text, `{"subreddit":"reddit%d","window_start":%d,"window_end":%d,"comments":%d,"score":%d}`+"\n",
			random.IntN(2000), start, start+60, random.IntN(30), random.IntN(500)-50)
	}
	batch, _ := decoderOfSchema(schema).Decode(originOf(text.String()), new(record.Arena))
	encoder := NewEncoder(pipeline.JSON, schema)
	out := encoder.Append(nil, &batch)
	b.SetBytes(int64(len(out)))
	b.ReportAllocs()
	for b.Loop() {
		out = encoder.Append(out[:0], &batch)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Rows), "ns/row")
}
