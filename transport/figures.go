package transport

import "github.com/tsalps/tsalps/pipeline"

// Figures asks the lead of a group what some of its members have done. The answer is in their order.
const Figures Call[Inquiry, []pipeline.MemberFigures] = "worker.figures"

// Inquiry names members of a group by their numbers.
type Inquiry struct {
	Job
	Members []uint64
}
