package code

import "reflect"

// Provider is where a parser finds users' code.
type Provider interface {
	// Program returns the units that are built into the process.
	Program() Library
	// Module returns the hash and the units of the WebAssembly module in a file.
	Module(path string) (hash string, units Library, err error)
}

// Needs is what a pipeline's definition keeps of the code that it calls. As a Provider, it gives signatures alone.
type Needs struct {
	// Hash is the SHA-256 of the pipeline's module, in hexadecimal, or empty if it has none.
	Hash       string      `json:"module,omitempty"`
	Signatures []Signature `json:"signatures,omitempty"`
}

// ModuleHash returns "" for a pipeline that has no module, whose Needs may be nil.
func (n *Needs) ModuleHash() string {
	if n == nil {
		return ""
	}
	return n.Hash
}

// Program implements Provider.
func (n *Needs) Program() (units Library) {
	for _, signature := range n.Signatures {
		units = append(units, Unit{Signature: signature})
	}
	return units
}

// Module implements Provider.
func (n *Needs) Module(string) (hash string, units Library, err error) { return n.Hash, nil, nil }

// Needs returns nil if the pipeline calls nothing.
func (s *Scope) Needs() *Needs {
	if s == nil || len(s.Uses) == 0 {
		return nil
	}
	needs := &Needs{Hash: s.Hash}
	for _, use := range s.Uses {
		if needs.Program().Find(use.Kind, use.Name) == nil {
			needs.Signatures = append(needs.Signatures, use.Signature)
		}
	}
	return needs
}

// Equal reports whether two pipelines, either of which may need nothing, call the same code in the same way.
func (n *Needs) Equal(other *Needs) bool { return reflect.DeepEqual(n, other) }

// Providers returns what a parser is to be given, which is nothing if n is nil.
func (n *Needs) Providers() []Provider {
	if n == nil {
		return nil
	}
	return []Provider{n}
}
