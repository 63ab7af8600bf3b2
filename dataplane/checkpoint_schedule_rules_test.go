package dataplane

import (
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

type backlogged struct {
	spent
	backlog int64
}

func (b backlogged) Demand() connector.Demand { return connector.Demand{Backlog: b.backlog} }

func TestWhatBringsASparseCheckpointForward(t *testing.T) {
	t.Parallel()
	const never = 60
	began := time.Now()
	waiting := func(c *coordinator, url string) {
		write := new(pipeline.Write)
		write.URL = url
		c.sinks[0].unpublished.follow(write)
		if c.sinks[0].unpublished.add(); c.sinks[0].unpublished.since.Load() != nil {
			c.sinks[0].unpublished.since.Store(new(began.Add(time.Millisecond)))
		}
	}
	crowd := func(c *coordinator, rows int) {
		c.progress = []*progress{{crowded: true, journalled: rows, held: 1000}}
	}
	for name, test := range map[string]struct {
		arrange func(*coordinator)
		tick    int
	}{
		"nothing":             {func(*coordinator) {}, never},
		"rows that went out":  {func(c *coordinator) { waiting(c, pipeline.StandardStream) }, never},
		"rows for a file":     {func(c *coordinator) { waiting(c, "out/") }, 1},
		"a long latency goal": {func(c *coordinator) { waiting(c, "out/"); c.spec.Goals.Latency = 7 * time.Second }, 7},
		"the file's interval": {func(c *coordinator) { waiting(c, "out/"); c.spec.Settings.Checkpoint = time.Minute }, never},
		"a socket":            {func(c *coordinator) { c.sources[0].Connector = new(pipeline.Endpoint) }, 1},
		"a file that is gone": {func(c *coordinator) { c.turnedOver.Store(true) }, 1},
		"a consumer group":    {func(c *coordinator) { c.sources[0].Connector = &pipeline.Kafka{Group: "g"} }, slowTicks},
		"a backlog":           {func(c *coordinator) { c.sources[0].input = backlogged{backlog: 1000} }, slowTicks},
		"having caught up":    {func(c *coordinator) { c.behind = true }, 1},
		"a long journal":      {func(c *coordinator) { crowd(c, 1) }, 1},
		"a futile journal":    {func(c *coordinator) { crowd(c, 500) }, never},
	} {
		c := &coordinator{Job: &Job{
			part: &part{spec: &pipeline.Spec{}}, checkpoints: &Checkpoints{Interval: time.Second},
			sources: []*source{{Read: new(pipeline.Read), input: backlogged{}}}, sinks: []*sink{{}},
		}}
		c.interval, c.lastSeal, c.nextCommit, c.nextTick = time.Minute, began, began.Add(time.Minute), began.Add(time.Second)
		test.arrange(c)
		tick := 0
		for b := new(barrier); !b.seal; c.schedule(b) {
			tick++
			b.due, c.doze = began.Add(time.Duration(tick)*time.Second), doze{}
		}
		if tick != test.tick {
			t.Errorf("with %s it comes at tick %d, not %d", name, tick, test.tick)
		}
	}
}
