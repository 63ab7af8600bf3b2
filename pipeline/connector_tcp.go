package pipeline

import (
	"cmp"
	"math"
	"net"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

const loopback = "127.0.0.1"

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
		return "tcp://" + e.Address + "?listen=true"
	}
	return "tcp://" + e.Address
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

func tcpScheme() scheme {
	return scheme{access.Scheme{Name: "tcp", ShowsParameters: true}, tcpSource, tcpSink}
}

func tcpSource(o *urlOptions, _ *Read) Connector { return o.endpoint() }

func tcpSink(o *urlOptions, write *Write) Connector {
	if write.LastResort {
		o.Fail(o.At, `rejects cannot go to a socket; write them to a file, a directory that ends in "/", or "-"`)
	}
	return o.endpoint()
}

// endpoint reads a tcp:// URL. It never quotes the address, which may be a mistyped password.
func (o *urlOptions) endpoint() *Endpoint {
	o.refuseCredentials()
	host, digits, err := net.SplitHostPort(o.Host)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil || port == 0 || strings.Contains(host, " ") || len(o.Path) > 1 {
		o.Fail(o.At, "a socket is written tcp://host:port or tcp://:port?listen=true, with a port from 1 to %d", math.MaxUint16)
	}
	o.only("listen")
	return &Endpoint{
		Address: net.JoinHostPort(cmp.Or(host, loopback), strconv.FormatUint(port, 10)),
		Listen:  o.Boolean(o.Query.Get("listen")),
	}
}
