//go:build integration

package faults

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const chart = "../../deploy/helm/tsalps"

func TestOnKubernetes(t *testing.T) {
	k := startControlPlane(newSlowCluster(t))
	t.Run("the chart's cluster follows the load", func(t *testing.T) { testChart(k.in(newSlowCluster(t), "chart")) })
	t.Run("the chart grants no more than it uses", func(t *testing.T) { testRights(k.in(newSlowCluster(t), "rights")) })
	t.Run("pods come and go for a trial", func(t *testing.T) { testTrialOnPods(k.in(newSlowCluster(t), "trial")) })
	t.Run("a Deployment loses its drained pods", func(t *testing.T) { testDeployment(k.in(newSlowCluster(t), "deployment")) })
}

// newSlowCluster allows for the control plane, which starts and works many times more slowly on a crowded machine.
func newSlowCluster(t *testing.T) *cluster {
	t.Helper()
	c := newCluster(t)
	c.patience = 2 * patience
	return c
}

func (n *namespace) helm(command string, values ...string) {
	n.t.Helper()
	n.tool("helm", slices.Concat([]string{command, "tsalps", chart, "--namespace", n.name, "--set", "image=tsalps"}, values)...)
}

func (n *namespace) upgradeKeeps(workers string, values ...string) {
	n.t.Helper()
	n.helm("upgrade", values...)
	if replicas := n.kubectl("get", "statefulset", "tsalps-worker", "-o", "jsonpath={.spec.replicas}"); replicas != workers {
		n.t.Errorf("an upgrade left %s of %s workers", replicas, workers)
	}
}

func (n *namespace) secret() string {
	n.t.Helper()
	return n.kubectl("get", "secret", "tsalps", "-o", "go-template={{.data.token | base64decode}}")
}

func testChart(n *namespace) {
	values := []string{"--set", "workers.max=3,workers.slots=" + tideSlots}
	n.helm("install", values...)
	secret := n.secret()
	n.check(os.MkdirAll(n.path("config/tsalps"), 0o700))
	n.write("config/tsalps/token", secret)
	pods := n.startKubelet()
	n.awaitMembers(3, 1)
	load := n.tide()
	load.rise()

	for _, worker := range n.awaitWorkers(3).Workers {
		if worker.Zone != "zone-of-"+worker.Rack {
			n.t.Errorf("%+v does not have the zone of its node", worker)
		}
	}
	n.upgradeKeeps("3", values...)
	if n.secret() != secret {
		n.t.Error("an upgrade changed the secret")
	}

	// A second cluster would not know the pipeline.
	pods.wipe("tsalps-server-0")
	load.fall()
	n.awaitMembers(3, 2)
	load.finish()
	if founded := strings.Count(n.read("tsalps-server-0.log"), "starting a new cluster"); founded != 1 {
		n.t.Errorf("the first server started %d clusters", founded)
	}
}

func testRights(n *namespace) {
	n.tool("helm", "lint", "--strict", chart, "--set", "image=tsalps")
	// Workers are not lost when a fixed number, here as the servers would set it, gives way to a range.
	n.helm("install", "--set", "workers.min=2,workers.max=2")
	n.kubectl("scale", "statefulset", "tsalps-worker", "--replicas=2")
	n.upgradeKeeps("2", "--set", "workers.max=5")
	// The warning of a workload whose pods would break the namespace's Pod Security level fails this too.
	n.write("other.yaml", n.tool("helm", "template", "other", chart, "--namespace", n.name, "--set",
		"image=tsalps,workers.zoneFrom=pod,existingSecret=own,servers.replicas=1,store=s3://b/p"))
	n.kubectl("apply", "--dry-run=server", "--warnings-as-errors", "-f", n.path("other.yaml"))
	if strings.Contains(n.read("other.yaml"), "ClusterRole") {
		n.t.Error("workers that take their pod's zone have rights")
	}

	rights := func(account string) (rules []string) {
		for line := range strings.Lines(n.kubectl("auth", "can-i", "--list", "--as", "system:serviceaccount:"+n.name+":"+account)) {
			rules = append(rules, strings.Join(strings.Fields(line), " "))
		}
		return slices.Sorted(slices.Values(rules))
	}
	anyone := rights("default")
	for account, want := range map[string][]string{
		"tsalps-server": {"pods [] [] [list]", "statefulsets.apps [] [tsalps-worker] [get]",
			"statefulsets.apps/scale [] [tsalps-worker] [get patch]"},
		"tsalps-worker": {"nodes [] [] [get]"},
	} {
		got := slices.DeleteFunc(rights(account), func(rule string) bool { return slices.Contains(anyone, rule) })
		if !slices.Equal(got, want) {
			n.t.Errorf("%s may %q", account, got)
		}
	}
}

const workersDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: workers}
spec:
  selector: {matchLabels: {app: workers}}
  template:
    metadata: {labels: {app: workers}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: tsalps
          image: tsalps
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          args: [worker, --name=$(POD), --data=/var/lib/tsalps, "--listen=0.0.0.0:7070", "--join=%s", --slots=%s]
`

func testDeployment(n *namespace) {
	n.kubectl("create", "serviceaccount", "scaler")
	access, err := n.access("scaler")
	n.check(err)
	server, err := n.Server("s1", "--no-worker", "--provision", "kubernetes://"+n.name+"/deployment/workers?max=3&"+access)
	n.check(err)
	n.write("workers.yaml", fmt.Sprintf(workersDeployment, server.Address, tideSlots))
	n.kubectl("apply", "-f", n.path("workers.yaml"))
	n.startKubelet()
	n.awaitMembers(1, 1)
	const refusal = `cannot get resource "deployments/scale"`
	n.await(func(ctx context.Context) error {
		members, err := n.Members(ctx)
		if err == nil && !strings.Contains(members.Wanted.Problem, refusal) {
			return fmt.Errorf("want a refusal: %+v", members)
		}
		return err
	})

	n.kubectl("create", "role", "scale", "--verb=get,patch", "--resource=deployments/scale", "--resource-name=workers")
	n.kubectl("create", "role", "mark", "--verb=list,patch", "--resource=pods")
	for _, role := range []string{"scale", "mark"} {
		n.kubectl("create", "rolebinding", role, "--role", role, "--serviceaccount", n.name+":scaler")
	}
	load := n.tide()
	load.rise()
	load.fall()
	load.finish()
	log := n.read(server.LogFile())
	if told := strings.Count(log, "deployments/scale"); told != 1 {
		n.t.Errorf("the refusal was logged %d times", told)
	}
	// A pod that went undrained would have been drained by its own last words, and hidden the fault.
	for _, worker := range n.Processes()[1:] {
		if strings.Contains(n.read(worker.LogFile()), "msg=leaving") && !strings.Contains(log, "spare worker\" worker="+worker.Name) {
			n.t.Errorf("Kubernetes took %s, which was not spare", worker.Name)
		}
	}
}
