//go:build integration

package faults

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// counter takes the numbers from 0 on, from one connection after another.
type counter struct {
	address string
	// next is the first number that has not come, and repeats counts those that came again.
	next, repeats atomic.Int64
}

func newCounter(c *cluster) *counter {
	c.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.check(err)
	c.t.Cleanup(func() { _ = listener.Close() })
	n := &counter{address: listener.Addr().String()}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			n.read(bufio.NewReader(conn))
			_ = conn.Close() // It was only read.
		}
	}()
	return n
}

// read leaves out a line that a kill has torn. After a gap it gets no further.
func (n *counter) read(lines *bufio.Reader) {
	for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
		number, err := strconv.ParseInt(strings.TrimSpace(line), 10, 64)
		if next := n.next.Load(); err == nil && number == next {
			n.next.Add(1)
		} else if number < next {
			n.repeats.Add(1)
		}
	}
}

// A socket takes rows at once and takes none back, so it shows any repeat that part files would hide.
func TestAMillionRecordsThroughMovesAndKills(t *testing.T) {
	const rounds, each = 10, 50_000
	c := newCluster(t).start(1, 3)
	socket := newCounter(c)
	c.write("copy.yaml", `{name: copy, steps: [{name: in, read: {url: in, follow: true}},
  {name: work, filter: line != "", cost: 4us}, {write: {url: out/, format: lines}},
  {from: work, write: {url: "tcp://`+socket.address+`", format: lines}}]}`)
	c.run("apply", "copy.yaml")
	var input strings.Builder
	fed := 0
	awaitSocket := func(count int) {
		c.await(func(context.Context) error {
			if next := socket.next.Load(); next < int64(count) {
				return fmt.Errorf("the socket has not had %d, of %d", next, count)
			}
			return nil
		})
	}
	// flood returns as soon as the first of many more records is through.
	flood := func() {
		start := input.Len()
		for range each {
			fmt.Fprintln(&input, fed)
			fed++
		}
		c.extend("in", input.String()[start:])
		awaitSocket(fed - each + 1)
	}
	for round := range rounds {
		flood()
		if c.run("rescale", "copy", "work", fmt.Sprint(1+round*3%5)); round%3 == 0 {
			c.run("migrate", "copy", "in/0", fmt.Sprint("w", 1+round/3%3))
		}
	}
	if awaitSocket(fed); socket.repeats.Load() > 0 {
		t.Errorf("planned moves have repeated %d records:\n%s", socket.repeats.Load(), c.run("explain", "copy"))
	}
	for range rounds {
		lead := c.Process(c.awaitState("copy", "running").Lead)
		flood()
		lead.Kill()
		c.check(lead.Start())
	}
	awaitSocket(fed)
	var output strings.Builder
	parts := 0
	c.await(func(context.Context) error {
		for _, part := range c.glob("out/part-*")[parts:] {
			output.WriteString(c.read(part))
			parts++
		}
		if output.String() != input.String() {
			return fmt.Errorf("the parts have %d bytes, which are not the %d of the input", output.Len(), input.Len())
		}
		return nil
	})
}
