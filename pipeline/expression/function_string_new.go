package expression

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

// rewritingFunctions are those that make a new string.
func rewritingFunctions() []function {
	s, n, fill := param("s", record.String), param("n", record.Int), param("fill", record.String).or(stringConstant(" "))
	return []function{
		{"lower", takes(s), record.String, "the string in lower case", "TSALPS_LOWER({s})", inCase(text.LowerCase)},
		{"upper", takes(s), record.String, "the string in upper case", "TSALPS_UPPER({s})", inCase(text.UpperCase)},
		{"concat", takes(several("x", anyType)), record.String, "the values as strings, one after another", "CONCAT({x})", concat},
		{"replace", takes(s, param("old", record.String), param("new", record.String)), record.String,
			"s with new in place of each old", "TSALPS_REPLACE({s}, {old}, {new})", texts(replace)},
		{"repeat", takes(s, n), record.String, "s, n times over", "TSALPS_REPEAT({s}, {n})", texts(repeat)},
		{"reverse", takes(s), record.String, "the characters from last to first", "REVERSE({s})", texts(reverse)},
		{"lpad", takes(s, n, fill), record.String, "s cut to n characters, or filled at its start, by default with spaces",
			"TSALPS_LPAD({s}, {n}, {fill})", texts(func(dst []byte, r row) ([]byte, fault) { return pad(dst, r, true) })},
		{"rpad", takes(s, n, fill), record.String, "s cut to n characters, or filled at its end, by default with spaces",
			"TSALPS_RPAD({s}, {n}, {fill})", texts(func(dst []byte, r row) ([]byte, fault) { return pad(dst, r, false) })},
		{"md5", takes(s), record.String, "the MD5 digest in hexadecimal", "MD5({s})", texts(func(dst []byte, r row) ([]byte, fault) {
			sum := md5.Sum(r.bytes(0))
			return hex.AppendEncode(dst, sum[:]), noFault
		})},
		{"sha256", takes(s), record.String, "the SHA-256 digest in hexadecimal", "SHA256({s})",
			texts(func(dst []byte, r row) ([]byte, fault) {
				sum := sha256.Sum256(r.bytes(0))
				return hex.AppendEncode(dst, sum[:]), noFault
			})},
	}
}

func inCase(newCase func() *text.Case) builder {
	return func(s site) (*term, error) { return columnwise(newCase().Convert)(s) }
}

func concat(s site) (_ *term, err error) {
	for i, argument := range s.terms {
		if s.terms[i], err = named("string").apply(site{call: s.nodes[i], nodes: s.nodes[i:], terms: []*term{argument}}); err != nil {
			return nil, err
		}
	}
	return texts(func(dst []byte, r row) ([]byte, fault) {
		for i, start := 0, len(dst); i < len(r.columns) && len(dst)-start <= maxStringBytes; i++ {
			dst = append(dst, r.text(i)...)
		}
		return dst, noFault
	})(s)
}

func replace(dst []byte, r row) ([]byte, fault) {
	s, old, start := r.text(0), r.text(1), len(dst)
	for old != "" && len(dst)-start <= maxStringBytes {
		before, after, found := strings.Cut(s, old)
		if !found {
			break
		}
		dst, s = append(append(dst, before...), r.text(2)...), after
	}
	return append(dst, s...), noFault
}

func repeat(dst []byte, r row) ([]byte, fault) { return appendRepeated(dst, r.text(0), r.int(1)) }

func appendRepeated(dst []byte, s string, times int64) ([]byte, fault) {
	if s == "" {
		return dst, noFault
	}
	if times > int64(maxStringBytes/len(s)) {
		return dst, tooMuchText
	}
	for range times {
		dst = append(dst, s...)
	}
	return dst, noFault
}

func reverse(dst []byte, r row) ([]byte, fault) {
	for s := r.text(0); s != ""; {
		last := skipBack(s, 1)
		dst, s = append(dst, s[last:]...), s[:last]
	}
	return dst, noFault
}

func pad(dst []byte, r row, atStart bool) ([]byte, fault) {
	s, length, fill := r.text(0), max(r.int(1), 0), r.text(2)
	missing, each := length-int64(utf8.RuneCountInString(s)), int64(utf8.RuneCountInString(fill))
	if missing <= 0 || each == 0 {
		return append(dst, s[:skip(s, length)]...), noFault
	}
	before, after := s, ""
	if atStart {
		before, after = "", s
	}
	dst, cause := appendRepeated(append(dst, before...), fill, missing/each)
	return append(append(dst, fill[:skip(fill, missing%each)]...), after...), cause
}
