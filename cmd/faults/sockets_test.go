//go:build integration

package faults

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
)

// sender sends numbered lines to a pipeline that listens, and writes them to out/.
type sender struct {
	*cluster
	address string
	conn    net.Conn
	sent    strings.Builder
}

func (c *cluster) freeAddress() string {
	c.t.Helper()
	address, err := c.FreeAddress()
	c.check(err)
	return address
}

func (s *sender) connect() {
	s.t.Helper()
	s.await(func(ctx context.Context) (err error) {
		s.conn, err = new(net.Dialer).DialContext(ctx, "tcp", s.address)
		return err
	})
	conn := s.conn
	s.t.Cleanup(func() { _ = conn.Close() })
}

func (s *sender) send() {
	s.t.Helper()
	before := s.sent.Len()
	for range 1000 {
		fmt.Fprintln(&s.sent, s.sent.Len())
	}
	_, err := io.WriteString(s.conn, s.sent.String()[before:])
	s.check(err)
}

func (s *sender) awaitAll() {
	s.t.Helper()
	s.await(func(context.Context) error {
		var written strings.Builder
		for _, part := range s.glob("out/part-*") {
			written.WriteString(s.read(part))
		}
		if written.String() != s.sent.String() {
			return fmt.Errorf("%d bytes were sent, and %d are written", s.sent.Len(), written.Len())
		}
		return nil
	})
}

// apply has the lines go to the URLs too.
func (s *sender) apply(urls ...string) {
	s.t.Helper()
	var text strings.Builder
	fmt.Fprintf(&text, "steps:\n  - {name: in, read: {url: 'tcp://%s?listen=true'}}\n", s.address)
	for i, url := range append(urls, "out/") {
		fmt.Fprintf(&text, "  - {name: to%d, from: in, write: {url: %q, format: lines}}\n", i, url)
	}
	s.write("lines.yaml", text.String())
	s.run("apply", "lines.yaml", "--discard-state")
}

func (s *sender) lead() string { return s.awaitState("lines", "running").Stages[0].Tasks[0].Worker }

func (s *sender) otherWorker() string { return map[string]string{"w1": "w2", "w2": "w1"}[s.lead()] }

func TestASocketKeepsItsClientsThroughAnEditAndItsLinesThroughAMove(t *testing.T) {
	c := newCluster(t).start(1, 2)
	s := &sender{cluster: c, address: c.freeAddress()}
	s.apply()
	s.connect()
	s.send()
	s.apply("copy/")
	s.send()
	s.awaitAll()

	next := s.otherWorker()
	s.send()
	c.run("migrate", "lines", "in/0", next)
	s.connect()
	s.send()
	s.awaitAll()
}

// A sink that is down keeps any checkpoint from counting, so all the lines are in the spool alone.
func TestADeadSinkHoldsUpNoCommandAndLosesNoLineOfASocket(t *testing.T) {
	c := newCluster(t).start(1, 2, "--store", "store")
	s := &sender{cluster: c, address: c.freeAddress()}
	s.apply("tcp://" + c.freeAddress() + "?listen=true")
	s.connect()
	s.send()
	c.await(func(context.Context) error {
		if len(c.glob("store/*/spool-*-1000-*")) == 0 {
			return fmt.Errorf("the lines are not among %q", c.glob("store/*/*"))
		}
		return nil
	})
	lost := c.Process(s.lead())
	lost.Kill()
	c.check(lost.Start())
	c.awaitMembers(1, 2)
	c.await(func(context.Context) error {
		if status := c.run("status", "lines"); !strings.Contains(status, "no client") {
			return fmt.Errorf("the status does not tell of the sink: %s", status)
		}
		return nil
	})
	s.connect()
	s.send()
	c.run("rescale", "lines", "in", "2")
	c.says("explain lines", "step to0 cannot write")
	s.send()
	c.run("migrate", "lines", "in/0", s.otherWorker())
	s.connect()
	s.send()
	s.apply()
	s.awaitAll()
}

func TestAChangeToAPipelineThatCannotStartIsRefusedWithTheCause(t *testing.T) {
	c := newCluster(t).start(1, 1)
	c.check(syscall.Mkfifo(c.path("unread"), 0o600))
	c.write("ticks.yaml", `steps: [{name: in, read: {url: "generate://text?rate=1"}}, {write: {url: unread}}]`)
	c.run("apply", "ticks.yaml")
	c.refused(1, "rescale ticks in 2", "no program reads the pipe")
	c.run("stop", "ticks")
}
