package kafka

import (
	"context"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// Output is a topic to write, and what a sink needs for that.
type Output struct {
	*pipeline.Kafka
	// Schema is that of the values, if they are Avro.
	Schema string
	// Store holds the job's checkpoints, and is nil if it takes none. Key tells the sink from the pipeline's others.
	Store blob.Store
	Key   string
	// Hurry asks for the next checkpoint now, since enough rows wait for it.
	Hurry func()
	// LastResort says that the rows are rejects, so one that the topic forbids has nowhere else to go.
	LastResort bool
}

// Create returns a sink of messages, which connects when it has some. Its calls end when ctx is done.
func Create(ctx context.Context, output Output, resume connector.Resume) (connector.Sink, error) {
	return create(ctx, output, newRulebook(output.Kafka), resume)
}

func create(ctx context.Context, output Output, book *rulebook, resume connector.Resume) (connector.Sink, error) {
	sink, err := deliverer(ctx, output, newProducer(book), resume)
	if err != nil || output.LastResort {
		return sink, err
	}
	return &screen{Sink: sink, ctx: ctx, asker: newProducer(book)}, nil
}

func deliverer(ctx context.Context, output Output, from *producer, resume connector.Resume) (connector.Sink, error) {
	if output.Store != nil {
		staged, err := newStaged(ctx, output, from, resume)
		if err != nil {
			return nil, err
		}
		// Rows that were staged before an edit asked for less are still owed, so that edit waits for the next start.
		if !output.AtLeastOnce || len(staged.due) > 0 {
			return staged, nil
		}
	}
	// The producer idles at the end of each run, so runs are as long as a transaction's.
	return connector.AtLeastOnce(ctx, &direct{from, output.Schema}, pieceBytes), nil
}

// direct produces rows with no transaction. The brokers drop what the client sends twice.
type direct struct {
	*producer
	schema string
}

// Deliver implements connector.Carrier.
func (d *direct) Deliver(ctx context.Context, run []byte) error {
	return d.insist(ctx, func() error {
		if err := d.connect(ctx); err != nil {
			return err
		}
		if err := d.load(ctx, run, d.schema); err != nil {
			return err
		}
		unsent, err := d.send(ctx)
		if err != nil {
			var rest []byte
			index := 0
			for message := range connector.Messages(run) {
				if unsent(index) {
					rest = message.Append(rest)
				}
				index++
			}
			run = rest
		}
		return err
	})
}
