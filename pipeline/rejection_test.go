package pipeline_test

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestAConnectorKnowsThatItTakesTheRejects(t *testing.T) {
	for rejects, want := range map[string]string{
		`"https://h/p"`: "",
		`"tcp://h:1"`:   "rejects cannot go to a socket",
		`{url: "kafka://h/t", registry: "http://r"}`: "rejects are written as json",
	} {
		specs, err := pipeline.Parse("p.yaml", []byte("steps: [read: {url: in}, write: {url: out}]\nrejects: "+rejects), nil)
		switch {
		case (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want):
			t.Errorf("%s: got %v, want %q", rejects, err, want)
		case err == nil && (!specs[0].Rejection.Place.LastResort || specs[0].Steps[1].Operation.(*pipeline.Write).LastResort):
			t.Errorf("%s: the rejects, and only they, must be a last resort", rejects)
		}
	}
}
