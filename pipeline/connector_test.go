package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline/access"
)

// toy is all that this package needs for a new connector, but for its line in schemes.
type toy struct {
	name string
	size int64
}

func (*toy) Capabilities() Capabilities { return Capabilities{Endless: true, Rewinds: true} }

func toyScheme() scheme { return scheme{access.Scheme{Name: "toy"}, toySource, toySink} }

func toySource(o *urlOptions, _ *Read) Connector {
	defer o.done()
	return &toy{name: o.Host, size: o.Integer(o.get("size"), 1, 1, 9)}
}

func toySink(o *urlOptions, _ *Write) Connector { return toySource(o, nil) }

func parseWithToy(steps string) ([]*Spec, error) {
	p := newParser("toy.yaml", nil, nil)
	p.knownSchemes = knowing(append(schemes(), toyScheme()))
	return p.specs([]byte("steps: [" + steps + "]"))
}

func TestANewConnectorTakesOneLineInTheTable(t *testing.T) {
	specs, err := parseWithToy(`{read: {url: "toy://a?size=3"}}, {write: {url: "toy://b", size: 4}}`)
	if err != nil {
		t.Fatal(err)
	}
	spec := specs[0]
	got := fmt.Sprintln(spec.Reads()[0].Connector, spec.Steps[1].Operation.(*Write).Connector, spec.Endless(), spec.Alone)
	if want := "&{a 3} &{b 4} true it writes to toy\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for step, want := range map[string]string{
		`{read: {url: "toy://a?sise=3"}}`:                           `"size"`,
		`{read: {url: "toy://a", size: 10}}`:                        "from 1 to 9",
		`{read: {url: "tooy://a"}}`:                                 `"toy"`,
		`{read: {url: in}}, {lookup: {url: "toy://a", on: [line]}}`: "from files",
	} {
		if _, err := parseWithToy(step + ", {write: {url: out}}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", step, err, want)
		}
	}
}
