//nolint:misspell // That is how the broker spells its name.
package brokertest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tsalps/tsalps/transport/freeport"
)

// Mosquitto is a real broker, found on the PATH, whose errors fail a test.
type Mosquitto struct {
	Address string

	tb           testing.TB
	port, config string
	process      *exec.Cmd

	lock sync.Mutex
	log  bytes.Buffer
}

// NewMosquitto returns a broker that has not been started. It lets anyone in, unless the settings say otherwise.
func NewMosquitto(tb testing.TB, settings ...string) *Mosquitto {
	tb.Helper()
	self, err := user.Current()
	Check(tb, err)
	dir := tb.TempDir()
	m := &Mosquitto{Address: freeport.For(tb), tb: tb, config: filepath.Join(dir, "mosquitto.conf")}
	_, m.port, _ = strings.Cut(m.Address, ":")
	config := fmt.Sprintf("user %s\npersistence_location %s/\nmax_queued_messages 0\nlog_dest stderr\n"+
		"log_type error\nlog_type information\nlog_type subscribe\nlistener %s 127.0.0.1\nallow_anonymous true\n%s\n",
		self.Username, dir, m.port, strings.Join(settings, "\n"))
	Check(tb, os.WriteFile(m.config, []byte(config), 0o600))
	tb.Cleanup(m.Stop)
	return m
}

// Start returns once the broker takes connections.
func (m *Mosquitto) Start() *Mosquitto {
	m.tb.Helper()
	starts := m.logged(" running\n")
	m.process = exec.Command("mosquitto", "-c", m.config)
	m.process.Stderr = m
	Check(m.tb, m.process.Start())
	Await(m.tb, "mosquitto runs", func() bool { return m.logged(" running\n") > starts })
	return m
}

// Stop ends the broker, which saves its sessions if it has persistence.
func (m *Mosquitto) Stop() {
	if m.process == nil || m.process.Process == nil {
		return
	}
	// It forgets a signal that comes just after it has said that it runs.
	go func(process *os.Process) {
		for process.Signal(syscall.SIGTERM) == nil {
			time.Sleep(time.Second)
		}
	}(m.process.Process)
	_, m.process = m.process.Wait(), nil // It may have ended already.
}

// Write takes the broker's log.
func (m *Mosquitto) Write(text []byte) (int, error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	return m.log.Write(text)
}

// logged counts how often the broker has logged text, over all its starts.
func (m *Mosquitto) logged(text string) int {
	m.lock.Lock()
	defer m.lock.Unlock()
	return bytes.Count(m.log.Bytes(), []byte(text))
}

// AwaitSubscriptions waits until the broker has granted so many of QoS 1, over all its starts.
func (m *Mosquitto) AwaitSubscriptions(count int) {
	m.tb.Helper()
	Await(m.tb, "mosquitto has its subscriptions", func() bool { return m.logged(" 1 ") >= count })
}

// Client prepares mosquitto_pub or mosquitto_sub, at QoS 1.
func (m *Mosquitto) Client(program string, args ...string) *exec.Cmd {
	return exec.CommandContext(m.tb.Context(), program, append([]string{"-h", "127.0.0.1", "-p", m.port, "-q", "1"}, args...)...)
}

// Publish sends a message for each line, with more arguments for mosquitto_pub.
func (m *Mosquitto) Publish(topic string, lines []string, args ...string) {
	m.tb.Helper()
	publisher := m.Client("mosquitto_pub", append(args, "-t", topic, "-l")...)
	publisher.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	if said, err := publisher.CombinedOutput(); err != nil {
		m.tb.Fatalf("mosquitto_pub: %v: %s", err, said)
	}
}
