package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/prometheus/procfs"
)

// CutOff silences the network between a process of a Proxied rig and everything else. No
// connection is closed, so nobody is told. Outside Linux, only connections to the process are cut.
func (p *Process) CutOff() { p.cutOff.Store(true) }

// Reconnect undoes CutOff, and what was held back is delivered.
func (p *Process) Reconnect() { p.cutOff.Store(false) }

// severed returns a function that tells whether a connection to p from a port is cut now.
func (p *Process) severed(port int) func() bool {
	// Finding who dialed is slow, so it is asked once for a process, and only when it matters.
	dialed := map[*Process]bool{}
	return func() bool {
		return p.cutOff.Load() || slices.ContainsFunc(p.rig.Processes(), func(other *Process) bool {
			if !other.cutOff.Load() {
				return false
			}
			if _, known := dialed[other]; !known {
				dialed[other] = other.holds(port)
			}
			return dialed[other]
		})
	}
}

// holds tells whether the process has a socket with this local port.
func (p *Process) holds(port int) bool {
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return false
	}
	process, err := system.Proc(p.life.Load().Pid)
	if err != nil {
		return false
	}
	files, _ := process.FileDescriptorTargets() // A process that has ended holds nothing.
	sockets, _ := system.NetTCP()
	for _, socket := range sockets {
		if socket.LocalPort == uint64(port) && slices.Contains(files, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			return true
		}
	}
	return false
}

// proxy passes TCP connections on to a target, and holds their bytes back while they are severed.
type proxy struct {
	listener net.Listener
	target   string
	severed  func(port int) func() bool
	close    context.CancelFunc
}

func newProxy(target string, severed func(port int) func() bool) (*proxy, error) {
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
	port := client.RemoteAddr().(*net.TCPAddr).Port
	go func() {
		defer hangUp()
		pump(ctx, client, server, p.severed(port))
	}()
	pump(ctx, server, client, p.severed(port))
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
