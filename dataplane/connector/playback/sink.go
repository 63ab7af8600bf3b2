package playback

import "github.com/tsalps/tsalps/dataplane/connector"

// Sink drops its rows.
type Sink struct{ connector.Immediate }

// Write implements connector.Sink.
func (Sink) Write([]byte) error { return nil }

// Close implements connector.Sink.
func (Sink) Close() error { return nil }

// Abort implements connector.Sink.
func (Sink) Abort() {}
