package expression

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	tooLong    failure = "more than 16 MiB of text for one record, or 1024 MiB for one batch,"
	outOfRange failure = "a time is outside the years 1678 to 2261"
	nowhere    failure = "a latitude is beyond 90 degrees or a longitude beyond 180"
)

func stringTwins() meanings {
	const spaces = " \n"
	padding := func(join func(s, fill string) string) func(arguments) any {
		return func(a arguments) any {
			s, n := a.runes(), a.count(1, maxStringBytes+99)
			if n > len(s) && a[2] != "" && n > maxStringBytes {
				return tooLong
			} else if n <= len(s) || a[2] == "" {
				return string(s[:min(n, len(s))])
			}
			return join(string(s), string([]rune(strings.Repeat(a.text(2), n))[:n-len(s)]))
		}
	}
	trimming := func(trim func(s, characters string) string) func(arguments) any {
		return func(a arguments) any { return trim(a.text(0), append(a, spaces).text(1)) }
	}
	return meanings{
		"len": func(a arguments) any { return naiveLength(a[0], nil) },
		"instr": func(a arguments) any {
			for at := range len(a.runes()) + 1 {
				if strings.HasPrefix(string(a.runes()[at:]), a.text(1)) {
					return int64(at + 1)
				}
			}
			return int64(0)
		},
		"substring": func(a arguments) any {
			s := a.runes()
			if from := min(max(a.int(1), -99), 99); from < 0 {
				s = s[max(len(s)+int(from), 0):]
			} else {
				s = s[min(max(int(from)-1, 0), len(s)):]
			}
			return string(s[:a.count(2, len(s))])
		},
		"left":  func(a arguments) any { return string(a.runes()[:a.count(1, len(a.runes()))]) },
		"right": func(a arguments) any { return string(a.runes()[len(a.runes())-a.count(1, len(a.runes())):]) },
		"trim":  trimming(strings.Trim), "ltrim": trimming(strings.TrimLeft), "rtrim": trimming(strings.TrimRight),
		"trimPrefix": trimming(strings.TrimPrefix), "trimSuffix": trimming(strings.TrimSuffix),
		"lower": func(a arguments) any { return strings.ToLower(a.text(0)) },
		"upper": func(a arguments) any { return strings.ToUpper(a.text(0)) },
		"concat": func(a arguments) any {
			var parts []string
			for _, v := range a {
				parts = append(parts, naiveString(v))
			}
			return strings.Join(parts, "")
		},
		"replace": func(a arguments) any {
			if a[1] == "" {
				return a[0]
			}
			return strings.ReplaceAll(a.text(0), a.text(1), a.text(2))
		},
		"repeat": func(a arguments) any {
			if a[0] != "" && a.int(1) > maxStringBytes {
				return tooLong
			}
			return strings.Repeat(a.text(0), a.count(1, 99))
		},
		"reverse": func(a arguments) any {
			s := a.runes()
			slices.Reverse(s)
			return string(s)
		},
		"lpad":   padding(func(s, fill string) string { return fill + s }),
		"rpad":   padding(func(s, fill string) string { return s + fill }),
		"md5":    func(a arguments) any { return fmt.Sprintf("%x", md5.Sum([]byte(a.text(0)))) },
		"sha256": func(a arguments) any { return fmt.Sprintf("%x", sha256.Sum256([]byte(a.text(0)))) },
		"words":  func(a arguments) any { return naiveWords(a.text(0)) },
		"split":  func(a arguments) any { return strings.Split(a.text(0), a.text(1)) },
		"join":   func(a arguments) any { return strings.Join(a.list(0), a.text(1)) },
		"get":    func(a arguments) any { return naiveIndex(a.list(0), a.int(1)) },
	}
}

func naiveIndex(items []string, index int64) any {
	for at, item := range items {
		if int64(at) == index || int64(at-len(items)) == index {
			return item
		}
	}
	return nil
}

func naiveString(v any) string {
	switch v := v.(type) {
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case float64:
		spelled, _ := json.Marshal(v)
		return string(spelled)
	}
	return fmt.Sprint(v)
}

