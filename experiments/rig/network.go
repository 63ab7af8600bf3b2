package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// CutOff silences the network between a process of a Proxied rig and everything else. No
// connection is closed, so nobody is told. Outside Linux, only connections to the process are cut.
func (p *Process) CutOff() { p.cutOff.Store(true) }

// Reconnect undoes CutOff, and what was held back is delivered.
func (p *Process) Reconnect() { p.cutOff.Store(false) }

// severed tells whether a connection to p is cut now. It came from port, and has existed since a moment.
func (p *Process) severed(port int, since time.Time) bool {
	return p.cutOff.Load() || slices.ContainsFunc(p.rig.Processes(), func(other *Process) bool {
		return other.cutOff.Load() && other.holds(port, since)
	})
}

// sockets holds the local ports of a process. They are slow to read, so one reading serves all older connections.
type sockets struct {
	mu    sync.Mutex
	read  time.Time
	ports []int
}

func (p *Process) holds(port int, since time.Time) bool {
	p.sockets.mu.Lock()
	defer p.sockets.mu.Unlock()
	if p.sockets.read.Before(since) {
		p.sockets.read = time.Now()
		p.sockets.ports = portsOf(p.life.Load().Pid)
	}
	return slices.Contains(p.sockets.ports, port)
}

// portsOf returns none for a process that has ended, or on a system without /proc.
func portsOf(pid int) (ports []int) {
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	process, err := system.Proc(pid)
	if err != nil {
		return nil
	}
	files, _ := process.FileDescriptorTargets()
	table, _ := system.NetTCP() //nolint:staticcheck // Its successor is another module, and builds only for Linux.
	for _, socket := range table {
		if slices.Contains(files, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			ports = append(ports, int(socket.LocalPort))
		}
	}
	return ports
}

// proxy passes TCP connections on to a target, and holds their bytes back while they are severed.
type proxy struct {
	listener net.Listener
	target   string
	severed  func(port int, since time.Time) bool
	close    context.CancelFunc
}

func newProxy(target string, severed func(port int, since time.Time) bool) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	p := &proxy{listener: listener, target: target, severed: severed, close: cancel}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.link(ctx, client)
		}
	}()
	return p, nil
}

func (p *proxy) link(ctx context.Context, client net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	port, since := client.RemoteAddr().(*net.TCPAddr).Port, time.Now()
	severed := func() bool { return p.severed(port, since) }
	go func() {
		defer hangUp()
		pump(ctx, client, server, severed)
	}()
	pump(ctx, server, client, severed)
}

// pump copies until either side ends. That end, too, is held back while the link is severed.
func pump(ctx context.Context, to, from net.Conn, severed func() bool) {
	buffer := make([]byte, 32<<10)
	for {
		size, ended := from.Read(buffer)
		held := Await(ctx, func() error {
			if severed() {
				return errors.New("the link is severed")
			}
			return nil
		})
		if held != nil || ended != nil {
			return
		}
		if _, err := to.Write(buffer[:size]); err != nil {
			return
		}
	}
}
