// Slam drives a simulated robot round a building, and finds its way and the map with a particle filter whose particles
// are spread over the tasks of a pipeline. With a command of tsalps, such as server or worker, it is that, with the filter in it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/tsalps/tsalps"
	"github.com/tsalps/tsalps/operator"
)

type options struct {
	scans, particles, tasks, seed, rate int
	server, directory, picture          string
}

func main() {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		tsalps.Main(unit())
	}
	var o options
	flag.IntVar(&o.scans, "scans", 400, "how far the robot drives; 370 scans are one round")
	flag.IntVar(&o.rate, "rate", 40, "scans a second")
	flag.IntVar(&o.particles, "particles", 32, "guesses at the robot's way")
	flag.IntVar(&o.tasks, "tasks", 0, "pins the filter's tasks; 0 leaves them to the controller")
	flag.IntVar(&o.seed, "seed", 1, "picks the robot's noise and the filter's")
	flag.StringVar(&o.picture, "map", "map.png", "where to draw the map")
	flag.StringVar(&o.server, "server", "", "run on the cluster at this `address`, and not in this process")
	flag.StringVar(&o.directory, "dir", ".", "where a cluster's workers find the scans and put the estimates")
	if flag.Parse(); flag.NArg() > 0 || min(o.scans, o.rate, o.particles) < 1 {
		fmt.Fprintln(os.Stderr, "slam: it takes only flags, and at least 1 for -scans, -rate and -particles")
		os.Exit(2)
	}
	if err := run(&o); err != nil {
		fmt.Fprintln(os.Stderr, "slam:", err)
		os.Exit(1)
	}
}

func run(o *options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	t, locate := newTour(o), runHere
	if o.server != "" {
		locate = runOnCluster
	}
	fmt.Printf("Driving for %d scans, %d a second, with %d particles.\n", o.scans, o.rate, o.particles)
	if err := locate(ctx, o, t); err != nil {
		return err
	}
	t.report(os.Stdout)
	fmt.Printf("The map is in %s: the true way is green, the filter's blue, and odometry's orange.\n", o.picture)
	return drawMap(o.picture, t)
}

func unit() operator.Unit { return operator.Gathered("slam", Filter{}) }

// filter sends each scan to every particle, and gathers an estimate.
func filter(scans tsalps.Stream, o *options) tsalps.Stream {
	particles := scans.Broadcast(tsalps.Broadcast{
		Operator: "slam", Parts: o.particles, Settings: tsalps.Fields{tsalps.As("seed", o.seed)},
	}).Named("particles")
	if o.tasks > 0 {
		particles.Set("parallelism", o.tasks)
	}
	return particles.Gather(tsalps.Gather{Sync: true})
}