func searchTwins() meanings {
	pattern := func(a arguments) *regexp.Regexp { return regexp.MustCompile(a.text(1)) }
	groups := func(a arguments, most int) []string {
		found := []string{}
		for _, match := range pattern(a).FindAllStringSubmatchIndex(a.text(0), most) {
			if at := match[2*a.int(2):]; at[0] >= 0 {
				found = append(found, a.text(0)[at[0]:at[1]])
			}
		}
		return found
	}
	address := func(a arguments) *url.URL {
		parsed, _ := url.Parse(a.text(0))
		return parsed
	}
	return meanings{
		"regexMatch":      func(a arguments) any { return pattern(a).MatchString(a.text(0)) },
		"regexExtract":    func(a arguments) any { return naiveIndex(groups(a, 1), 0) },
		"regexExtractAll": func(a arguments) any { return groups(a, -1) },
		"regexReplace":    func(a arguments) any { return pattern(a).ReplaceAllString(a.text(0), a.text(2)) },
		"regexSplit":      func(a arguments) any { return pattern(a).Split(a.text(0), -1) },
		"urlHost": func(a arguments) any {
			if host := strings.TrimSuffix(address(a).Host, ":"+address(a).Port()); host != "" {
				return host
			}
			return nil
		},
		"urlPath":      func(a arguments) any { return address(a).Path },
		"urlParameter": func(a arguments) any { return naiveIndex(address(a).Query()[a.text(1)], 0) },
		"urlDecode": func(a arguments) any {
			if decoded, err := url.QueryUnescape(a.text(0)); err == nil {
				return string([]rune(decoded))
			}
			return a[0]
		},
	}
}

func numberTwins() meanings {
	curve := func(f func(float64) float64) func(arguments) any {
		return func(a arguments) any {
			if y := f(a.float(0)); !math.IsInf(y, 0) && !math.IsNaN(y) {
				return nearly(y)
			}
			return failure("the result is not a finite number")
		}
	}
	centre := func(side int) func(arguments) any {
		return func(a arguments) any {
			if !regexp.MustCompile("^(?i)[0-9b-hjkmnp-z]{1,12}$").MatchString(a.text(0)) {
				return failure("a string is not a geohash")
			}
			low, high := [2]float64{-180, -90}, [2]float64{180, 90}
			for at := range 5 * len(a.text(0)) {
				middle := (low[at%2] + high[at%2]) / 2
				if strings.IndexByte(geohashDigits, strings.ToLower(a.text(0))[at/5])>>(4-at%5)&1 == 1 {
					low[at%2] = middle
				} else {
					high[at%2] = middle
				}
			}
			return (low[side] + high[side]) / 2
		}
	}
	return meanings{
		"abs(n int)": func(a arguments) any { return naiveInts("*", a.int(0), a.int(0)>>63|1) },
		"sign":       func(a arguments) any { return int64(exact(a[0]).Sign()) },
		"round": func(a arguments) any {
			scale, _ := new(big.Rat).SetString(fmt.Sprint("1e", a[1]))
			written, _ := new(big.Rat).SetString(fmt.Sprint(a[0]))
			whole, _ := new(big.Rat).SetString(written.Mul(written, scale).FloatString(0))
			rounded, _ := whole.Quo(whole, scale).Float64()
			if math.Abs(rounded) > 1e15 {
				return nearly(rounded)
			}
			return rounded
		},
		"div": func(a arguments) any {
			if rest, ok := naiveInts("%%", a.int(0), a.int(1)).(int64); !ok {
				return failure("division by zero")
			} else if a.int(1) != -1 {
				return (a.int(0) - rest) / a.int(1)
			}
			return naiveInts("-", 0, a.int(0))
		},
		"mod(n int, m int)": func(a arguments) any { return naiveInts("%%", a.int(0), a.int(1)) },
		"mod": func(a arguments) any {
			if a.float(1) == 0 {
				return failure("division by zero")
			}
			return math.Mod(a.float(0), a.float(1))
		},
		"bitand": func(a arguments) any { return a.int(0) &^ ^a.int(1) },
		"bitor":  func(a arguments) any { return ^(^a.int(0) & ^a.int(1)) },
		"bitxor": func(a arguments) any { return (a.int(0) | a.int(1)) - a.int(0)&a.int(1) },
		"pow":    func(a arguments) any { return naiveFloats("**", a[0], a[1]) },
		"atan2":  func(a arguments) any { return math.Atan2(a.float(0), a.float(1)) },
		"pi":     func(arguments) any { return math.Pi },
		"abs":    curve(math.Abs), "floor": curve(math.Floor), "ceil": curve(math.Ceil), "sqrt": curve(math.Sqrt),
		"exp": curve(math.Exp), "log2": curve(math.Log2), "sin": curve(math.Sin), "cos": curve(math.Cos),
		"tan": curve(math.Tan), "asin": curve(math.Asin), "acos": curve(math.Acos), "atan": curve(math.Atan),
		"ln":       curve(func(x float64) float64 { return math.Log2(x) * math.Ln2 }),
		"log10":    curve(func(x float64) float64 { return math.Log2(x) / math.Log2(10) }),
		"radians":  curve(func(x float64) float64 { return x / 180 * math.Pi }),
		"degrees":  curve(func(x float64) float64 { return x / math.Pi * 180 }),
		"distance": naiveDistance, "cellLat": centre(1), "cellLon": centre(0),
		"cell": func(a arguments) any {
			if math.Abs(a.float(0)) > 90 || math.Abs(a.float(1)) > 180 {
				return nowhere
			}
			return naiveCell(a.float(0), a.float(1), int(a.int(2)))
		},
	}
}

