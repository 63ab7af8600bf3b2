package pipeline

import (
	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// Connector is the system at the far end of a Read or a Write, with the options that the file gives it. It is nil for
// this machine's files and standard streams. Each has a file here and a line in schemes, and a driver in the dataplane.
type Connector interface {
	Capabilities() Capabilities
}

// Capabilities is all that the engine and the controller know of a connector. The zero value promises nothing.
type Capabilities struct {
	// Files says that the URL is a path among files, and Messages that each record travels as a message of its own.
	Files, Messages bool

	// Endless says that a source has no end of its own.
	Endless bool
	// Rewinds says that it can be read again from a position. Other input is kept in a spool until a checkpoint has it.
	Rewinds bool
	// Meets says that two readers of it can stop at one position, so that their groups can merge.
	Meets bool
	// Acknowledges says that the sender keeps what it has not been told is saved, though the input does not rewind.
	Acknowledges bool
	// KeepsPosition says that the other system holds the reader's position too, and wants to be told it now and then.
	KeepsPosition bool
	// NeedsCommits says that it reconnects only soon after a commit, so that commits go on without input.
	NeedsCommits bool

	// Transactional says that a sink shows its rows only when they are committed.
	Transactional bool
	// SharesWrites says that the members of a group can write to it. Its driver then gives each a destination.
	SharesWrites bool
}

// scheme is how the URLs of a connector are written. Its functions read one with the keys beside it,
// or fail for a way that the connector does not go.
type scheme struct {
	access.Scheme
	source func(*urlOptions, *Read) Connector
	sink   func(*urlOptions, *Write) Connector
}

func schemes() []scheme {
	return []scheme{
		kafkaScheme(),
		mqttScheme(),
		s3Scheme(),
		hdfsScheme(),
		webhookScheme(),
		tcpScheme(),
		generatorScheme(),
	}
}

// A connector implements those of these that it needs, and may also be anchored or exclusive as an operation is.
type (
	// A readChecker or a writeChecker refuses what does not go with it, once the rest of its step has been read.
	readChecker interface {
		checkRead(p *parser, body *yaml.Node, read *Read)
	}
	writeChecker interface {
		checkWrite(p *parser, body *yaml.Node, input record.Schema, write *Write)
	}
	// identified spells what its saved state depends on, where that is not its URL.
	identified interface{ identity() string }

	// pooled digests what two writes must agree in for one client to serve both.
	pooled interface{ connection() string }
	// encoder spells how it wraps rows, for members of a group that agree in that to share their encoding.
	encoder interface{ encoding() string }
	// disconnectable returns a copy that has no address, and says only how messages are made and read.
	disconnectable interface{ disconnected() Connector }
)

func capabilitiesOf(url string, connector Connector) Capabilities {
	switch {
	case connector != nil:
		return connector.Capabilities()
	case url == StandardStream:
		return Capabilities{SharesWrites: true}
	default:
		return Capabilities{Files: true, Rewinds: true, Meets: true, Transactional: true, SharesWrites: true}
	}
}

// Capabilities returns those of the place that is read.
func (r *Read) Capabilities() Capabilities { return capabilitiesOf(r.URL, r.Connector) }

// Capabilities returns those of the place that is written.
func (w *Write) Capabilities() Capabilities { return capabilitiesOf(w.URL, w.Connector) }

// IsLocal reports whether URL means this machine's files or standard input.
func (r *Read) IsLocal() bool { return r.Connector == nil }

// IsLocal reports whether URL means this machine's files or standard output.
func (w *Write) IsLocal() bool { return w.Connector == nil }

// IsStore reports whether URL means files on another system.
func (r *Read) IsStore() bool { return !r.IsLocal() && r.Capabilities().Files }

// IsStore reports whether URL means files on another system.
func (w *Write) IsStore() bool { return !w.IsLocal() && w.Capabilities().Files }

// Connection is equal for two writes to a broker or a webhook if one client can serve both.
// It leaves out a broker's topic, and shows no secret.
func (w *Write) Connection() string {
	if connector, is := w.Connector.(pooled); is {
		return connector.connection()
	}
	return ""
}

func disconnected(connector Connector) Connector {
	if connector, is := connector.(disconnectable); is {
		return connector.disconnected()
	}
	return nil
}
