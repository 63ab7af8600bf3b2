package access

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

// HTTP and HTTPS are the schemes whose paths and parameters may hold a token.
const (
	HTTP  = "http"
	HTTPS = "https"
)

// Scheme says how the URLs of one kind of system are written. Most need only a Name.
type Scheme struct {
	// Name comes before "://". Secure, unless it is empty, does so for the same with TLS.
	Name, Secure string
	// Wildcards says that a path is a pattern, so that a last "?" is part of it.
	Wildcards bool
	// ShowsParameters says that they tell one place from another, and hold no secret.
	ShowsParameters bool
	// Reserved are the characters that a value from a template's table may not bring into a path, beside those of patterns.
	Reserved string
	// InPath, unless it is nil, alone decides how such a value is written. It is given the path so far.
	InPath yaml.Escaping
}

// Schemes are those that a URL may have.
type Schemes []Scheme

// Index returns the position of the scheme that has a name, or -1.
func (all Schemes) Index(name string) int {
	return slices.IndexFunc(all, func(s Scheme) bool { return name != "" && (name == s.Name || name == s.Secure) })
}

// named returns the zero Scheme for a local path, and for a name that is not known.
func (all Schemes) named(name string) Scheme {
	if at := all.Index(strings.ToLower(name)); at >= 0 {
		return all[at]
	}
	return Scheme{}
}

func (all Schemes) names() []string {
	names := make([]string, 0, 2*len(all))
	for _, s := range all {
		if names = append(names, s.Name); s.Secure != "" {
			names = append(names, s.Secure)
		}
	}
	return names
}

// Escape is the yaml.Escaping for a URL or a path. A value may be all of one, and otherwise stays within one part.
func (all Schemes) Escape(before, value, after string) (string, error) {
	if before == "" && after == "" || value == "" {
		return value, nil
	}
	parts := splitURL(before)
	scheme := all.named(parts.scheme)
	foreign := `/\*?[` + scheme.Reserved
	authority, _, _ := strings.Cut(after, "/")
	switch {
	case parts.scheme == "":
	case parts.tail == "" && strings.Contains(authority, "@"), strings.Contains(parts.tail, "?"),
		parts.tail != "" && isHTTP(parts.scheme):
		escaped, err := EscapeURL(nil, []byte(value))
		return string(escaped), err
	case parts.tail == "":
		foreign = `/\?@,#{} `
	case scheme.InPath != nil:
		return scheme.InPath(parts.tail, value, after)
	}
	if strings.ContainsAny(value, foreign) || value == "." || value == ".." {
		return "", fmt.Errorf("%.80q would lead to another place; take out any of %s, or give the whole URL in one column",
			value, foreign)
	}
	return value, nil
}

func isHTTP(scheme string) bool {
	return strings.EqualFold(scheme, HTTP) || strings.EqualFold(scheme, HTTPS)
}

// EscapeURL appends a value so that it stays one part of a URL, anywhere after the host.
func EscapeURL(dst, value []byte) ([]byte, error) {
	const hex = "0123456789ABCDEF"
	if string(value) == "." || string(value) == ".." {
		return dst, fmt.Errorf("%q in a URL would lead to another place", value)
	}
	for _, b := range value {
		if 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '-' || b == '_' || b == '.' || b == '~' {
			dst = append(dst, b)
		} else {
			dst = append(dst, '%', hex[b>>4], hex[b&0xf])
		}
	}
	return dst, nil
}

// Unescape percent-decodes text, and leaves it alone if its percent signs are no escapes.
func Unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