// naiveDistance measures the angle between two points in space.
func naiveDistance(a arguments) any {
	var points [2][3]float64
	for i := range points {
		lat, lon := a.float(2*i), a.float(2*i+1)
		if math.Abs(lat) > 90 || math.Abs(lon) > 180 {
			return nowhere
		}
		lat, lon = lat*math.Pi/180, lon*math.Pi/180
		points[i] = [3]float64{math.Cos(lat) * math.Cos(lon), math.Cos(lat) * math.Sin(lon), math.Sin(lat)}
	}
	var apart, together float64
	for axis := range 3 {
		apart, together = math.Hypot(apart, points[0][axis]-points[1][axis]), math.Hypot(together, points[0][axis]+points[1][axis])
	}
	return nearly(2 * math.Atan2(apart, together) * 6371008.8)
}

func naiveCell(lat, lon float64, digits int) string {
	place, low, high := [2]float64{lon, lat}, [2]float64{-180, -90}, [2]float64{180, 90}
	cell := make([]byte, digits)
	for at := range 5 * digits {
		cell[at/5] *= 2
		if middle := (low[at%2] + high[at%2]) / 2; place[at%2] >= middle {
			low[at%2] = middle
			cell[at/5]++
		} else {
			high[at%2] = middle
		}
	}
	for i, digit := range cell {
		cell[i] = geohashDigits[digit]
	}
	return string(cell)
}

func (a arguments) zone() *time.Location {
	zone, err := time.LoadLocation(a.text(len(a) - 1))
	if err != nil {
		return time.FixedZone("", -(3*60+30)*60)
	}
	return zone
}

func naiveTime(moment time.Time, err error) any {
	switch {
	case err != nil:
		return failure("a value is not a time of the expected layout")
	case !moment.After(time.Unix(0, math.MinInt64)) || moment.After(time.Unix(0, math.MaxInt64)):
		return outOfRange
	}
	return moment.UTC()
}

func naiveNanos(unit any) *big.Int {
	return big.NewInt(map[any]int64{"nanosecond": 1, "millisecond": 1e6, "second": 1e9, "minute": 60e9, "hour": 3600e9}[unit])
}

func naiveAdd(unit any, n int64, t time.Time) any {
	if nanos := naiveNanos(unit); nanos.Sign() > 0 {
		if nanos.Mul(nanos, big.NewInt(n)).Add(nanos, big.NewInt(t.UnixNano())); nanos.IsInt64() {
			return naiveTime(time.Unix(0, nanos.Int64()), nil)
		}
		return outOfRange
	}
	if n == 0 {
		return t.UTC()
	} else if n < -1e6 || n > 1e6 {
		return outOfRange
	}
	months := int(n) * map[any]int{"month": 1, "quarter": 3, "year": 12}[unit]
	days := int(n) * map[any]int{"day": 1, "week": 7}[unit]
	date := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
	for months != 0 && date.AddDate(0, months, days).Day() != t.Day()+days {
		days--
	}
	return naiveTime(t.AddDate(0, months, days), nil)
}

