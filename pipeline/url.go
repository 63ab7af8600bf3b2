package pipeline

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

const (
	// shortestToken is the length from which a part of a webhook's path may well be a token.
	shortestToken = 20
	maxURLPieces  = 200
)

// address is the value of a "url" key, with its secrets taken out. Only its two
// Secrets and its tail may hold a password, so errors are free to quote the rest.
type address struct {
	at *yaml.Node
	// scheme is empty for a local path.
	scheme         string
	user, password Secret
	// host may have a port, or be a list with commas.
	host string
	// path is empty or starts with a slash, and is not percent-decoded. query is a mapping.
	path  string
	query *yaml.Node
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

func (p *parser) address(n *yaml.Node) *address { return p.fillAddress(&address{at: n}) }

// fillAddress reads an address from its node.
func (p *parser) fillAddress(a *address) *address {
	n := a.at
	if a.query = (&yaml.Node{Shape: yaml.Mapping}); !p.Is(n, yaml.Scalar) {
		return a
	}
	pieces := wholePieces(p.TakePieces(n, inURL))
	if len(pieces) > maxURLPieces {
		p.Fail(n, "a URL is made of more than %d variables and texts", maxURLPieces)
		return a
	}
	text := p.publicText(a, a.cutCredentials(pieces))
	parts := splitURL(text)
	spelled := []string{text}
	if p.Row != nil { // The tail of a webhook is not in the text, and its parameters are not in what is written.
		spelled = append(spelled, fmt.Sprint(a.tail))
	}
	if n.Text, a.public = digest(spelled...), text; parts.scheme == "" {
		p.Text(n.Part(n.Key, text))
		return a
	}
	if parts.scheme == "file" {
		p.Fail(n, `write a file as a plain path, without "file://"`)
	}
	a.scheme = p.Word(n.Part(n.Key, strings.ToLower(parts.scheme)), "URL scheme", p.schemeNames()...)
	p.checkPassword(a, parts)
	a.host, a.path = parts.host, parts.tail
	if at := a.queryStart(); at >= 0 {
		a.path, a.query = parts.tail[:at], p.Query(n, parts.tail[at+1:])
	}
	if p.Err != nil {
		return &address{at: n, query: a.query}
	}
	return a
}

// checkPassword refuses a password that has ended the host early, and so passes for a port.
func (p *parser) checkPassword(a *address, parts urlParts) {
	if strings.Contains(a.at.Written+parts.tail, "@") && slices.ContainsFunc(strings.Split(parts.host, ","), lacksPort) {
		p.Fail(a.at, `a "/" or "?" in a password is written %%2F or %%3F; or give the password as ${NAME}`)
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
	inName := func(r rune) bool { return r < utf8.RuneSelf && (r == '-' || yaml.IsInName(r)) }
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

// unescape leaves text alone if its percent signs are no escapes.
func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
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
	if len(spelled) == len("  ") && len(a.query.Entries) == 0 {
		return ""
	}
	return digest(string(a.query.AppendShape(spelled)))
}

// inURL is the escaping for a URL or a path.
// A value may be all of one, or all of an MQTT topic, and otherwise stays within one part.
func inURL(before, value, after string) (string, error) {
	if before == "" && after == "" || value == "" {
		return value, nil
	}
	parts, foreign := splitURL(before), `/\*?[`
	authority, _, _ := strings.Cut(after, "/")
	isMQTT := strings.HasPrefix(strings.ToLower(parts.scheme), mqttScheme)
	switch {
	case parts.scheme == "":
	case parts.tail == "" && strings.Contains(authority, "@"), strings.Contains(parts.tail, "?"),
		parts.tail != "" && parts.isWebhook():
		escaped, err := EscapeURL(nil, []byte(value))
		return string(escaped), err
	case parts.tail == "":
		foreign = `/\?@,#{} `
	case isMQTT:
		if whole := parts.tail == "/" && (after == "" || after[0] == '?'); !whole &&
			(strings.ContainsAny(value, "/+#") || parts.tail == "/" && value[0] == '$') {
			return "", fmt.Errorf(`%.80q would change the levels of the topic; take out any "/", "+", "#" and first "$", `+
				"or give the whole topic in one column", value)
		}
		return strings.NewReplacer("%", "%25", "?", "%3F", "{", "%7B", "}", "%7D").Replace(value), nil
	case strings.EqualFold(parts.scheme, kafkaScheme):
		foreign += ",{}"
	}
	if strings.ContainsAny(value, foreign) || value == "." || value == ".." {
		return "", fmt.Errorf("%.80q would lead to another place; take out any of %s, or give the whole URL in one column",
			value, foreign)
	}
	return value, nil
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

func (u urlParts) isWebhook() bool {
	return strings.EqualFold(u.scheme, httpScheme) || strings.EqualFold(u.scheme, httpsScheme)
}
