package operatortest_test

import (
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/operator/operatortest"
)

type job struct{ Size int }

type load struct{ Machine, Total int }

// leastLoaded gives each job to the machine that has least to do. Each part is a machine, and its state is its load.
type leastLoaded struct{}

func (leastLoaded) Process(machine *operator.Part[int, load], in job) error {
	if in.Size < 1 {
		return errors.New("the job is empty")
	}
	machine.Answer(load{machine.Number(), machine.State + in.Size})
	return nil
}

func (leastLoaded) Gather(g *operator.Gathering[load, load], _ job, offers []load) error {
	best := offers[0]
	for _, offer := range offers {
		if offer.Total < best.Total {
			best = offer
		}
	}
	g.Emit(best)
	g.Feed(best)
	return nil
}

func (leastLoaded) OnFeedback(machine *operator.Part[int, load], chosen load) {
	if chosen.Machine == machine.Number() {
		machine.State = chosen.Total
	}
}

func ExampleNewGathered() {
	machines, err := operatortest.NewGathered(leastLoaded{}, 2)
	if err != nil {
		panic(err)
	}
	for _, size := range []int{5, 2, 0, 4, 1} {
		fmt.Println(machines.Send(job{size}))
	}
	// Output:
	// [{0 5}] <nil>
	// [{1 2}] <nil>
	// [] the job is empty
	// [{1 6}] <nil>
	// [{0 6}] <nil>
}

func ExampleNewBroadcast() {
	machines, err := operatortest.NewBroadcast(leastLoaded{}, 3)
	if err != nil {
		panic(err)
	}
	fmt.Println(machines.Send(job{5}))
	// Output: [{0 5} {1 5} {2 5}] <nil>
}
