package filesink

import (
	"sync"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
)

// guardedSink puts the user's name for a sink into its errors. After one it
// commits nothing more, since a failed write may have left half a line.
type guardedSink struct {
	name string
	sink connector.Sink
	// health is nil unless the sink may have to wait for a reader.
	health *connector.Health
	// failure is atomic because Sync may overlap with Write.
	failure atomic.Pointer[error]
	// turn keeps Commit and Write apart. Neither takes long on a disk.
	turn sync.Mutex
}

// guard makes a call unless an earlier one has failed.
func (g *guardedSink) guard(call func() error) error {
	if failure := g.failure.Load(); failure != nil {
		return *failure
	}
	if err := call(); err != nil {
		failure := file.Cannot("write", g.name, err)
		g.failure.Store(&failure)
		return failure
	}
	return nil
}

func (g *guardedSink) Trouble() connector.Trouble {
	if g.health == nil {
		return connector.Trouble{}
	}
	return g.health.Trouble()
}

func (g *guardedSink) Write(lines []byte) error {
	g.turn.Lock()
	defer g.turn.Unlock()
	return g.guard(func() error {
		if len(lines) == 0 {
			return nil
		}
		return g.sink.Write(lines)
	})
}

func (g *guardedSink) Seal() (state []byte, err error) {
	err = g.guard(func() (err error) {
		state, err = g.sink.Seal()
		return err
	})
	return state, err
}

func (g *guardedSink) Sync() error { return g.guard(g.sink.Sync) }
func (g *guardedSink) Abort()      { g.sink.Abort() }

func (g *guardedSink) Commit() error {
	g.turn.Lock()
	defer g.turn.Unlock()
	return g.guard(g.sink.Commit)
}

func (g *guardedSink) Close() error {
	err := g.guard(g.sink.Close)
	if err != nil {
		g.Abort()
	}
	return err
}
