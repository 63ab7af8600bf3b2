package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/provision/kubernetes"
	"github.com/tsalps/tsalps/controller/provision/local"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// The start-up times that stand until one is measured.
const workerStartup, taskManagerStartup, podStartup = time.Second, 15 * time.Second, 30 * time.Second

// supply gives a server the provisioners that its flags ask for. It returns those that have children to end.
func (p *process) supply(config *cluster.Config, sources []provision.Source) (parents []io.Closer, err error) {
	for _, source := range sources {
		supply, err := p.supplyOf(source, config.Store.Addresses)
		if parent, is := supply.Provisioner.(io.Closer); is {
			parents = append(parents, parent)
		}
		switch {
		case err != nil:
			return nil, command.Misuse(p.flags, fmt.Sprintf("--provision %s: %v", source.Name(), err))
		case source.Flink == "":
			config.Workers = supply
		default:
			flink := cluster.FlinkSupply{Supply: supply, URL: source.Flink, RestartJobs: source.RestartJobs}
			config.TaskManagers = append(config.TaskManagers, flink)
		}
	}
	return parents, nil
}

func (p *process) supplyOf(source provision.Source, servers func() []string) (supply provision.Supply, err error) {
	supply = provision.Supply{Name: source.Name(), Terms: provision.Terms{Min: source.Min, Max: source.Max}}
	if target := source.Workload; target != nil {
		client, err := kubernetes.NewClient(source.Access)
		if err == nil {
			supply.Provisioner = client.Workload(*target)
		}
		supply.Terms.Startup = cmp.Or(source.Startup, podStartup)
		return supply, err
	}
	children := local.Config{
		Server: p.Name, Kind: "local", Stdout: p.flags.App.Writer, Stderr: p.flags.App.ErrWriter, Node: p.node, Servers: servers,
	}
	if source.Flink == "" {
		supply.Terms.Startup = cmp.Or(source.Startup, workerStartup)
		children.Command, err = p.workerCommandLine(cmp.Or(source.Slots, p.flags.Int("slots")))
	} else {
		supply.Terms.Startup, children.Kind = cmp.Or(source.Startup, taskManagerStartup), "taskmanager"
		children.Command, err = taskManagerCommandLine(source)
	}
	if err != nil {
		return supply, err
	}
	supply.Provisioner, supply.Terms.SharedCores = local.New(children), true
	return supply, nil
}

// workerCommandLine is that of a worker beside this server, which finds the secret where the server did.
func (p *process) workerCommandLine(slots int) (func(name string) []string, error) {
	program, err := os.Executable()
	host, _, _ := net.SplitHostPort(p.flags.String("listen"))
	shared := []string{program, "worker", "--join", p.node.Address(), "--listen", net.JoinHostPort(host, "0")}
	for _, flag := range []string{"zone", "rack", "log-format", "log-level"} {
		shared = append(shared, "--"+flag, p.flags.String(flag))
	}
	return func(name string) []string {
		own := []string{"--name", name, "--data", filepath.Join(p.data, "workers", name), "--slots", strconv.Itoa(slots)}
		return slices.Concat(shared, own)
	}, err
}

func taskManagerCommandLine(source provision.Source) (func(name string) []string, error) {
	home := os.Getenv("FLINK_HOME")
	script, err := exec.LookPath(filepath.Join(home, "bin", "taskmanager.sh"))
	if home == "" || err != nil {
		return nil, errors.New("set FLINK_HOME to a Flink distribution that has bin/taskmanager.sh")
	}
	shared := []string{script, "start-foreground"}
	if source.Slots > 0 {
		shared = append(shared, fmt.Sprint("-Dtaskmanager.numberOfTaskSlots=", source.Slots))
	}
	if source.Memory > 0 {
		shared = append(shared, fmt.Sprintf("-Dtaskmanager.memory.process.size=%db", source.Memory))
	}
	return func(name string) []string { return append(slices.Clip(shared), "-Dtaskmanager.resource-id="+name) }, nil
}

// learnZone sets --zone from the node that --zone-from names. It waits for an API server that is down.
func (p *process) learnZone() error {
	if p.flags.String("zone") != "" || p.flags.String("zone-from") == "" {
		return nil
	}
	node, access, err := provision.ParseNode(p.flags.String("zone-from"))
	var client *kubernetes.Client
	if err == nil {
		client, err = kubernetes.NewClient(access)
	}
	if err != nil {
		return command.Misuse(p.flags, "--zone-from: "+err.Error())
	}
	zone, err := client.Zone(p.flags.Context, node)
	if errors.Is(err, kubernetes.ErrUnavailable) {
		p.log.Warn("waiting to learn the zone", "cause", err)
	}
	for errors.Is(err, kubernetes.ErrUnavailable) && sleep.For(p.flags.Context, time.Second) == nil {
		zone, err = client.Zone(p.flags.Context, node)
	}
	if err != nil {
		return fmt.Errorf("cannot learn the zone: %w", err)
	}
	return p.flags.Set("zone", zone)
}
