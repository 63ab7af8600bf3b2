package sweep

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tsalps/tsalps/experiments/bench"
)

// lineMaker appends a record, without its newline.
type lineMaker func(dst []byte, random *rand.Rand) []byte

// input is a kind of input, with a job that spends its time on what is odd about it.
type input struct {
	name    string
	packing packing
	line    lineMaker
	// read has our settings for the source, and columns Flink's.
	read, columns string
	steps         []string
	// sql reads the table t.
	sql string
}

// inputs starts with the plain one, of which most of the others change one thing.
func inputs() []input {
	latin, cyrillic, chinese := newLanguage('a', 26, 6), newLanguage('А', 64, 6), newLanguage('一', 3000, 2)
	plain := func(dst []byte, random *rand.Rand) []byte {
		dst = fmt.Appendf(dst, `{"k":"key-%d","v":%d,"body":"`, random.IntN(1000), random.IntN(1000))
		return append(latin.appendWords(dst, random, 10), `"}`...)
	}
	var columns strings.Builder
	for i := range 100 {
		fmt.Fprintf(&columns, `"count_%d":%d,"label_%[1]d":"%[3]s",`, i, i*i*i, latin[i])
	}
	return []input{
		totals("plain", oneFile, plain),
		totals("many-keys", oneFile, keyed(`{"k":"user-%d","v":%d,"note":"hardly any key comes twice"}`, 1e9)),
		totals("long-keys", oneFile, keyed(`{"k":"https://example.org/`+strings.Repeat("folder/", 30)+`%d","v":%d}`, 20_000)),
		totals("wide", oneFile, keyed("{"+columns.String()+`"k":"key-%d","v":%d}`, 1000)),
		nested(),
		words("escaped", cyrillic.escaped()), words("cyrillic", cyrillic), words("chinese", chinese),
		times(), pattern(plain),
		totals("small-files", smallFiles, plain),
		totals("gzip", oneArchive, plain),
	}
}

// keyed fills a format with the number of a key, and a value.
func keyed(format string, keys int) lineMaker {
	return func(dst []byte, random *rand.Rand) []byte {
		return fmt.Appendf(dst, format, random.IntN(keys), random.IntN(1000))
	}
}

const sumByKey = "aggregate: {by: [k], compute: {records: count(), total: sum(v)}}"

func totals(name string, packing packing, line lineMaker) input {
	return input{
		name: name, packing: packing, line: line, read: "fields: {k: string, v: int}", columns: "k STRING, v BIGINT",
		steps: []string{sumByKey}, sql: "SELECT k, COUNT(*) AS records, SUM(v) AS total FROM t GROUP BY k",
	}
}

func nested() input {
	const depth = 12
	around := func(before, inside, after string) string {
		return strings.Repeat(before, depth) + inside + strings.Repeat(after, depth)
	}
	in := totals("nested", oneFile, keyed(around(`{"tags":["new",{"at":[1,2.5]}],"a":`, `{"k":"key-%d","v":%d}`, "}"), 1000))
	in.read = fmt.Sprintf("fields: {k: {type: string, path: %sk}, v: {type: int, path: %[1]sv}}", around("a.", "", ""))
	in.columns = around("a ROW<", in.columns, ">")
	in.sql = strings.Replace(in.sql, "FROM t", fmt.Sprintf("FROM (SELECT t.%sk, t.%[1]sv FROM t)", around("a.", "", "")), 1)
	return in
}

func words(name string, from language) input {
	return input{
		name: name, read: "fields: {body: string}", columns: "body STRING",
		line: func(dst []byte, random *rand.Rand) []byte {
			return append(from.appendWords(append(dst, `{"body":"`...), random, 12), `"}`...)
		},
		steps: []string{"flatmap: {word: words(lower(body))}", "aggregate: {by: [word], compute: {uses: count()}}"},
		sql:   "SELECT word, COUNT(*) AS uses FROM t CROSS JOIN UNNEST(SPLIT(LOWER(body), ' ')) AS w (word) GROUP BY word",
	}
}

func times() input {
	return input{
		name: "times", read: "fields: {k: int, seen: time}", columns: "k BIGINT, seen TIMESTAMP(3)",
		line: func(dst []byte, random *rand.Rand) []byte {
			dst = fmt.Appendf(dst, `{"k":%d,"seen":"`, random.IntN(1000))
			return append(time.UnixMilli(random.Int64N(2e12)).UTC().AppendFormat(dst, time.DateTime+".000"), `"}`...)
		},
		steps: []string{"aggregate: {by: [k], compute: {latest: max(seen)}}"},
		sql:   "SELECT k, MAX(seen) AS latest FROM t GROUP BY k",
	}
}

func pattern(line lineMaker) input {
	const wanted = `(\w+)[aeiou] [x-z]`
	return input{
		name: "regex", line: line, read: "fields: {body: string, v: int}", columns: "body STRING, v BIGINT",
		steps: []string{"map: {k: 'regexExtract(body, `" + wanted + "`, 1)'}", sumByKey},
		sql: `SELECT k, COUNT(*) AS records, SUM(v) AS total
			FROM (SELECT REGEXP_EXTRACT(body, '` + wanted + `', 1) AS k, v FROM t) GROUP BY k`,
	}
}

func (in input) job(path string) bench.Job {
	file := fmt.Appendf(nil, "name: sweep\nsteps:\n  - read: {url: %q, %s}\n  - %s\n  - write: {url: %s}\n",
		path, in.read, strings.Join(in.steps, "\n  - "), bench.Output)
	return bench.Job{Name: in.name, File: file}
}
