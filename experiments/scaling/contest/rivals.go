package contest

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// DS2 is the name of the rival that the live comparisons single out.
const DS2 = "DS2"

// safety is what a size chosen with hindsight has to spare, for tasks that are not quite evenly loaded.
const safety = 1.1

// rival makes the entries of one policy: as it was published, and with any setting of its dials.
// One whose tunable is nil runs only as published.
type rival struct {
	name      string
	published func(*field) Entry
	tunable   func(*field, *dials) Entry
}

func rivals() []rival {
	return []rival{
		{"fixed", (*field).fixedAtPeak, (*field).tunableFixed},
		{"schedule", (*field).hourlySchedule, (*field).tunableSchedule},
		{"HPA", asPublished(policy.DefaultHPA), (*field).tunableHPA},
		{"KEDA", asPublished(policy.DefaultKEDA), (*field).tunableKEDA},
		{DS2, asPublished(policy.DefaultDS2), (*field).tunableDS2},
		{"Flink", asPublished(policy.DefaultFlink), (*field).tunableFlink},
		{"Daedalus", asPublished(policy.DefaultDaedalus), (*field).tunableDaedalus},
	}
}

// Rivals returns the names of the rivals.
func Rivals() (names []string) {
	for _, rival := range rivals() {
		names = append(names, rival.name)
	}
	return names
}

// Policies names ALPS and its rivals.
func Policies() []string { return append([]string{ALPS}, Rivals()...) }

func rivalNamed(name string) rival { return rivals()[slices.Index(Rivals(), name)] }

// Published returns one of Rivals with its published defaults.
func (c *Scenario) Published(name string) Entry {
	entry := rivalNamed(name).published(c.field())
	entry.Policy = name
	return entry
}

// field is a scenario with what a rival's operator may know of it in hindsight.
type field struct {
	*Scenario
	known policy.Hindsight
	peak  float64
	// floors holds the rate that the load stays within for each of floorShares.
	floors []float64
}

// floorShares returns the percentiles of the load that a rival's least size may be set to carry.
func floorShares() []int { return []int{0, 50, 80, 95, 99, 100} }

func (c *Scenario) field() *field {
	f := &field{Scenario: c, known: c.hindsight(), peak: slices.Max(c.Load.Values)}
	for _, percent := range floorShares() {
		f.floors = append(f.floors, f.known.Quantile(float64(percent)/100))
	}
	f.floors[len(f.floors)-1] *= safety
	return f
}

// plan returns stages of these sizes. Those with a key that is hot enough to matter get TSA.
func (f *field) plan(sizes []int) []pipeline.StagePlan {
	// A key that fills this much of a task at the peak unbalances hashing by more than TSA costs.
	const noticeable = 0.05
	stages := scaler.FirstStages(f.World.Spec, 1)
	for i, specified := range f.World.Spec.Stages {
		stages[i].Parallelism = sizes[i]
		hot := f.World.Stages[i].Keys.Hot
		if specified.Partitioning == pipeline.Auto && len(hot) > 0 && hot[0]*f.peak*f.known.Work[i] > noticeable {
			stages[i].Partitioning = pipeline.TSA
		}
	}
	return stages
}

func (f *field) fixed(rate float64) Entry {
	return Entry{
		New:   func(*pipeline.Spec) controller.Policy { return policy.Fixed{} },
		First: f.plan(f.known.Sizes(rate)), period: Day,
	}
}

func (f *field) fixedAtPeak() Entry { return f.fixed(safety * f.peak) }

func (f *field) tunableFixed(d *dials) Entry {
	factor := d.margin(0.001, 1, 8, 1.01)
	d.note("%.3g times the peak", factor)
	return f.fixed(factor * f.peak)
}

func (f *field) schedule(daily policy.Daily) Entry {
	daily.Day, daily.Notice = f.Day, f.World.Restart.Startup+f.World.Restart.Pause
	changes := f.known.Daily(daily)
	return Entry{
		New:   func(*pipeline.Spec) controller.Policy { return policy.NewSchedule(changes) },
		First: f.plan(changes[0].Sizes), period: f.scaled(time.Minute),
	}
}

func (f *field) hourlySchedule() Entry {
	return f.schedule(policy.Daily{Slots: 24, Quantile: 1, Factor: safety})
}

func (f *field) tunableSchedule(d *dials) Entry {
	daily := policy.Daily{Factor: d.margin(0.05, 1, 100, 1.02)}
	d.note("factor %.2f", daily.Factor)
	daily.Quantile = pick(d, "quantile", 0.95, 0.5, 0.8, 0.95, 0.99, 1)
	daily.Slots = pick(d, "slots", byRegime(f.Scenario, 48, 6), 1, 2, 3, 4, 6, 8, 12, 24, 48, 96)
	return f.schedule(daily)
}

// asPublished makes the entry of a policy that starts small, on the partitioning that its own engine has.
func asPublished(recipeFor func(policy.Day) policy.Recipe) func(*field) Entry {
	return func(f *field) Entry {
		recipe := recipeFor(policy.Day(f.Day))
		return Entry{
			New:   func(spec *pipeline.Spec) controller.Policy { return recipe.New(policy.GraphOf(spec)) },
			First: scaler.FirstStages(f.World.Spec, 1), period: recipe.Period,
		}
	}
}

// bounded returns the entry of a policy that is lent TSA, and whose least and most tasks suit the load.
func (f *field) bounded(d *dials, period time.Duration, create func(policy.Graph) controller.Policy) Entry {
	const roomToCatchUp = 1.25
	percent := pick(d, "floor at percentile", byRegime(f.Scenario, 0, 80), floorShares()...)
	least, most := f.known.Sizes(f.floors[slices.Index(floorShares(), percent)]), f.known.Sizes(roomToCatchUp*f.peak)
	graph := slices.Clone(f.known.Graph)
	for i := range graph {
		// On hashing, the hottest task may need any number of others beside it.
		if graph[i].Min = least[i]; f.World.Spec.Stages[i].Partitioning != pipeline.Hash {
			graph[i].Max = most[i]
		}
	}
	return Entry{New: func(*pipeline.Spec) controller.Policy { return create(graph) }, First: f.plan(least), period: period}
}
