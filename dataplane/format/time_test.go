package format

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata" // the tests must not depend on the machine's zones
)

func TestParseTime(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		text, layout string
		inParis      bool
		want         string
		problem      problem
	}{
		{text: "2024-02-29", want: "2024-02-29T00:00:00Z"},
		{text: "2024-02-29 01:02:03", want: "2024-02-29T01:02:03Z"},
		{text: "2024-02-29t01:02:03.1234567899z", want: "2024-02-29T01:02:03.123456789Z"},
		{text: "2024-02-29 01:02:03.5 -0130", want: "2024-02-29T02:32:03.5Z"},
		{text: "2024-02-29 01:02:03+02", want: "2024-02-28T23:02:03Z"},
		{text: "2024-02-29 01:02", want: "2024-02-29T01:02:00Z"},
		{text: "2024-02-29T01:02+01:00", want: "2024-02-29T00:02:00Z"},
		{text: "2024-02-29 01:02:03,25", want: "2024-02-29T01:02:03.25Z"},
		{text: "2024-02-29 01:02:03 UTC", inParis: true, want: "2024-02-29T01:02:03Z"},
		{text: "2024-02-29 01:02:03 PST", problem: notTime},
		{text: "2024-02-29 13:02 PM", problem: notTime},
		{text: "2024-02-29 01:02:3", problem: notTime},
		{text: "2024-02-29 01:02.5", problem: notTime},
		{text: "2016-12-31T23:59:60Z", want: "2017-01-01T00:00:00Z"},
		{text: "2024-07-01 12:00:00", inParis: true, want: "2024-07-01T10:00:00Z"},
		{text: "2024-07-01T12:00:00Z", inParis: true, want: "2024-07-01T12:00:00Z"},
		{text: "1700000000", inParis: true, want: "2023-11-14T22:13:20Z"},
		{text: "1700000000123", want: "2023-11-14T22:13:20.123Z"},
		{text: "1700000000123456", want: "2023-11-14T22:13:20.123456Z"},
		{text: "1700000000123456789", want: "2023-11-14T22:13:20.123456789Z"},
		{text: "1700000000.1234567891", want: "2023-11-14T22:13:20.123456789Z"},
		{text: "1700000000123.5", want: "2023-11-14T22:13:20.1235Z"},
		{text: "1.7e9", want: "2023-11-14T22:13:20Z"},
		{text: "-1.5", want: "1969-12-31T23:59:58.5Z"},
		{text: "0", want: "1970-01-01T00:00:00Z"},
		{text: "2262-04-11T23:47:16.854775807Z", want: "2262-04-11T23:47:16.854775807Z"},
		{text: "1677-09-21T00:12:43.145224193Z", want: "1677-09-21T00:12:43.145224193Z"},
		{text: "20240701", problem: dateOrCount},
		{text: "20240701", layout: "seconds", want: "1970-08-23T06:25:01Z"},
		{text: "20240732", want: "1970-08-23T06:25:32Z"},
		{text: "20240701", layout: "20060102", inParis: true, want: "2024-06-30T22:00:00Z"},
		{text: "01/Jul/2024:12:00:00 -0700", layout: "02/Jan/2006:15:04:05 -0700", want: "2024-07-01T19:00:00Z"},
		{text: "01 Jul 24 12:00 CEST", layout: time.RFC822, inParis: true, want: "2024-07-01T10:00:00Z"},
		{text: "01 Jul 24 12:00 GMT", layout: time.RFC822, inParis: true, want: "2024-07-01T12:00:00Z"},
		{text: "01 Jul 24 12:00 PDT", layout: time.RFC822, inParis: true, problem: unknownZone},
		{text: "2024-07-01", layout: time.RFC822, problem: notLayout},
		{text: "2262-04-11T23:47:16.854775808Z", problem: timeRange},
		{text: "1677-09-21T00:12:43.145224192Z", problem: timeRange},
		{text: "0001-01-01T00:00:00Z", problem: timeRange},
		{text: "9999999999", problem: timeRange},
		{text: "-50000000000", problem: timeRange}, // 1968 in milliseconds
		{text: "-9223372036854775808", problem: timeRange},
		{text: "1e30", problem: timeRange},
		{text: "2023-02-29", problem: notTime},
		{text: "2024-13-01", problem: notTime},
		{text: "2024-01-01T24:00:00Z", problem: notTime},
		{text: "2024-01-01T00:00:00.", problem: notTime},
		{text: "2024-01-01T00:00:00 ", problem: notTime},
		{text: "2024-01-01T00:00:00+1", problem: notTime},
		{text: "2024-01-01T00:00:00 0100", problem: notTime},
		{text: "yesterday", problem: notTime},
	} {
		zone := time.UTC
		if c.inParis {
			zone = paris
		}
		nanos, p := parseTime(paddedBytes(c.text), c.layout, zone)
		if got := string(new(timeWriter).appendTime(nil, nanos)); p != c.problem || p == 0 && got != c.want {
			t.Errorf("%q gave %s and problem %d, want %s and %d", c.text, got, p, c.want, c.problem)
		}
	}
}

func TestTimesMatchPackageTime(t *testing.T) {
	const day = int64(24 * time.Hour)
	random := rand.New(rand.NewPCG(11, 12))
	var writer timeWriter
	for midnight := math.MinInt64 / day * day; midnight < math.MaxInt64-day; midnight += day {
		unit := int64(math.Pow10(random.IntN(14)))
		moment := time.Unix(0, midnight+random.Int64N(day)/unit*unit).UTC()
		if got, want := string(writer.appendTime(nil, moment.UnixNano())), moment.Format(time.RFC3339Nano); got != want {
			t.Fatalf("wrote %s, want %s", got, want)
		}
		if random.IntN(10) > 0 {
			continue
		}
		text := moment.In(time.FixedZone("", 900*(random.IntN(96)-48))).Format(time.RFC3339Nano)
		if nanos, p := parseTime(paddedBytes(text), "", time.UTC); p != 0 || nanos != moment.UnixNano() {
			t.Fatalf("%s gave %d and problem %d", text, nanos, p)
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2024-02-29T01:02:03.5+01:00", "2024-02-29 01:02:03 -0130", "2024-02-29", "1.7e9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		nanos, p := parseTime(paddedBytes(text), "", time.UTC)
		want, err := time.Parse(time.RFC3339Nano, text)
		if err != nil {
			return
		}
		// Package time also takes spellings that RFC 3339 does not, such as a one-digit hour.
		_, offset := want.Zone()
		strict := want.Format(time.RFC3339Nano) == text && max(offset, -offset) < secondsPerDay
		if p == 0 && !time.Unix(0, nanos).Equal(want) || p == notTime && strict {
			t.Fatalf("%q gave %d and problem %d, want %v", text, nanos, p, want)
		}
	})
}
