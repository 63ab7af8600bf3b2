package rejects

import (
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// lazySink makes its output only when there is something to write.
type lazySink struct {
	create func() (connector.Sink, error)
	// made is atomic because Sync may overlap with Write.
	made atomic.Pointer[connector.Sink]
	// sealed says that the output was there at the last Seal.
	sealed atomic.Bool
}

// Lazy returns a sink that calls create for the first reject.
func Lazy(create func() (connector.Sink, error)) connector.Sink { return &lazySink{create: create} }

func (l *lazySink) Write(lines []byte) error {
	if l.made.Load() == nil {
		output, err := l.create()
		if err != nil {
			return err
		}
		l.made.Store(&output)
	}
	return (*l.made.Load()).Write(lines)
}

func (l *lazySink) Seal() ([]byte, error) {
	if l.made.Load() == nil {
		return nil, nil
	}
	l.sealed.Store(true)
	return (*l.made.Load()).Seal()
}

func (l *lazySink) ifSealed(call func(connector.Sink) error) error {
	if !l.sealed.Load() {
		return nil
	}
	return call(*l.made.Load())
}

func (l *lazySink) Sync() error   { return l.ifSealed(connector.Sink.Sync) }
func (l *lazySink) Commit() error { return l.ifSealed(connector.Sink.Commit) }
func (l *lazySink) Close() error  { return l.ifSealed(connector.Sink.Close) }

func (l *lazySink) Abort() {
	if made := l.made.Load(); made != nil {
		(*made).Abort()
	}
}
