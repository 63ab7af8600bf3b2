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
