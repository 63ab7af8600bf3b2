package access

import (
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

// shortestToken is the length from which a part of an HTTP path may well be a token.
const shortestToken = 20

// cutCredentials takes the user and the password, if the file itself has the "@" that ends them, and returns the other pieces.
func (u *URL) cutCredentials(pieces []piece) []piece {
	var outline strings.Builder
	for _, c := range pieces {
		outline.WriteString(c.Outline())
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
	} else if len(credentials) == 1 && credentials[0].Variable != "" {
		user, password = credentials[0].only(beforeColon), credentials[0].only(afterColon)
	}
	u.User, u.Password = secretOf(percentDecoded(user)), secretOf(percentDecoded(password))
	return append(before, rest...)
}

// cutPieces cuts pieces after this many bytes, of which a reference has one.
func cutPieces(pieces []piece, size int) (before, after []piece) {
	for ; size > 0; pieces = pieces[1:] {
		switch c := pieces[0]; {
		case c.Variable != "":
			size--
		case len(c.Text) > size:
			return append(before, textPiece(c.Text[:size])), slices.Concat([]piece{textPiece(c.Text[size:])}, pieces[1:])
		default:
			size -= len(c.Text)
		}
		before = append(before, pieces[0])
	}
	return before, pieces
}

func percentDecoded(pieces []piece) []piece {
	for i, c := range pieces {
		if c.Variable == "" {
			pieces[i].Text = Unescape(c.Text)
		}
	}
	return pieces
}

// publicText expands the pieces of a URL up to its tail, which it leaves in u.tail.
func (u *URL) publicText(p *yaml.Parser, pieces []piece) string {
	var text string
	for i, c := range pieces {
		if !u.publicPath && isHTTP(splitURL(text).scheme) && c.Variable == "" && strings.ContainsAny(c.Text[:1], "/?") {
			u.tail = pieces[i:]
			break
		}
		value := p.Resolve(u.At, c.Piece)
		value = u.hideCredentials(p, text, c, value)
		parts := splitURL(text + value)
		if u.publicPath || !isHTTP(parts.scheme) || parts.tail == "" {
			p.Keep(c.Piece, value)
			text += value
			continue
		}
		u.checkPassword(p, parts)
		text, u.tail = strings.TrimSuffix(text+value, parts.tail), append([]piece{textPiece(parts.tail)}, pieces[i+1:]...)
		if c.Variable != "" && mayHoldToken(parts.tail) {
			if strings.Contains(parts.tail, "{") {
				p.Fail(u.At, "%s may hold a token, so it is read only where the pipeline runs; write the places of fields in the file",
					c.Variable)
			}
			value, u.tail[0] = strings.TrimSuffix(value, parts.tail)+"/?"+hidden, c.only(afterHost)[0]
		}
		p.Keep(c.Piece, value)
		break
	}
	return text
}

// hideCredentials deals with a value that brings a user or a password into the URL that starts with text.
// The Definition then has the value without them, and they are cut from the variable again when they are needed.
func (u *URL) hideCredentials(p *yaml.Parser, text string, c piece, value string) string {
	parts := splitURL(text + value)
	if parts.scheme == "" || !parts.hasCredentials || splitURL(text).hasCredentials {
		return value
	}
	if c.Variable == "" || u.User.IsSet() || text != "" && text != parts.scheme+"://" {
		p.Fail(u.At, `a user and a password go between "://" and "@" in the file, or in one variable with the host`)
	}
	u.User, u.Password = secretOf(c.only(userOfURL)), secretOf(c.only(passwordOfURL))
	return strings.Replace(value, parts.credentials+"@", hidden+"@", 1)
}

func mayHoldToken(tail string) bool {
	isLong := func(part string) bool { return len(part) >= shortestToken }
	return strings.ContainsAny(tail, "?@") || slices.ContainsFunc(strings.Split(tail, "/"), isLong)
}

// Credentials returns the user and the password, which either the URL or the keys beside it in body may give.
func (u *URL) Credentials(p *yaml.Parser, body *yaml.Node) (user, password Secret) {
	user, password = u.User, u.Password
	if body.Get("user") != nil || body.Get("password") != nil {
		if user.IsSet() || password.IsSet() {
			p.Fail(u.At, `the URL and "user" or "password" both give credentials; keep one of them`)
		}
		user, password = ReadSecret(p, body.Get("user")), ReadSecret(p, body.Get("password"))
	}
	if password.IsSet() && !user.IsSet() {
		p.Fail(u.At, "a password needs a user")
	}
	return user, password
}
