package access

import (
	"fmt"
	"os"
	"strings"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

const (
	// hidden is what is shown in place of a secret.
	hidden = "***"
	// fileSuffix ends the name of the variable that says in which file a secret is kept.
	fileSuffix = "_FILE"
)

// Secret is a password, a key or a token as the file spells it: its references are
// not yet resolved. The zero Secret is one that was left out. Printing it shows nothing.
type Secret struct {
	// pieces is a pointer, so that printing a struct that holds a Secret in an unexported field shows only an address.
	pieces *[]piece
}

// piece is a stretch of a secret or a URL. Stored digests hold it as String spells it.
type piece struct {
	yaml.Piece
	// part is how much of the variable's value is meant.
	part variablePart
}

func textPiece(text string) piece { return piece{Piece: yaml.Piece{Text: text}} }

func wholePieces(of []yaml.Piece) (pieces []piece) {
	for _, c := range of {
		pieces = append(pieces, piece{Piece: c})
	}
	return pieces
}

func (c piece) String() string {
	return fmt.Sprintf("{%s %s %t %d}", c.Text, c.Variable, c.HasDefault, c.part)
}

// NewSecret returns the secret that a pipeline file spells this way.
func NewSecret(written string) Secret {
	pieces, _ := yaml.SplitReferences(written)
	return secretOf(wholePieces(pieces))
}

// LiteralSecret returns the secret that has this value, whatever references it seems to hold.
func LiteralSecret(value string) Secret {
	if value == "" {
		return Secret{}
	}
	return secretOf([]piece{textPiece(value)})
}

func secretOf(pieces []piece) Secret {
	if len(pieces) == 0 {
		return Secret{}
	}
	return Secret{&pieces}
}

// IsSet reports whether the file gives the secret.
func (s Secret) IsSet() bool { return s.pieces != nil }

// String hides the secret.
func (s Secret) String() string { return hidden }

// Spelling is equal for secrets that are written alike. It shows what the file spells out, so it is only for a digest.
func (s Secret) Spelling() string { return fmt.Sprint(s.pieces) }

// Reveal returns the secret's value in this process. ${NAME} is the environment variable or, if that is not
// set, the file that NAME_FILE names. The file is read at each call, so a caller that was refused calls again.
func (s Secret) Reveal() (string, error) {
	if !s.IsSet() {
		return "", nil
	}
	var revealed strings.Builder
	for _, c := range *s.pieces {
		value, err := c.reveal()
		if err != nil {
			return "", err
		}
		revealed.WriteString(value)
	}
	return revealed.String(), nil
}

func (c piece) reveal() (string, error) {
	lookup := os.LookupEnv
	if path := os.Getenv(c.Variable + fileSuffix); c.Variable != "" && path != "" && os.Getenv(c.Variable) == "" {
		kept, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("the secret in %s%s: %w", c.Variable, fileSuffix, err)
		}
		lookup = func(string) (string, bool) { return strings.TrimRight(string(kept), "\r\n"), true }
	}
	value, set := c.Value(lookup)
	if !set {
		return "", fmt.Errorf("the secret ${%s} is not set where the pipeline runs; set %[1]s or %[1]s%s there", c.Variable, fileSuffix)
	}
	return c.part.of(value), nil
}

// ReadSecret reads a password, a key or a token, which may be left out.
func ReadSecret(p *yaml.Parser, n *yaml.Node) Secret {
	if !p.Is(n, yaml.Scalar) {
		return Secret{}
	}
	n.Text = hidden
	return secretOf(wholePieces(p.TakePieces(n, yaml.Verbatim)))
}

// variablePart names the secret part of a variable that holds more than the secret.
type variablePart uint8

const (
	whole variablePart = iota
	beforeColon
	afterColon
	userOfURL
	passwordOfURL
	afterHost
)

func (p variablePart) of(value string) string {
	switch p {
	case beforeColon:
		value, _, _ = strings.Cut(value, ":")
	case afterColon:
		_, value, _ = strings.Cut(value, ":")
	case userOfURL:
		value = Unescape(beforeColon.of(splitURL(value).credentials))
	case passwordOfURL:
		value = Unescape(afterColon.of(splitURL(value).credentials))
	case afterHost:
		value = splitURL(value).tail
	case whole:
	}
	return value
}

// only returns a reference to a part of what c refers to.
func (c piece) only(part variablePart) []piece {
	c.part = part
	return []piece{c}
}
