package pipeline

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// shortestToken is the length from which a part of a webhook's path may well be a token.
	shortestToken = 20
	maxURLPieces  = 200
)

// address is the value of a "url" key, with its secrets taken out. Only its two
// Secrets and its tail may hold a password, so errors are free to quote the rest.
type address struct {
	at *node
	// scheme is empty for a local path.
	scheme         string
	user, password Secret
	// host may have a port, or be a list with commas.
	host string
	// path is empty or starts with a slash, and is not percent-decoded. query is a mapping.
	path  string
	query *node
	// tail is all that follows the host of a webhook, which has no path and no query.
	tail []piece
	// public is the whole URL, but for those secrets.
	public string
	// publicPath says that an HTTP URL is no webhook, so that it has a path and no tail.
	publicPath bool
}

// String returns the URL without its secrets, and that of a service without its parameters.
func (a *address) String() string {
	switch {
	case a.scheme == "" || a.scheme == tcpScheme || a.scheme == generatorScheme:
		return a.public
	case len(a.tail) > 0:
		return a.scheme + "://" + a.host + "/" + hidden
	default:
		return a.scheme + "://" + a.host + a.path
	}
}

func (p *parser) address(n *node) *address { return p.fillAddress(&address{at: n}) }

// fillAddress reads an address from its node.
func (p *parser) fillAddress(a *address) *address {
	n := a.at
	if a.query = (&node{shape: mapping}); !p.is(n, scalar) {
		return a
	}
	pieces := p.pieces(n, inURL)
	if n.pieces = nil; len(pieces) > maxURLPieces {
		p.fail(n, "a URL is made of more than %d variables and texts", maxURLPieces)
		return a
	}
	text := p.publicText(a, a.cutCredentials(pieces))
	parts := splitURL(text)
	spelled := []string{text}
	if p.row != nil { // The tail of a webhook is not in the text, and its parameters are not in what is written.
		spelled = append(spelled, fmt.Sprint(a.tail))
	}
	if n.text, a.public = digest(spelled...), text; parts.scheme == "" {
		p.text(n.part(n.key, text))
		return a
	}
	if parts.scheme == "file" {
		p.fail(n, `write a file as a plain path, without "file://"`)
	}
	a.scheme = p.word(n.part(n.key, strings.ToLower(parts.scheme)), vocabulary{kind: "URL scheme", known: p.schemeNames()})
	p.checkPassword(a, parts)
	a.host, a.path = parts.host, parts.tail
	if at := a.queryStart(); at >= 0 {
		a.path, a.query = parts.tail[:at], p.query(n, parts.tail[at+1:])
	}
	if p.err != nil {
		return &address{at: n, query: a.query}
	}
	return a
}