// naiveTruncate searches for the first moment that is spelled like t, as far as the unit goes.
func naiveTruncate(a arguments) any {
	t := a.time(1).In(a.zone())
	if length := time.Duration(naiveNanos(a[0]).Int64()); length > 0 {
		return t.Add(-(time.Duration(60*t.Minute()+t.Second())*time.Second + time.Duration(t.Nanosecond())) % length).UTC()
	}
	spell := func(second int64) string {
		moment := time.Unix(second, 0).In(t.Location())
		year, week := moment.ISOWeek()
		return map[any]string{
			"day": moment.Format(time.DateOnly), "week": fmt.Sprint(year, week), "month": moment.Format("2006-01"),
			"quarter": fmt.Sprint(moment.Year(), (moment.Month()-1)/3), "year": moment.Format("2006"),
		}[a[0]]
	}
	start, wanted := t.Unix(), spell(t.Unix())
	for step := int64(1 << 25); step > 0; step /= 2 {
		if spell(start-step) == wanted {
			start -= step
		}
	}
	return time.Unix(start, 0).UTC()
}

func naiveDifference(a arguments) any {
	from, to, sign := a.time(1), a.time(2), int64(1)
	if to.Before(from) {
		from, to, sign = to, from, -1
	}
	if nanos := naiveNanos(a[0]); nanos.Sign() > 0 {
		gap := big.NewInt(to.UnixNano())
		if gap.Sub(gap, big.NewInt(from.UnixNano())).Quo(gap, nanos); gap.IsInt64() {
			return sign * gap.Int64()
		}
		return failure("integer overflow")
	}
	const wall = "2006-01-02 15:04:05.000000000"
	from, _ = time.Parse(wall, from.In(a.zone()).Format(wall))
	to, _ = time.Parse(wall, to.In(a.zone()).Format(wall))
	var count int64
	for step := int64(1 << 18); step > 0; step /= 2 {
		if reached, ok := naiveAdd(a[0], count+step, from).(time.Time); ok && !reached.After(to) {
			count += step
		}
	}
	return sign * count
}

func timeTwins() meanings {
	part := func(of func(time.Time) int) func(arguments) any {
		return func(a arguments) any { return int64(of(a.time(0).In(a.zone()))) }
	}
	spelled := func(layout string) func(arguments) any {
		return part(func(t time.Time) int {
			number, _ := strconv.Atoi(t.Format(layout))
			return number
		})
	}
	return meanings{
		"year": spelled("2006"), "month": spelled("01"), "day": spelled("02"), "dayOfYear": spelled("002"),
		"hour": spelled("15"), "minute": spelled("04"), "second": spelled("05"),
		"quarter": part(func(t time.Time) int { return int("_111222333444"[t.Month()] - '0') }),
		"weekday": part(func(t time.Time) int { return strings.Index("___MonTueWedThuFriSatSun", t.Format("Mon")) / 3 }),
		"week": part(func(t time.Time) int {
			_, week := t.ISOWeek()
			return week
		}),
		"dateTrunc": naiveTruncate, "dateDiff": naiveDifference,
		"dateAdd":    func(a arguments) any { return naiveAdd(a[0], a.int(1), a.time(2).In(a.zone())) },
		"duration":   func(a arguments) any { return map[any]float64{"90s": 90, "1h30m": 5400, "250ms": 0.25}[a[0]] },
		"formatTime": func(a arguments) any { return a.time(0).In(a.zone()).Format(a.text(1)) },
		"parseTime":  func(a arguments) any { return naiveTime(time.ParseInLocation(a.text(1), a.text(0), a.zone())) },
		"epoch": func(a arguments) any {
			return new(big.Int).Div(big.NewInt(a.time(0).UnixNano()), naiveNanos(a[1])).Int64()
		},
		"fromEpoch": func(a arguments) any { return naiveAdd(a[1], a.int(0), time.Unix(0, 0)) },
	}
}

// naiveChildren returns the keys and the values of an object, or the elements of an array.
func naiveChildren(value string) (keys, values []string) {
	decoder := json.NewDecoder(strings.NewReader(value))
	opening, _ := decoder.Token()
	if opening == json.Delim('{') {
		keys = []string{}
	} else if opening != json.Delim('[') {
		return nil, nil
	}
	for values = []string{}; decoder.More(); {
		if keys != nil {
			key, _ := decoder.Token()
			keys = append(keys, key.(string))
		}
		var child json.RawMessage
		_ = decoder.Decode(&child)
		values = append(values, string(child))
	}
	return keys, values
}

