package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/transport"
)

// DefaultServer is asked unless a flag or the environment names others.
const DefaultServer = "127.0.0.1:7070"

// ServerVariable names them in the environment.
const ServerVariable = "TSALPS_SERVER"

// ParseAddresses reads HOST:PORT[,HOST:PORT]. It takes a URL for its host, as browsers and logs show one.
func ParseAddresses(list string) (addresses []string, err error) {
	for address := range strings.SplitSeq(list, ",") {
		address = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(address), "http://"), "/")
		host, port, _ := net.SplitHostPort(address)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.ContainsAny(host, "/@ ") {
			return nil, fmt.Errorf("write each address as HOST:PORT, such as %s", DefaultServer)
		}
		addresses = append(addresses, net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	}
	return addresses, nil
}

// Connect returns a client that has this user's secret.
func Connect(ctx context.Context, servers []string) (*api.Client, error) {
	secret, err := SecretFor(ctx, servers)
	if err != nil {
		return nil, err
	}
	return api.NewClient(servers, secret)
}

// SecretFor returns this user's secret, with which to ask the servers.
func SecretFor(ctx context.Context, servers []string) (transport.Secret, error) {
	const patience = time.Second
	secret, err := AwaitSecret(ctx, patience)
	if err != nil {
		err = fmt.Errorf("cannot ask %s: %w", strings.Join(servers, ", "), err)
	}
	return secret, err
}

// AwaitSecret gives a first server that is just starting the time to make the secret.
func AwaitSecret(ctx context.Context, patience time.Duration) (transport.Secret, error) {
	const poll = 10 * time.Millisecond
	for began := time.Now(); ; {
		secret, err := transport.LoadSecret()
		if !errors.Is(err, transport.ErrNoSecret) || time.Since(began) > patience || sleep.For(ctx, poll) != nil {
			return secret, err
		}
	}
}

// ConnectNow is Connect for a caller that has no flags and cannot wait. An empty list stands for that of the environment.
func ConnectNow(list string) (*api.Client, error) {
	servers, err := ParseAddresses(cmp.Or(list, os.Getenv(ServerVariable), DefaultServer))
	if err != nil {
		return nil, err
	}
	secret, err := transport.LoadSecret()
	if err != nil {
		return nil, err
	}
	return api.NewClient(servers, secret)
}
