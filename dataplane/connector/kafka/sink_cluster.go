package kafka

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// Cluster is what the pipelines that share a sink know of its topics. Any goroutine may call its methods.
type Cluster struct {
	book *rulebook
	// asker returns the client that looks at topics.
	asker func() (*kgo.Client, error)
}

// NewCluster returns one that connects when it is first asked, and until ctx is done.
func NewCluster(ctx context.Context, place *pipeline.Kafka) *Cluster {
	return &Cluster{book: newRulebook(place), asker: sync.OnceValues(func() (*kgo.Client, error) {
		client, err := newClient(ctx, place)
		if err == nil {
			context.AfterFunc(ctx, client.Close)
		}
		return client, err
	})}
}

// Check returns a *connector.Postponement unless a topic is there to be written.
// Rows for one that is not would hold up all others.
func (c *Cluster) Check(ctx context.Context, topic string) error {
	client, err := c.asker()
	if err != nil {
		return err
	}
	if err = findTopic(ctx, client, topic); err == nil {
		_, err = c.book.learn(ctx, client, topic)
	}
	if err != nil {
		return &connector.Postponement{Cause: explain(c.book.place, err)}
	}
	return nil
}

// Create is the package's, for a sink that need not ask again about the topics that have been checked.
func (c *Cluster) Create(ctx context.Context, output Output, resume connector.Resume) (connector.Sink, error) {
	return create(ctx, output, c.book, resume)
}