func naiveContent(value string) string {
	content := value
	_ = json.Unmarshal([]byte(value), &content) // It leaves all but a string alone.
	return content
}

func naiveNumber(s string, whole bool) any {
	if !regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`).MatchString(s) {
		return failure("a value is not a number")
	}
	number, _ := new(big.Rat).SetString(s)
	nearest, _ := number.Float64()
	if truncated := new(big.Int).Quo(number.Num(), number.Denom()); whole && truncated.IsInt64() {
		return truncated.Int64()
	} else if math.IsInf(nearest, 0) {
		return failure("the result is not a finite number")
	} else if whole {
		return failure("integer overflow")
	}
	return nearest
}

func conversionTwins() meanings {
	nullable := func(child any) any { return map[bool]any{false: child}[child == "null"] }
	twins := meanings{
		"int(n int)": func(a arguments) any { return a[0] }, "float(x float)": func(a arguments) any { return a[0] },
		"bool(b bool)":   func(a arguments) any { return a[0] },
		"int(x float)":   func(a arguments) any { return naiveNumber(exact(a[0]).Text('f', 9), true) },
		"int(b bool)":    func(a arguments) any { return map[any]int64{true: 1}[a[0]] },
		"bool(n int)":    func(a arguments) any { return a.int(0) != 0 },
		"string":         func(a arguments) any { return naiveString(a[0]) },
		"string(j json)": func(a arguments) any { return naiveContent(a.text(0)) },
		"json": func(a arguments) any {
			var compact bytes.Buffer
			if json.Compact(&compact, []byte(a.text(0))) != nil {
				return failure("a string is not valid JSON")
			}
			return nullable(compact.String())
		},
		"get(j json, key string)": func(a arguments) any {
			if keys, values := naiveChildren(a.text(0)); slices.Contains(keys, a.text(1)) {
				slices.Reverse(keys)
				return nullable(values[len(keys)-1-slices.Index(keys, a.text(1))])
			}
			return nil
		},
		"get(j json, index int)": func(a arguments) any {
			if keys, values := naiveChildren(a.text(0)); keys == nil {
				return nullable(naiveIndex(values, a.int(1)))
			}
			return nil
		},
		"len(j json)": func(a arguments) any {
			_, values := naiveChildren(a.text(0))
			return map[bool]any{true: int64(len(values))}[values != nil]
		},
		"keys": func(a arguments) any {
			keys, _ := naiveChildren(a.text(0))
			return map[bool]any{true: keys}[keys != nil]
		},
		"items": func(a arguments) any {
			keys, values := naiveChildren(a.text(0))
			for i, value := range values {
				values[i] = naiveContent(value)
			}
			return map[bool]any{true: values}[keys == nil && values != nil]
		},
	}
	for name, read := range naiveReaders() {
		twins[name+"(s string)"] = func(a arguments) any { return read(strings.TrimSpace(a.text(0))) }
		twins[name+"(j json)"] = func(a arguments) any { return read(strings.TrimSpace(naiveContent(a.text(0)))) }
	}
	return twins
}

func naiveReaders() map[string]func(string) any {
	return map[string]func(string) any{
		"int":   func(s string) any { return naiveNumber(s, true) },
		"float": func(s string) any { return naiveNumber(s, false) },
		"bool": func(s string) any {
			if truth, ok := map[string]bool{"true": true, "1": true, "false": false, "0": false}[strings.ToLower(s)]; ok {
				return truth
			}
			return failure("a value is not true or false")
		},
		"time": func(s string) any {
			for _, layout := range []string{time.DateOnly, time.DateTime} {
				if moment, err := time.Parse(layout, s); err == nil {
					return naiveTime(moment, nil)
				}
			}
			return naiveTime(time.Parse(time.RFC3339, s))
		},
	}
}

func choiceTwins() meanings {
	return meanings{
		"coalesce": func(a arguments) any {
			return append(slices.DeleteFunc(a, func(v any) bool { return v == nil }), nil)[0]
		},
		"nullIf":   func(a arguments) any { return map[bool]any{false: a[0]}[a[0] == a[1]] },
		"least":    func(a arguments) any { return slices.MinFunc(a, naiveCompare) },
		"greatest": func(a arguments) any { return slices.MaxFunc(a, naiveCompare) },
		"try":      func(a arguments) any { return a[0] },
	}
}
