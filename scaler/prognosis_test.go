package scaler

import (
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler/recovery"
)

func TestTheControllerIsWaitedForOnlyIfItWillShortenTheInterval(t *testing.T) {
	// A recovery takes 0.2 s more than the interval.
	terms := recovery.Terms{Start: 0.1, Rate: 1000, Capacity: 2000}
	feared := recovery.Terms{Start: 0.125, Rate: 1000, Capacity: 2000}
	for _, c := range []struct {
		spec pipeline.Spec
		goal float64
		want string
	}{
		{pipeline.Spec{}, 0.8, "should be 500ms: let the controller act"},
		{pipeline.Spec{}, 0.31, "even checkpoints 100ms apart"},
		{pipeline.Spec{Advise: true}, 0.8, "only takes advice"},
		{pipeline.Spec{Group: true}, 0.8, "a group keeps its interval"},
		{pipeline.Spec{Settings: pipeline.Settings{Checkpoint: time.Second}}, 0.8, "remove settings.checkpoint"},
	} {
		c.spec.Goals.Recovery = duration(c.goal)
		choice := &recovery.Choice{Goal: c.goal, Latency: 1, Cores: 1, Expected: terms, Feared: feared}
		choice.Tariff = new(recovery.Costs).At(terms.Rate)
		if got := (&chiron{spec: &c.spec}).whyUnmet(choice, terms, time.Second); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
