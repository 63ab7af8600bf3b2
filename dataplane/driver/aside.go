package driver

import (
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

// OpenAside opens a read from its start, for no job: a lookup's table, or what is to be recorded.
func OpenAside(read *pipeline.Read) (connector.Source, error) {
	return (&Environment{Skip: rejects.NewDefaultMatcher()}).OpenSource(Input{Read: read})
}

// Overhearer is the driver of a broker, whose messages can be read only in a special way without taking any from a job.
type Overhearer interface {
	Overhear(*pipeline.Read) Overhearing
}

// Overhearing is how to read a broker and leave no trace there.
type Overhearing struct {
	// Tries are made in turn, until one has given enough.
	Tries []Try
	// Rate says how to tell the load from what was heard.
	Rate RateBy
	// Address is one that a message could have.
	Address string
}

// Try is one way to open a source, and how many of its records make the later ones needless.
type Try struct {
	Open   func() (connector.Source, error)
	Enough int64
}

// RateBy is what shows the rate of some messages.
type RateBy uint8

// Messages of input that ends show no rate. Others come as they are sent, or carry the time of that.
const (
	NoRate RateBy = iota
	ByArrival
	ByTimestamps
)

// Overhear returns how to read a broker beside a job. Any other source is opened aside, if it can be read twice.
func Overhear(read *pipeline.Read) (_ Overhearing, special bool) {
	if driver, is := driverOf(read.Connector).(Overhearer); is {
		return driver.Overhear(read), true
	}
	return Overhearing{}, false
}
