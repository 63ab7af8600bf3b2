package provision

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"testing"
	"time"
)

const slotsEach = 4

// world is a Fleet and a Provisioner on a clock of its own. It fails the test if a machine is taken from under a task.
type world struct {
	*testing.T
	keeper *Autoscaler
	terms  Terms
	log    bytes.Buffer
	now    time.Time

	need    Need
	frozen  bool
	ordered bool
	// startup is how long a machine takes, and room how many can come. While stuck, no task moves.
	startup time.Duration
	room    int
	stuck   bool
	// unlisted and refusal are the provisioner's errors.
	unlisted, refusal error

	machines []Machine
	askedAt  map[string]time.Time
	members  []Member
	// made counts the machines that were asked for, and changes the calls that changed anything.
	made, changes int
}

func newWorld(t *testing.T, ordered bool, terms Terms) *world {
	t.Helper()
	w := &world{
		T: t, terms: terms, ordered: ordered, now: time.Unix(1e9, 0), startup: 10 * time.Second, room: MostMachines,
		askedAt: map[string]time.Time{},
	}
	w.elect()
	return w
}

// elect replaces the keeper with one that knows nothing.
func (w *world) elect() {
	w.keeper = NewAutoscaler(w, Supply{Provisioner: w, Terms: w.terms, Name: "test"}, slog.New(slog.NewTextHandler(&w.log, nil)))
}

func (w *world) member(name string) *Member {
	if i := slices.IndexFunc(w.members, func(m Member) bool { return m.Name == name }); i >= 0 {
		return &w.members[i]
	}
	return nil
}

func (w *world) pass(seconds int) {
	for range seconds {
		w.now = w.now.Add(time.Second)
		for i, machine := range w.machines {
			if askedAt, awaited := w.askedAt[machine.Name]; awaited && w.now.Sub(askedAt) >= w.startup && i < w.room {
				delete(w.askedAt, machine.Name)
				w.members = slices.DeleteFunc(w.members, func(m Member) bool { return m.Name == machine.Name })
				w.members = append(w.members, Member{Name: machine.Name, Slots: slotsEach, Cores: 2})
			}
		}
		w.place()
		w.keeper.turn(w.Context(), w.now)
	}
}

// place deals the tasks over the members that take them.
func (w *world) place() {
	if w.stuck {
		return
	}
	for i := range w.members {
		w.members[i].Tasks = 0
	}
	for tasks, round := w.need.Slots, 0; round < slotsEach; round++ {
		for i := range w.members {
			if m := &w.members[i]; m.State == Ready && tasks > 0 {
				m.Tasks, tasks = m.Tasks+1, tasks-1
			}
		}
	}
}

func (w *world) count(state State) int {
	return len(slices.DeleteFunc(slices.Clone(w.members), func(m Member) bool { return m.State != state }))
}

// expect checks the number of machines, and a part of the reason or the problem.
func (w *world) expect(machines int, says string) {
	w.Helper()
	report := w.keeper.Report()
	if len(w.machines) != machines || !regexp.MustCompile(says).MatchString(report.Reason+"|"+report.Problem) {
		w.Fatalf("want %d machines and %q; there are %v, with %+v and %+v", machines, says, w.machines, w.members, report)
	}
}

func (w *world) Survey(context.Context, time.Duration) (Survey, error) {
	members := slices.Clone(w.members)
	for i, m := range members {
		members[i].Removable, members[i].InUse = m.State != Ready && m.Tasks == 0, m.Tasks > 0 || m.Held != ""
	}
	survey := Survey{Need: w.need, Members: members}
	if w.frozen {
		survey.Frozen = "it is frozen"
	}
	return survey, nil
}

func (w *world) move(name string, from, to State) error {
	m := w.member(name)
	if m.State != from || m.Held != "" && to == Spare {
		w.Fatalf("%+v was put in the state %d", m, to)
	}
	m.State, w.changes = to, w.changes+1
	return nil
}

func (w *world) Drain(_ context.Context, name string) error  { return w.move(name, Ready, Spare) }
func (w *world) Recall(_ context.Context, name string) error { return w.move(name, Spare, Ready) }

func (w *world) Forget(_ context.Context, name string) error {
	w.members = slices.DeleteFunc(w.members, func(m Member) bool { return m.Name == name && m.State == Lost })
	return nil
}

func (w *world) List(context.Context) (Group, error) {
	return Group{Machines: slices.Clone(w.machines), Ordered: w.ordered, Names: regexp.MustCompile(`^m\d+$`)}, w.unlisted
}

func (w *world) Grow(_ context.Context, count int) error {
	if count > w.terms.Max {
		w.Fatalf("%d machines were asked for", count)
	}
	for w.changes++; len(w.machines) < count && w.refusal == nil; w.made++ {
		name := fmt.Sprint("m", w.made)
		if w.ordered {
			name = fmt.Sprint("m", len(w.machines))
		}
		w.machines, w.askedAt[name] = append(w.machines, Machine{Name: name, Problem: "no room"}), w.now
	}
	return w.refusal
}

func (w *world) Release(_ context.Context, names []string) (bool, error) {
	w.changes++
	for _, name := range names {
		if w.ordered && name != w.machines[len(w.machines)-1].Name {
			w.Fatalf("%s is not the last of %v", name, w.machines)
		}
		if m := w.member(name); m != nil && (m.State == Ready || m.Tasks > 0) {
			w.Fatalf("%+v was not drained", m)
		} else if m != nil {
			m.State = Lost
		}
		w.machines = slices.DeleteFunc(w.machines, func(machine Machine) bool { return machine.Name == name })
	}
	return true, nil
}
