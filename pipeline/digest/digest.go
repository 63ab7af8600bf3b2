// Package digest makes the short names by which steps, shapes and connections are compared.
package digest

import (
	"crypto/sha256"
	"fmt"
)

// Of returns 16 hexadecimal digits that stand for the parts. Checkpoints and the Raft log hold them, so they must never change.
func Of(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:8])
}
