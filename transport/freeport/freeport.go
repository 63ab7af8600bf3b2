// Package freeport finds ports for servers that have to be told theirs, in tests and experiments.
package freeport

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
)

// Ports come from below the range that systems give out by themselves, so that nothing
// gets one by chance before its server has started, or while that starts again.
const firstPort, ports, tries = 12000, 20000, 40

// Claim returns an address on loopback that nothing listens at. Until claim is closed, Claim gives it to no other process either.
func Claim() (address string, claim io.Closer, err error) {
	for range tries {
		address = fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(ports))
		// The UDP port of the same number is the claim, since the TCP port has to stay free.
		if claim, err = net.ListenPacket("udp", address); err != nil {
			continue
		}
		if err = isFree(address); err == nil {
			return address, claim, nil
		}
		_ = claim.Close() // Nothing was sent.
	}
	return "", nil, fmt.Errorf("found no free port: %w", err)
}

func isFree(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}

// Test is the part of testing.TB that For needs, so that experiments do not link the testing package.
type Test interface {
	Fatal(args ...any)
	Cleanup(func())
}

// For returns an address that is claimed until a test ends.
func For(t Test) string {
	address, claim, err := Claim()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = claim.Close() })
	return address
}
