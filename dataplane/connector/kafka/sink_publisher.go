package kafka

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/statemgr/blob"
)

var errDamaged = errors.New("its checksum is wrong")

// publisher publishes each piece once, however often it is asked to, and by however many attempts.
//
// A piece's transaction also commits a receipt: an offset, in a group of the sink's own, that bears the piece's
// name. A new client first fences all earlier ones, which ends their transactions, and then reads the receipts.
// So a piece has been published if there is a receipt for it or for a later one, or if its blob is gone.
type publisher struct {
	*producer
	Output
	// id is both the transactional id and the group.
	id string
	// receipts are as of the client's start.
	receipts map[string]bool
	// abreast says that this client has found a piece unpublished. Nobody can publish a later one without fencing it.
	abreast bool
	// storage has the trouble of the store.
	storage connector.Health
}

// Trouble tells of the brokers, or else of the store.
func (p *publisher) Trouble() connector.Trouble {
	if trouble := p.producer.Trouble(); trouble.Cause != nil {
		return trouble
	}
	return p.storage.Trouble()
}

func (p *publisher) withStore(ctx context.Context, try func() error) error {
	return p.storage.Insist(ctx, func() error {
		if err := try(); err != nil {
			return fmt.Errorf("the checkpoint store, where rows wait for Kafka: %w", err)
		}
		return nil
	})
}

// fence starts a client, unless there is one.
func (p *publisher) fence(ctx context.Context) error {
	if p.client != nil {
		return nil
	}
	if err := p.connect(ctx, kgo.TransactionalID(p.id)); err != nil {
		return err
	}
	if topic := p.Envelope.Topic; len(topic.Fields) == 0 {
		if _, err := p.prepare(ctx, subject{topic.Texts[0], p.Schema}); err != nil {
			return err
		}
	}
	if _, _, err := p.client.ProducerID(ctx); err != nil {
		return fmt.Errorf(`no transaction starts as %q, though "delivery: at-least-once" would need none: %w`, p.id, err)
	}
	offsets, err := fetchOffsets(ctx, kadm.NewClient(p.client), p.id)
	p.receipts, p.abreast = map[string]bool{}, false
	offsets.Each(func(offset kadm.OffsetResponse) { p.receipts[offset.Metadata] = true })
	return err
}

// publish sees to it that the first of these pieces has been published.
func (p *publisher) publish(ctx context.Context, due []piece) error {
	if err := p.fence(ctx); err != nil || slices.ContainsFunc(due, func(later piece) bool { return p.receipts[later.Name] }) {
		return err
	}
	run, err := p.rowsOf(ctx, due[0])
	if run == nil {
		return err
	}
	if err := errors.Join(p.load(ctx, run, due[0].Schema), p.client.BeginTransaction()); err != nil {
		return err
	}
	topic := p.records[0].Topic
	if _, err := p.send(ctx); err != nil {
		return err
	}
	if err := p.addReceipt(ctx, topic, due[0].Name); err != nil {
		return fmt.Errorf("the receipt for a transaction, in the group %q: %w", p.id, err)
	}
	return p.client.EndTransaction(ctx, kgo.TryCommit)
}

// rowsOf returns nil for a piece whose blob is gone.
func (p *publisher) rowsOf(ctx context.Context, due piece) ([]byte, error) {
	if p.abreast && due.rows != nil {
		return due.rows, nil
	}
	run, err := due.load(ctx, p.Store)
	if errors.Is(err, errDamaged) {
		return nil, connector.Fatal(err)
	}
	p.abreast = p.abreast || run != nil
	return run, err
}

// load returns nil if the blob is gone.
func (p piece) load(ctx context.Context, store blob.Store) ([]byte, error) {
	run, err := store.Get(ctx, p.Name, func(run []byte) error {
		if xxh3.Hash(run) != p.Checksum {
			return errDamaged
		}
		return nil
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, errDamaged):
		return nil, fmt.Errorf("%s holds rows for Kafka, and %w; put back a good copy, or remove it", p.Name, err)
	case err != nil:
		return nil, err
	}
	return run, nil
}

func (p *publisher) addReceipt(ctx context.Context, topic, name string) error {
	producerID, epoch, err := p.client.ProducerID(ctx)
	if err != nil {
		return err
	}
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.Group, add.ProducerID, add.ProducerEpoch = p.id, p.id, producerID, epoch
	added, err := add.RequestWith(ctx, p.client)
	if err != nil {
		return err
	} else if err := kerr.ErrorForCode(added.ErrorCode); err != nil {
		return err
	}

	receipt, commit := kmsg.NewTxnOffsetCommitRequestTopicPartition(), kmsg.NewPtrTxnOffsetCommitRequest()
	receipt.Metadata = &name
	commit.TransactionalID, commit.Group, commit.ProducerID, commit.ProducerEpoch = p.id, p.id, producerID, epoch
	commit.Topics = []kmsg.TxnOffsetCommitRequestTopic{
		{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{receipt}},
	}
	committed, err := commit.RequestWith(ctx, p.client)
	if err != nil {
		return err
	} else if len(committed.Topics) != 1 || len(committed.Topics[0].Partitions) != 1 {
		return errors.New("the broker gave no answer for it")
	}
	return kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode)
}
