package pipeline

import (
	"cmp"
	"math"
	"net"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

const (
	tcpScheme = "tcp"
	loopback  = "127.0.0.1"
)

// Endpoint is one end of a TCP stream.
type Endpoint struct {
	// Address is a host and a port. The host is loopback if the URL names none.
	Address string
	// Listen is set to wait for peers at Address, and not to dial it.
	Listen bool
}

// String returns the endpoint's URL.
func (e Endpoint) String() string {
	if e.Listen {
		return tcpScheme + "://" + e.Address + "?listen=true"
	}
	return tcpScheme + "://" + e.Address
}

// Capabilities implements Connector.
func (*Endpoint) Capabilities() Capabilities { return Capabilities{Endless: true, SharesWrites: true} }

func (e *Endpoint) identity() string { return e.String() }
func (*Endpoint) encoding() string   { return "socket" }

func (*Endpoint) checkRead(p *parser, body *yaml.Node, read *Read) {
	if read.Follow || read.Replay != nil {
		p.Fail(body, `a socket gives its records as they come, without end; remove "follow" and "replay"`)
	}
}

func tcpSource(o *urlOptions, _ *Read) Connector { return o.endpoint() }
func tcpSink(o *urlOptions, _ *Write) Connector  { return o.endpoint() }

// endpoint reads a tcp:// URL. It never quotes the address, which may be a mistyped password.
func (o *urlOptions) endpoint() *Endpoint {
	o.refuseCredentials()
	host, digits, err := net.SplitHostPort(o.host)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil || port == 0 || strings.Contains(host, " ") || len(o.address.path) > 1 {
		o.Fail(o.at, "a socket is written tcp://host:port or tcp://:port?listen=true, with a port from 1 to %d", math.MaxUint16)
	}
	o.only("listen")
	return &Endpoint{
		Address: net.JoinHostPort(cmp.Or(host, loopback), strconv.FormatUint(port, 10)),
		Listen:  o.Boolean(o.query.Get("listen")),
	}
}
