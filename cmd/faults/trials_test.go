//go:build integration

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
)

// patientGoals are met on any machine, so that no trial yields to a pipeline that is only slowed by other tests.
const patientGoals = "goals: {latency: 40s, recovery: 60s}\n"

// shortTrial has a copy of the numbers pipeline, with so many tasks of double, tried once.
func (c *cluster) shortTrial(tasks int, length string) []string {
	c.t.Helper()
	c.write("sample.jsonl", numbered(0, 2*perWindow))
	c.write("tried.yaml", patientGoals+numbersPipeline)
	return []string{
		"tune", "tried.yaml", "--server", c.Servers(), "--input", "sample.jsonl", "--rate", "200", "--repeats", "1",
		"--length", length, "--parallelism", fmt.Sprint("double=", tasks),
	}
}

func (c *cluster) awaitTrials(what string, hold func([]view.TrialStatus) bool) {
	c.t.Helper()
	c.await(func(ctx context.Context) error {
		var members view.Members
		answer, err := c.Run(ctx, "cluster", "members", "-o", "json")
		if err == nil {
			err = json.Unmarshal([]byte(answer), &members)
		}
		if err == nil && !hold(members.Trials) {
			return fmt.Errorf("want %s: %s", what, answer)
		}
		return err
	})
}

func seated(trials []view.TrialStatus) bool { return len(trials) == 1 && trials[0].Waiting == "" }

// expectWorkersForATrial takes a cluster with one worker of four slots, and a provisioner that may add another.
func (c *cluster) expectWorkersForATrial() {
	c.t.Helper()
	c.run(c.shortTrial(3, "300ms")...)
	if log := c.read("s1.log"); !strings.Contains(log, `machines=2 reason="trials need room"`) {
		c.t.Errorf("no worker was added for the trial:\n%s", log)
	}
	c.awaitWorkers(1)
	if written := c.glob("*/part-*"); len(written) > 0 {
		c.t.Errorf("the trial wrote %v", written)
	}
}

func TestLocalWorkersComeAndGoForATrial(t *testing.T) {
	c := newCluster(t)
	c.launch(1, 0, "--provision", "local://?min=1&max=2&slots="+tideSlots)
	c.awaitMembers(1, 1)
	c.expectWorkersForATrial()
}

func testTrialOnPods(n *namespace) {
	n.kubectl("create", "serviceaccount", "scaler")
	n.kubectl("create", "role", "scale", "--verb=get,list,patch", "--resource=deployments/scale,pods")
	n.kubectl("create", "rolebinding", "scale", "--role", "scale", "--serviceaccount", n.name+":scaler")
	access, err := n.access("scaler")
	n.check(err)
	server, err := n.Server("s1", "--no-worker", "--provision", "kubernetes://"+n.name+"/deployment/workers?max=2&"+access)
	n.check(err)
	n.write("workers.yaml", fmt.Sprintf(workersDeployment, server.Address, tideSlots))
	n.kubectl("apply", "-f", n.path("workers.yaml"))
	n.startKubelet()
	n.awaitMembers(1, 1)
	n.expectWorkersForATrial()
}

func TestATrialLeavesKafkaAsItWas(t *testing.T) {
	c := newCluster(t).start(1, 1)
	broker := brokertest.StartKafka(t, kfake.SeedTopics(1, "in", "out"))
	broker.Produce(brokertest.Records("in", 0, strings.Fields(numbered(0, perWindow))...)...)
	c.write("copy.yaml", patientGoals+fmt.Sprintf(costlyCopy, broker.Address))
	c.run("tune", "copy.yaml", "--server", c.Servers(), "--rate", "100", "--repeats", "1",
		"--length", "300ms", "--parallelism", "work=2")
	groups, err := broker.Admin().ListGroups(c.context())
	c.check(err)
	if written := broker.Values("out"); len(groups)+len(written) > 0 {
		t.Errorf("the trial left the groups %v, and wrote %d messages", groups, len(written))
	}
}

func TestATrialYieldsItsSlotsAndEndsWithItsClient(t *testing.T) {
	c := newCluster(t)
	c.launch(1, 0, "--store", c.path("store"))
	_, err := c.Worker("w1", "--slots", "6")
	c.check(err)
	c.awaitMembers(1, 1)
	awaitStored := func(want bool) {
		c.await(func(context.Context) error {
			if stored := c.glob("store/trial-*/*manifest*"); len(stored) > 0 != want || !want && len(c.glob("store/trial-*")) > 0 {
				return fmt.Errorf("the store has %v of trials", c.glob("store/trial-*/*"))
			}
			return nil
		})
	}
	start := func() (kill func()) {
		client := c.Command(c.context(), c.shortTrial(3, "1h")...)
		c.check(client.Start())
		c.awaitTrials("one that runs", seated)
		awaitStored(true)
		return func() {
			c.check(client.Process.Kill())
			_ = client.Wait() // It tells of the signal.
			c.awaitTrials("none", func(trials []view.TrialStatus) bool { return len(trials) == 0 })
			awaitStored(false)
		}
	}
	start()()

	kill := start()
	f := c.flowOf(strings.Replace(numbersPipeline, "{min: 1, max: 8}", "2", 1), c.feed())
	c.awaitTrials("none that runs", func(trials []view.TrialStatus) bool { return !seated(trials) })
	kill()
	f.finish()
}

func (c *cluster) awaitTuning(what string, holds func(*view.Tuning) bool) (status view.Status) {
	c.t.Helper()
	c.await(func(ctx context.Context) error {
		status = view.Status{}
		answer, err := c.Run(ctx, "status", numbers, "-o", "json")
		if err == nil {
			err = json.Unmarshal([]byte(answer), &status)
		}
		if err == nil && (status.Tuning == nil || !holds(status.Tuning)) {
			return fmt.Errorf("want %s: %+v", what, status.Tuning)
		}
		return err
	})
	return status
}

func TestWhatTrialsHaveShownOutlastsTheLeaderAndTouchesNoOutput(t *testing.T) {
	c := newSlowCluster(t).start(3, 4)
	f := c.flowOf("tuning: auto\n"+patientGoals+numbersPipeline, c.feed())
	before := c.awaitTuning("an outcome", func(tuning *view.Tuning) bool { return tuning.CoreSeconds > 0 })
	// It is stored just after it is shown, and before anything else is.
	c.run("freeze")
	c.awaitTuning("a rest", func(tuning *view.Tuning) bool { return strings.Contains(tuning.Reason, "frozen") })
	members, err := c.Members(c.context())
	c.check(err)
	c.Process(members.Leader).Kill()
	after := c.awaitTuning("the new leader's", func(*view.Tuning) bool { return true })
	if after.Tuning.CoreSeconds < before.Tuning.CoreSeconds || !strings.Contains(c.run("explain", numbers), "tried") {
		t.Errorf("it knew %+v, and now knows %+v", before.Tuning, after.Tuning)
	}
	f.finish()
}
