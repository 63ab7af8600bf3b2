// Package code is a user's own, in a module of its own.
package code

import "github.com/tsalps/tsalps/operator"

// Units returns the operator "chain".
func Units() []operator.Unit { return []operator.Unit{operator.Keyed("chain", chain{Fatal: -1})} }

type number struct{ N int64 }

type link struct{ N, Digest int64 }

// chain writes each number with a digest of all that its key has had, in their order.
type chain struct{ Fatal int64 }

func (c chain) Process(key *operator.Key[link, link], in number) error {
	if in.N == c.Fatal {
		panic("that is the one")
	}
	key.State = link{in.N, (key.State.Digest*31 + in.N) % 1_000_003}
	key.Emit(key.State)
	return nil
}
