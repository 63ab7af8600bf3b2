package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// wishes is what users have asked of a pipeline. Its zero value is for one that does not exist.
type wishes struct {
	wanted raftstore.Wanted
	text   string
	// pin is that of its second stage, unless it expires.
	pin int
}

// user gives one command at a time on a pipeline of its own, so it knows what the log has to say between them.
type user struct {
	*simulation
	name string
	// shares says that its pipeline reads the source of the other users'.
	shares bool
	// granted is what the log had to hold when its last command returned. It does not bind while the user is busy.
	granted wishes
	busy    bool
}

// command is a request, and what it changes in a user's wishes if it succeeds.
type command struct {
	words   string
	request func(context.Context, *Controller) error
	grant   func(*wishes)
}

// byName returns a request that takes one name.
func byName(
	request func(*Controller, context.Context, string) (view.Outcome, error), name string,
) func(context.Context, *Controller) error {
	return func(ctx context.Context, c *Controller) error { return errorOf(request(c, ctx, name)) }
}

// definition has no keyed step if it runs alone, since the owners of key groups would be most of each entry of the log.
func (u *user) definition(edition int) pipeline.Definition {
	source, second := u.name, "parallelism: {min: 1, max: 4}, filter: a < 9"
	if u.shares {
		source, second = "shared", "aggregate: {by: [a], compute: {n: count()}}"
	}
	return pipeline.Definition{Name: u.name, File: "f", Directory: "/", Text: fmt.Sprintf(`name: %[1]s
steps:
- read: {url: %s.json, follow: true, fields: {a: int}}
- filter: a > %d
- {name: count, %s}
- write: {url: %[1]s/, format: json}`, u.name, source, edition, second)}
}

func (u *user) applying(with ...*user) command {
	submission := Submission{DiscardState: u.oneIn(2)}
	for _, owner := range append(with, u) {
		submission.Pipelines = append(submission.Pipelines, owner.definition(u.random.IntN(2)))
	}
	return command{
		"apply", func(ctx context.Context, c *Controller) error { return errorOf(c.Apply(ctx, submission)) },
		func(w *wishes) {
			w.wanted, w.text = cmp.Or(w.wanted, raftstore.WantRunning), submission.Pipelines[len(with)].Text
		},
	}
}

func (u *user) anyCommand() command {
	switch choice := u.random.IntN(10); {
	case choice < 2 || u.granted.wanted == "":
		return u.applying()
	case choice < 4 && u.granted.wanted == raftstore.WantRunning:
		return command{"stop", byName((*Controller).Stop, u.name), func(w *wishes) { w.wanted = raftstore.WantStopped }}
	case choice < 5:
		return command{"start", byName((*Controller).Start, u.name), func(w *wishes) { w.wanted = raftstore.WantRunning }}
	case choice < 6:
		remove := func(c *Controller, ctx context.Context, name string) (view.Outcome, error) {
			return c.Delete(ctx, name, false)
		}
		return command{"delete", byName(remove, u.name), func(w *wishes) { *w = wishes{} }}
	case choice < 8:
		return u.rescaling()
	default:
		task, worker := anyOf(u.simulation, "read/0", "count/0"), anyOf(u.simulation, u.workers...).name
		return command{
			"migrate " + task + " " + worker,
			func(ctx context.Context, c *Controller) error { return errorOf(c.Migrate(ctx, u.name, task, worker)) }, func(*wishes) {},
		}
	}
}

func (u *user) rescaling() command {
	rescaling := view.Rescaling{Step: "count", Tasks: u.random.IntN(5)}
	pin := rescaling.Tasks
	if pin > 0 && u.oneIn(3) {
		rescaling.For, pin = "2s", 0
	}
	return command{
		fmt.Sprint("rescale ", rescaling),
		func(ctx context.Context, c *Controller) error { return errorOf(c.Rescale(ctx, u.name, rescaling)) },
		func(w *wishes) { w.pin = pin },
	}
}

func (u *user) work() {
	for u.WaitOn(u.life, nil, u.upTo(time.Second)); !u.healed && u.life.Err() == nil; u.WaitOn(u.life, nil, u.upTo(u.thinking)) {
		u.give(u.anyCommand())
	}
}

func (u *user) give(c command) {
	u.busy = true
	if err := u.send(u.name, c); err == nil {
		c.grant(&u.granted)
	} else {
		u.granted = wishesIn(u.latest.store, u.name) // It may or may not have taken effect.
	}
	u.busy = false
	u.checkWishes(u)
}

// send makes a request as a client does: it tries again under the same key until a leader answers. A try that was
// given up may reach a leader after later commands, if the request has left its key in the log by then.
func (s *simulation) send(who string, c command) error {
	key := strconv.FormatUint(s.unique(), 10)
	try := func(ctx context.Context) error {
		if !s.bug.noRequestKeys {
			ctx = raftstore.WithRequest(ctx, key)
		}
		return c.request(ctx, s.anyLeader().controller)
	}
	s.say(who, "asks: %s", c.words)
	ctx, cancel := context.WithTimeout(s.life, 4*time.Second)
	defer cancel()
	err := try(ctx)
	for _, moved := errors.AsType[*NotLeaderError](err); moved && ctx.Err() == nil; _, moved = errors.AsType[*NotLeaderError](err) {
		s.WaitOn(ctx, nil, retryPause+s.upTo(s.Lag))
		err = try(ctx)
	}
	s.say(who, "is answered to %s: %v", c.words, cmp.Or(err, errors.New("done")))
	if err == nil && s.oneIn(3) && (s.bug.noRequestKeys || s.latest.store.Repeats(raftstore.WithRequest(ctx, key))) {
		s.Go(func() {
			s.WaitOn(s.life, nil, s.upTo(3*time.Second))
			ctx, cancel := context.WithTimeout(s.life, time.Second)
			defer cancel()
			s.say(who, "has a stray try arrive: %s", c.words)
			_ = try(ctx)
		})
	}
	return err
}

// operate gives one command on the cluster as a whole.
func (s *simulation) operate() {
	switch w := anyOf(s, s.workers...); s.random.IntN(4) {
	case 0:
		expiry := view.Expiry{For: anyOf(s, "", "2s")}
		freeze := func(ctx context.Context, c *Controller) error { return errorOf(c.Freeze(ctx, expiry)) }
		_ = s.send("admin", command{words: "freeze", request: freeze})
	case 1:
		_ = s.send("admin", command{words: "remove " + w.name, request: byName((*Controller).Remove, w.name)})
	default:
		if s.send("admin", command{words: "drain " + w.name, request: byName((*Controller).Drain, w.name)}) == nil {
			s.checkDrained(w)
		}
	}
}

func wishesIn(store *raftstore.Store, name string) wishes {
	if member, exists := store.Member(name); exists {
		return wishes{wanted: member.Wanted, text: member.Latest().Text}
	}
	record, exists := store.Pipeline(name)
	if !exists || record.Wanted == raftstore.WantDeleted {
		return wishes{}
	}
	w := wishes{wanted: record.Wanted, text: record.Definition.Text}
	if record.PinsUntil["count"].IsZero() {
		w.pin = record.Pins["count"]
	}
	return w
}
