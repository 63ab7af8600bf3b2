package connector

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

const dialTimeout = 5 * time.Second

var errPasswordInClear = errors.New(`the password would cross the network in clear; ` +
	`set "tls: true", or "tls: false" if you trust the network`)

// Dial makes a plain connection.
func Dial(ctx context.Context, host string) (net.Conn, error) {
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", host)
}

// DialBroker connects to one host of a broker. It reads the files of TLS each time, so a renewed certificate needs no restart.
func DialBroker(ctx context.Context, broker *pipeline.Broker, host string) (net.Conn, error) {
	dialer := dialerOf(broker)
	if broker.TLS == nil {
		return dialer.DialContext(ctx, "tcp", host)
	}
	config, err := broker.TLS.Config()
	if err != nil {
		return nil, err
	}
	conn, err := (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, "tcp", host)
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		err = fmt.Errorf(`%w; give the certificate of its authority as "tls_ca"`, err)
	}
	return conn, err
}

// dialerOf goes by the address that is dialled, since a name may lead anywhere, and Kafka's brokers name each other.
func dialerOf(broker *pipeline.Broker) *net.Dialer {
	return &net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		to, _ := netip.ParseAddrPort(address) // What is no address is no loopback either.
		if !broker.MayCrossNetwork() && !to.Addr().IsLoopback() {
			return errPasswordInClear
		}
		return nil
	}}
}

// Credentials returns a broker's user and password as they are now.
func Credentials(broker *pipeline.Broker) (user, password string, err error) {
	if user, err = broker.User.Reveal(); err == nil {
		password, err = broker.Password.Reveal()
	}
	return user, password, err
}
