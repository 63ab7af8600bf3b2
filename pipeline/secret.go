package pipeline

import (
	"fmt"
	"os"
	"regexp"
	"strings"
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

// NewSecret returns the secret that a pipeline file spells this way.
func NewSecret(written string) Secret {
	pieces, _ := splitReferences(written)
	return secretOf(pieces)
}

// LiteralSecret returns the secret that has this value, whatever references it seems to hold.
func LiteralSecret(value string) Secret {
	if value == "" {
		return Secret{}
	}
	return secretOf([]piece{{text: value}})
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
	if path := os.Getenv(c.variable + fileSuffix); c.variable != "" && path != "" && os.Getenv(c.variable) == "" {
		kept, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("the secret in %s%s: %w", c.variable, fileSuffix, err)
		}
		lookup = func(string) (string, bool) { return strings.TrimRight(string(kept), "\r\n"), true }
	}
	value, set := c.value(lookup)
	if !set {
		return "", fmt.Errorf("the secret ${%s} is not set where the pipeline runs; set %[1]s or %[1]s%s there", c.variable, fileSuffix)
	}
	return c.portion.of(value), nil
}

// withoutSecret shortens text that YAML took for a key, if it may be a key and its secret with no ": " between them.
func withoutSecret(text string) string {
	return regexp.MustCompile(`(?i)(key|token|password|secret|auth\w*)[:= ].*`).ReplaceAllString(text, "$1 "+hidden)
}

// secret reads a password, a key or a token, which may be left out.
func (p *parser) secret(n *node) Secret {
	if !p.is(n, scalar) {
		return Secret{}
	}
	n.pieces, n.text = nil, hidden
	return secretOf(p.pieces(n, verbatim))
}