// checkPassword refuses a password that has ended the host early, and so passes for a port.
func (p *parser) checkPassword(a *address, parts urlParts) {
	if strings.Contains(a.at.written+parts.tail, "@") && slices.ContainsFunc(strings.Split(parts.host, ","), lacksPort) {
		p.fail(a.at, `a "/" or "?" in a password is written %%2F or %%3F; or give the password as ${NAME}`)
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
func (a *address) queryStart() int {
	inName := func(r rune) bool { return r < utf8.RuneSelf && (r == '-' || isInName(r)) }
	for at := range len(a.path) {
		if a.path[at] != '?' {
			continue
		}
		switch rest := strings.TrimLeftFunc(a.path[at+1:], inName); {
		case rest == "" && (a.scheme == s3Scheme || a.scheme == hdfsScheme):
			return -1
		case rest == "" || rest[0] == '=' && len(rest) < len(a.path[at+1:]):
			return at
		}
	}
	return -1
}

// cutCredentials takes the user and the password, if the file itself has the "@" that ends them, and returns the other pieces.
func (a *address) cutCredentials(pieces []piece) []piece {
	var outline strings.Builder
	for _, c := range pieces {
		outline.WriteString(c.outline())
	}
	parts := splitURL(outline.String())
	if parts.scheme == "" || !parts.hasCredentials {
		return pieces
	}
	before, rest := cutPieces(pieces, len(parts.scheme+"://"))
	credentials, rest := cutPieces(rest, len(parts.credentials))
	_, rest = cutPieces(rest, len("@"))
	user, password := credentials, []piece(nil)
	if colon := strings.IndexByte(parts.credentials, ':'); colon >= 0 {
		user, password = cutPieces(credentials, colon)
		_, password = cutPieces(password, len(":"))
	} else if len(credentials) == 1 && credentials[0].variable != "" {
		user, password = credentials[0].only(beforeColon), credentials[0].only(afterColon)
	}
	a.user, a.password = secretOf(percentDecoded(user)), secretOf(percentDecoded(password))
	return append(before, rest...)
}

// cutPieces cuts pieces after this many bytes, of which a reference has one.
func cutPieces(pieces []piece, size int) (before, after []piece) {
	for ; size > 0; pieces = pieces[1:] {
		switch c := pieces[0]; {
		case c.variable != "":
			size--
		case len(c.text) > size:
			return append(before, piece{text: c.text[:size]}), slices.Concat([]piece{{text: c.text[size:]}}, pieces[1:])
		default:
			size -= len(c.text)
		}
		before = append(before, pieces[0])
	}
	return before, pieces
}

func percentDecoded(pieces []piece) []piece {
	for i, c := range pieces {
		if c.variable == "" {
			pieces[i].text = unescape(c.text)
		}
	}
	return pieces
}

// unescape leaves text alone if its percent signs are no escapes.
func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// publicText expands the pieces of a URL up to the tail of a webhook, which it leaves in a.tail.
func (p *parser) publicText(a *address, pieces []piece) string {
	var text string
	for i, c := range pieces {
		if !a.publicPath && splitURL(text).isWebhook() && c.variable == "" && strings.ContainsAny(c.text[:1], "/?") {
			a.tail = pieces[i:]
			break
		}
		value := p.resolve(a.at, c)
		value = p.hideCredentials(a, text, c, value)
		parts := splitURL(text + value)
		if a.publicPath || !parts.isWebhook() || parts.tail == "" {
			p.keep(c, value)
			text += value
			continue
		}
		p.checkPassword(a, parts)
		text, a.tail = strings.TrimSuffix(text+value, parts.tail), append([]piece{{text: parts.tail}}, pieces[i+1:]...)
		if c.variable != "" && mayHoldToken(parts.tail) {
			if strings.Contains(parts.tail, "{") {
				p.fail(a.at, "%s may hold a token, so it is read only where the pipeline runs; write the places of fields in the file",
					c.variable)
			}
			value, a.tail[0] = strings.TrimSuffix(value, parts.tail)+"/?"+hidden, c.only(afterHost)[0]
		}
		p.keep(c, value)
		break
	}
	return text
}

// hideCredentials deals with a value that brings a user or a password into the URL that starts with text.
// The Definition then has the value without them, and they are cut from the variable again when they are needed.
func (p *parser) hideCredentials(a *address, text string, c piece, value string) string {
	parts := splitURL(text + value)
	if parts.scheme == "" || !parts.hasCredentials || splitURL(text).hasCredentials {
		return value
	}
	if c.variable == "" || a.user.IsSet() || text != "" && text != parts.scheme+"://" {
		p.fail(a.at, `a user and a password go between "://" and "@" in the file, or in one variable with the host`)
	}
	a.user, a.password = secretOf(c.only(userOfURL)), secretOf(c.only(passwordOfURL))
	return strings.Replace(value, parts.credentials+"@", hidden+"@", 1)
}

func mayHoldToken(tail string) bool {
	isLong := func(part string) bool { return len(part) >= shortestToken }
	return strings.ContainsAny(tail, "?@") || slices.ContainsFunc(strings.Split(tail, "/"), isLong)
}

// query returns the parameters of a URL as a mapping.
func (p *parser) query(n *node, rawQuery string) *node {
	values, err := url.ParseQuery(rawQuery)
	if err != nil {
		p.fail(n, "the parameters must look like ?count=1000&skew=1.2, with %%25 for a percent sign and %%3B for a semicolon")
	}
	query := &node{shape: mapping}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if len(values[name]) > 1 {
			p.fail(n, "the parameter %q appears twice", name)
		}
		query.entries = append(query.entries, entry{n.part("", name), n.part(name, values[name][0])})
	}
	return query
}

// access spells the credentials and the parameters of a URL.
func (a *address) access() string {
	var spelled []byte
	for _, secret := range []Secret{a.user, a.password} {
		if secret.IsSet() {
			spelled = fmt.Appendf(spelled, "%#v", *secret.pieces)
		}
		spelled = append(spelled, ' ')
	}
	if len(spelled) == len("  ") && len(a.query.entries) == 0 {
		return ""
	}
	return digest(string(a.query.appendShape(spelled)))
}
