// Package access reads how a pipeline file says to reach another system: its URL, the secrets in that or beside it,
// and the files for TLS. A secret is kept as the file spells it, so that neither what is stored nor an error has
// the value of its variables. Only the process that connects reveals it.
package access

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/digest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

const maxURLPieces = 200

// URL is the value of a "url" key, with its secrets taken out. Only its two
// Secrets and its Tail may hold a password, so errors are free to quote the rest.
type URL struct {
	At *yaml.Node
	// Scheme is in lower case. It is empty for a local path, and after an error.
	Scheme         string
	User, Password Secret
	// Host may have a port, or be a list with commas.
	Host string
	// Path is empty or starts with a slash, and is not percent-decoded. Query is a mapping.
	Path  string
	Query *yaml.Node

	// tail is all that follows the host of an HTTP URL, which then has no Path and no Query.
	tail []piece
	// public is the whole URL, but for those secrets.
	public string
	// publicPath says that an HTTP URL holds no token, so that it has a Path and no tail.
	publicPath bool
	syntax     Scheme
}

// String returns the URL without its secrets and, for most schemes, without its parameters.
func (u *URL) String() string {
	switch {
	case u.Scheme == "" || u.syntax.ShowsParameters:
		return u.public
	case len(u.tail) > 0:
		return u.Scheme + "://" + u.Host + "/" + hidden
	default:
		return u.Scheme + "://" + u.Host + u.Path
	}
}

// IsHTTP reports whether the scheme is HTTP or HTTPS.
func (u *URL) IsHTTP() bool { return isHTTP(u.Scheme) }

// ReadURL reads a URL or a local path. It never returns nil.
func ReadURL(p *yaml.Parser, n *yaml.Node, known Schemes) *URL { return (&URL{At: n}).read(p, known) }

// ReadPublicURL is ReadURL for the address of a web page, whose path is no secret.
func ReadPublicURL(p *yaml.Parser, n *yaml.Node, known Schemes) *URL {
	return (&URL{At: n, publicPath: true}).read(p, known)
}

func (u *URL) read(p *yaml.Parser, known Schemes) *URL {
	n := u.At
	if u.Query = (&yaml.Node{Shape: yaml.Mapping}); !p.Is(n, yaml.Scalar) {
		return u
	}
	pieces := wholePieces(p.TakePieces(n, known.Escape))
	if len(pieces) > maxURLPieces {
		p.Fail(n, "a URL is made of more than %d variables and texts", maxURLPieces)
		return u
	}
	text := u.publicText(p, u.cutCredentials(pieces))
	parts := splitURL(text)
	spelled := []string{text}
	if p.Row != nil { // The tail is not in the text, and its parameters are not in what is written.
		spelled = append(spelled, fmt.Sprint(u.tail))
	}
	if n.Text, u.public = digest.Of(spelled...), text; parts.scheme == "" {
		p.Text(n.Part(n.Key, text))
		return u
	}
	if parts.scheme == "file" {
		p.Fail(n, `write a file as a plain path, without "file://"`)
	}
	u.Scheme = p.Word(n.Part(n.Key, strings.ToLower(parts.scheme)), "URL scheme", known.names()...)
	u.checkPassword(p, parts)
	u.syntax, u.Host, u.Path = known.named(u.Scheme), parts.host, parts.tail
	if at := u.queryStart(); at >= 0 {
		u.Path, u.Query = parts.tail[:at], p.Query(n, parts.tail[at+1:])
	}
	if p.Err != nil {
		return &URL{At: n, Query: u.Query}
	}
	return u
}

// checkPassword refuses a password that has ended the host early, and so passes for a port.
func (u *URL) checkPassword(p *yaml.Parser, parts urlParts) {
	if strings.Contains(u.At.Written+parts.tail, "@") && slices.ContainsFunc(strings.Split(parts.host, ","), lacksPort) {
		p.Fail(u.At, `a "/" or "?" in a password is written %%2F or %%3F; or give the password as ${NAME}`)
	}
}

// lacksPort reports whether a host has a colon that no port follows.
func lacksPort(host string) bool {
	if _, after, bracketed := strings.Cut(host, "]"); bracketed && host[0] == '[' {
		host = after
	}
	_, port, found := strings.Cut(host, ":")
	return found && (port == "" || strings.Trim(port, "0123456789") != "")
}

// queryStart returns the place in the path of the question mark that a parameter's name follows, or -1. Any other is a wildcard.
func (u *URL) queryStart() int {
	inName := func(r rune) bool { return r < utf8.RuneSelf && (r == '-' || yaml.IsInName(r)) }
	for at := range len(u.Path) {
		if u.Path[at] != '?' {
			continue
		}
		switch rest := strings.TrimLeftFunc(u.Path[at+1:], inName); {
		case rest == "" && u.syntax.Wildcards:
			return -1
		case rest == "" || rest[0] == '=' && len(rest) < len(u.Path[at+1:]):
			return at
		}
	}
	return -1
}

// Access digests the credentials and the parameters. It is empty if there are none.
func (u *URL) Access() string {
	var spelled []byte
	for _, secret := range []Secret{u.User, u.Password} {
		if secret.IsSet() {
			spelled = append(spelled, storedSpelling(*secret.pieces)...)
		}
		spelled = append(spelled, ' ')
	}
	if len(spelled) == len("  ") && len(u.Query.Entries) == 0 {
		return ""
	}
	return digest.Of(string(u.Query.AppendShape(spelled)))
}

// storedSpelling is how the keys of groups hold a credential, and so must not change.
func storedSpelling(pieces []piece) string {
	const format = "pipeline.piece{text:%q, variable:%q, hasDefault:%t, portion:%#x}"
	var spelled []string
	for _, c := range pieces {
		spelled = append(spelled, fmt.Sprintf(format, c.Text, c.Variable, c.HasDefault, c.part))
	}
	return "[]pipeline.piece{" + strings.Join(spelled, ", ") + "}"
}

// urlParts is a URL cut at its delimiters. net/url would refuse lists of hosts, wildcards and places for fields.
type urlParts struct {
	scheme, credentials, host string
	hasCredentials            bool
	// tail is the path and the parameters.
	tail string
}

// splitURL takes text without a scheme to start at the user or the host.
func splitURL(text string) urlParts {
	var parts urlParts
	if scheme, rest, found := strings.Cut(text, "://"); found && !strings.Contains(scheme, "/") {
		parts.scheme, text = scheme, rest
	}
	if end := strings.IndexAny(text, "/?"); end >= 0 {
		text, parts.tail = text[:end], text[end:]
	}
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		parts.credentials, parts.hasCredentials, text = text[:at], true, text[at+1:]
	}
	parts.host = text
	return parts
}
