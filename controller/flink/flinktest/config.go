package flinktest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tsalps/tsalps/transport/freeport"
)

const loopback = "127.0.0.1"

const logConfig = `rootLogger.level = WARN
rootLogger.appenderRef.console.ref = console
appender.console.name = console
appender.console.type = Console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d %p %c{1} %m%n
`

// configure writes the files that every process of the cluster reads, and sets its URL.
func (c *Cluster) configure(options Options) error {
	ports, err := c.claimPorts(2)
	if err != nil {
		return err
	}
	c.URL = "http://" + net.JoinHostPort(loopback, ports[0])
	settings := map[string]string{
		"rest.port": ports[0], "jobmanager.rpc.port": ports[1],
		"io.tmp.dirs": c.dir, "web.tmpdir": c.dir,
		"execution.checkpointing.dir":           "file://" + filepath.Join(c.dir, "checkpoints"),
		"execution.checkpointing.savepoint-dir": "file://" + filepath.Join(c.dir, "savepoints"),
		// A TaskManager starts beside the JobManager, and may be the first to be up.
		"cluster.registration.error-delay": "200 ms",
		"taskmanager.numberOfTaskSlots":    strconv.Itoa(options.Slots),
		"taskmanager.cpu.cores":            strconv.Itoa(options.Slots),
	}
	for _, key := range []string{
		"rest.address", "rest.bind-address", "jobmanager.rpc.address", "jobmanager.bind-host",
		"taskmanager.host", "taskmanager.bind-host",
	} {
		settings[key] = loopback
	}
	// Flink's scripts would derive these from a total, but FLINK_HOME need not have them.
	for part, megabytes := range map[string]int{
		"framework.heap.size": 128, "framework.off-heap.size": 128, "task.heap.size": heapMegabytes - 128, "task.off-heap.size": 0,
		"managed.size": 512, "network.min": 128, "network.max": 128,
		"jvm-metaspace.size": 256, "jvm-overhead.min": 256, "jvm-overhead.max": 256,
	} {
		settings["taskmanager.memory."+part] = fmt.Sprintf("%dm", megabytes)
	}
	config, err := json.Marshal(options.over(settings, "500 ms")) // JSON is YAML.
	return errors.Join(err,
		os.WriteFile(filepath.Join(c.dir, "config.yaml"), config, 0o600),
		os.WriteFile(filepath.Join(c.dir, "log4j2.properties"), []byte(logConfig), 0o600))
}

// claimPorts returns ports that are the cluster's until it stops.
func (c *Cluster) claimPorts(count int) (ports []string, err error) {
	for range count {
		address, claim, err := freeport.Claim()
		if err != nil {
			return nil, err
		}
		_, port, _ := net.SplitHostPort(address)
		ports, c.claims = append(ports, port), append(c.claims, claim)
	}
	return ports, nil
}
