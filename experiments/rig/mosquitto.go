//nolint:misspell // That is how the broker spells its name.
package rig

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
)

// mosquittoSettings has the broker drop nothing, and stay the user who owns the rig's directory.
const mosquittoSettings = `listener %s %s
user %s
allow_anonymous true
max_queued_messages 0
set_tcp_nodelay true
log_dest file mosquitto.log
%s
`

// Mosquitto is an MQTT broker, found on the PATH, that runs in the rig's directory.
type Mosquitto struct {
	Address string

	rig     *Rig
	running *exec.Cmd
}

// Mosquitto starts the rig's one broker, with more lines of settings. It does not wait for it to listen.
func (r *Rig) Mosquitto(settings string) (*Mosquitto, error) {
	address, err := r.FreeAddress()
	self, unknown := user.Current()
	if err := errors.Join(err, unknown); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	text := fmt.Appendf(nil, mosquittoSettings, port, host, self.Username, settings)
	if err := os.WriteFile(filepath.Join(r.Dir, "mosquitto.conf"), text, 0o600); err != nil {
		return nil, err
	}
	broker := &Mosquitto{Address: address, rig: r}
	return broker, broker.Start()
}

// Start starts it again, once it has stopped.
func (m *Mosquitto) Start() error {
	m.running = exec.Command("mosquitto", "-c", "mosquitto.conf")
	m.running.Dir = m.rig.Dir
	if err := m.rig.Beside(m.running); err != nil {
		return fmt.Errorf("%w: install Mosquitto and put it on the PATH", err)
	}
	return nil
}

// Stop waits for it to end. With persistence, it saves its sessions first.
func (m *Mosquitto) Stop() error {
	return errors.Join(m.running.Process.Signal(syscall.SIGTERM), m.running.Wait())
}
