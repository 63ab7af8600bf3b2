package provision

import "testing"

func TestTrialsGetMachinesOfTheirOwnWithinTheMaximum(t *testing.T) {
	settled(t, 2, func(w *world) {
		w.stuck, w.need.Trials = true, Trials{Slots: slotsEach + 1, Members: 1}
		w.pass(30)
		if w.expect(4, "trials need room"); w.keeper.Report().Reserve != 6*slotsEach {
			w.Errorf("the report is %+v", w.keeper.Report())
		}
		w.need.Trials, w.members[2].Held = Trials{Running: true}, "runs a trial"
		w.pass(60)
		if w.expect(3, "trials need room"); w.count(Ready) != 3 {
			w.Errorf("a member that works is drained: %+v", w.members)
		}
		w.need.Trials, w.members[2].Held = Trials{Slots: 1, Members: 20}, ""
		w.pass(60)
		w.expect(10, "maximum")
		w.need.Trials = Trials{}
		w.pass(600)
		w.expect(2, "need 8 slots")
	})
}
