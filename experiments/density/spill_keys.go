package density

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
)

// Keys are of one length, and too long for the engine to pack: keyPrefix, and their number plus firstKey.
const keyPrefix, firstKey = "device-", 10_000_000_000

// zipfKeys is an input and the naive twin of its totals. Each key comes once, and
// as many records again are drawn by Zipf's law with exponent 1. All are shuffled.
type zipfKeys struct {
	records int
	totals  []keyTotal
}

type keyTotal struct {
	count, sum uint32
	low, high  uint8
}

func (t keyTotal) with(value uint8) keyTotal {
	if t.count == 0 {
		t.low = value
	}
	return keyTotal{t.count + 1, t.sum + uint32(value), min(t.low, value), max(t.high, value)}
}

func newZipfKeys(keys int) *zipfKeys {
	return &zipfKeys{records: 2 * keys, totals: make([]keyTotal, keys)}
}

func (z *zipfKeys) write(path string) error {
	const values = 100
	random, keys := rand.New(rand.NewPCG(1, 1)), make([]uint32, z.records)
	for key := range z.totals {
		keys[2*key], keys[2*key+1] = uint32(key), uint32(math.Pow(float64(len(z.totals)), random.Float64()))-1
	}
	random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	for _, key := range keys {
		value := random.Uint32N(values)
		z.totals[key] = z.totals[key].with(uint8(value))
		line := strconv.AppendInt(append(out.AvailableBuffer(), `{"key":"`+keyPrefix...), firstKey+int64(key), 10)
		line = strconv.AppendInt(append(line, `","value":`...), int64(value), 10)
		_, _ = out.Write(append(line, "}\n"...)) // Flush reports it.
	}
	return errors.Join(out.Flush(), file.Close())
}

// countWrong returns how many keys have a last row that is not the twin's, or a row that counts no more than the one before.
func (z *zipfKeys) countWrong(path string) (wrong int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	last, lines := make([]keyTotal, len(z.totals)), bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), 0)
	for lines.Scan() {
		row, isRow := bytes.CutPrefix(lines.Bytes(), []byte(keyPrefix))
		if !isRow {
			continue
		}
		var numbers [5]int
		for i := range numbers {
			var field []byte
			field, row, _ = bytes.Cut(row, []byte(","))
			numbers[i], _ = strconv.Atoi(string(field)) // A zero is wrong enough.
		}
		if key := numbers[0] - firstKey; key < 0 || key >= len(last) || numbers[1] <= int(last[key].count) {
			wrong++
		} else {
			last[key] = keyTotal{uint32(numbers[1]), uint32(numbers[2]), uint8(numbers[3]), uint8(numbers[4])}
		}
	}
	for key, total := range z.totals {
		if last[key] != total {
			wrong++
		}
	}
	return wrong, lines.Err()
}
