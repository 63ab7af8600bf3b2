package pipeline

import "fmt"

// Workload names the work that a pipeline does. It stays the same through the edits after which what has been measured
// of that work still holds: those of names, labels, goals, addresses and the bounds of sizes.
func (s *Spec) Workload() string {
	parts, places := []string{fmt.Sprint(s.Settings, s.Flink != nil)}, map[*Step]int{}
	for i, step := range s.Steps {
		places[step] = i
		work := *step
		if write, writes := step.Operation.(*Write); writes {
			work.Operation = write.discarding()
		}
		var inputs []int
		for _, from := range step.From {
			inputs = append(inputs, places[from])
		}
		parts = append(parts, fmt.Sprint(work.settings(), step.Cost, step.Stage.Steps[0] == step, step.Stage.Partitioning, inputs))
	}
	return digest(parts...)
}
