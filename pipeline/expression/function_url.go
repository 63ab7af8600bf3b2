package expression

import (
	"net/url"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
)

// urlFunctions take what logs hold, which is often no valid URL, so they cut it at its punctuation and never fail on it.
func urlFunctions() []function {
	address := param("url", record.String)
	return []function{
		{"urlHost", takes(address), record.String, "the host without user or port, or null", "TSALPS_URL_HOST({url})",
			excerpts(urlHost)},
		{"urlPath", takes(address), record.String, "the path without the query; url may start with its path",
			"TSALPS_URL_PATH({url})", excerpts(func(r row) (int, int) {
				_, path, end := cutURL(r.text(0))
				return path, end
			})},
		{"urlParameter", takes(address, param("name", record.String)), record.String,
			"the first value of a parameter of the query, decoded, or null",
			"TSALPS_URL_PARAMETER({url}, {name})", texts(urlParameter)},
		{"urlDecode", takes(param("s", record.String)), record.String, "s with `%20` and `+` decoded, or as it is if an escape is bad",
			"TSALPS_URL_DECODE({s})", texts(func(dst []byte, r row) ([]byte, fault) {
				return append(dst, unescape(r.text(0))...), noFault
			})},
	}
}

// cutURL returns where the authority starts, and where the path starts and ends.
func cutURL(s string) (authority, path, end int) {
	s, _, _ = strings.Cut(s, "#")
	s, _, _ = strings.Cut(s, "?")
	slash := strings.IndexByte(s, '/')
	if slash < 2 || !strings.HasPrefix(s[slash-1:], "://") {
		return 0, 0, len(s)
	}
	authority = slash + len("//")
	host, _, _ := strings.Cut(s[authority:], "/")
	return authority, authority + len(host), len(s)
}

func urlHost(r row) (from, to int) {
	s := r.text(0)
	from, to, _ = cutURL(s)
	from += strings.LastIndexByte(s[from:to], '@') + 1
	if colon := strings.LastIndexByte(s[from:to], ':'); colon > strings.LastIndexByte(s[from:to], ']') {
		to = from + colon
	}
	if from == to {
		return -1, -1
	}
	return from, to
}

func urlParameter(dst []byte, r row) ([]byte, fault) {
	s, _, _ := strings.Cut(r.text(0), "#")
	_, query, _ := strings.Cut(s, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" && unescape(name) == r.text(1) {
			return append(dst, unescape(value)...), noFault
		}
	}
	return dst, absent
}

func unescape(s string) string {
	decoded, err := url.QueryUnescape(s)
	if err != nil {
		return s
	}
	return strings.ToValidUTF8(decoded, "\uFFFD")
}
