package command

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/transport"
)

// ListenAlone opens the port of a process that is no part of a cluster, on loopback unless address names another host.
// The node's address is one for this machine's own use.
func ListenAlone(address string, secret transport.Secret) (*transport.Node, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, cli.Exit(fmt.Sprintf("--listen takes HOST:PORT, such as %s: %v", DefaultServer, err), StatusUsage)
	}
	config := transport.Config{Address: address, Secret: secret}
	if ip, _ := netip.ParseAddr(host); ip.IsUnspecified() {
		config.Advertise = "127.0.0.1"
	}
	return OpenPort(config)
}

// OpenPort listens, and points to --listen if the port is taken.
func OpenPort(config transport.Config) (*transport.Node, error) {
	node, err := transport.Listen(config)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%w; stop what has the port, or choose another with --listen", err)
	}
	return node, err
}
