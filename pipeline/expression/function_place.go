package expression

import (
	"math"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// earthRadius is the mean radius in metres.
	earthRadius = 6_371_008.8

	geohashDigits = "0123456789bcdefghjkmnpqrstuvwxyz"
	// A geohash of the most digits has stripBits for the longitude and as many for the latitude, in turns.
	digitBits, mostCellDigits, stripBits = 5, 12, 30
)

func geoFunctions() []function {
	degrees := func(name string) parameter { return param(name, record.Float) }
	cell := param("cell", record.String)
	return []function{
		{"distance", takes(degrees("lat1"), degrees("lon1"), degrees("lat2"), degrees("lon2")), record.Float,
			"the metres between two places, along a great circle",
			"TSALPS_DISTANCE({lat1}, {lon1}, {lat2}, {lon2})", partial(distance)},
		{"cell", takes(degrees("lat"), degrees("lon"), fixed("digits", record.Int)), record.String,
			"the geohash of a place, of 1 to 12 digits", "TSALPS_CELL({lat}, {lon}, {digits})", geohash},
		{"cellLat", takes(cell), record.Float, "the latitude of a geohash's centre", "TSALPS_CELL_LAT({cell})", centre(1, 90)},
		{"cellLon", takes(cell), record.Float, "the longitude of a geohash's centre", "TSALPS_CELL_LON({cell})", centre(0, 180)},
	}
}

func isPlace(lat, lon float64) bool { return math.Abs(lat) <= 90 && math.Abs(lon) <= 180 }

// distance uses the haversine, which keeps its precision between places that are close.
func distance(r row) (float64, fault) {
	lat1, lon1, lat2, lon2 := r.float(0), r.float(1), r.float(2), r.float(3)
	if !isPlace(lat1, lon1) || !isPlace(lat2, lon2) {
		return 0, notPlace
	}
	north, east := math.Sin((lat2-lat1)*radiansPerDegree/2), math.Sin((lon2-lon1)*radiansPerDegree/2)
	haversine := north*north + math.Cos(lat1*radiansPerDegree)*math.Cos(lat2*radiansPerDegree)*east*east
	return 2 * earthRadius * math.Asin(math.Sqrt(min(haversine, 1))), noFault
}

func geohash(s site) (*term, error) {
	digits := s.terms[2].constant.Ints[0]
	if digits < 1 || digits > mostCellDigits {
		return nil, errorAt(s.nodes[2], "a cell has 1 to %d digits; 5 make it about 5 km wide, and 7 about 150 m", mostCellDigits)
	}
	return texts(func(dst []byte, r row) ([]byte, fault) {
		lat, lon := r.float(0), r.float(1)
		if !isPlace(lat, lon) {
			return dst, notPlace
		}
		code := spread(strip(lon, 180))<<1 | spread(strip(lat, 90))
		for digit := range digits {
			dst = append(dst, geohashDigits[code>>(digitBits*(mostCellDigits-1-digit))%(1<<digitBits)])
		}
		return dst, noFault
	})(s)
}

// strip numbers the narrowest strips from -limit to limit. The division may round up to an edge, which the product finds.
func strip(degrees, limit float64) uint64 {
	const half = 1 << (stripBits - 1)
	width := limit / half
	number := math.Floor(degrees / width)
	if degrees < number*width {
		number--
	}
	return uint64(min(int64(number)+half, 2*half-1))
}

// spread puts a zero before each of the low 32 bits.
func spread(x uint64) uint64 {
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
	x = (x | x<<2) & 0x3333333333333333
	return (x | x<<1) & 0x5555555555555555
}

// centre builds the function that reads every other bit of a geohash, from the first or the second.
func centre(firstBit int, limit float64) builder {
	return partial(func(r row) (float64, fault) {
		cell := r.text(0)
		if cell == "" || len(cell) > mostCellDigits {
			return 0, notCell
		}
		var code uint64
		for _, c := range []byte(cell) {
			digit := strings.IndexByte(geohashDigits, c+('a'-'A')*bit(c-'A' <= 'Z'-'A'))
			if digit < 0 {
				return 0, notCell
			}
			code = code<<digitBits | uint64(digit)
		}
		number, strips := uint64(0), 1
		for at := digitBits*len(cell) - 1 - firstBit; at >= 0; at -= 2 {
			number, strips = number<<1|code>>at&1, 2*strips
		}
		return float64(2*number+1)*limit/float64(strips) - limit, noFault
	})
}
