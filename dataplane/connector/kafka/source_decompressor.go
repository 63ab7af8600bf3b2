package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// maxBatchBytes bounds one batch once it is unpacked. It is twice the largest message that a sink writes.
	maxBatchBytes = 128 << 20
	// enoughBytes is how much of a partition's answer is unpacked before the rest is left for the next fetch.
	enoughBytes = 16 * mostPortion
)

var errEnough = errors.New("enough has been unpacked for now")

// decompressor keeps what a partition's answer grows to within bounds, however well it was compressed.
type decompressor struct {
	codecs kgo.Decompressor
	// unpacked counts the bytes of the answer at hand.
	unpacked int
}

func newDecompressor(ctx context.Context, place *pipeline.Kafka, memory *scratch) (*decompressor, error) {
	// Only a client hands out codecs with a limit. This one never connects.
	client, err := newClient(ctx, place, kgo.MaxDecompressBatchBytes(maxBatchBytes), kgo.WithPools(memory))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return &decompressor{codecs: client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)}, nil
}

// Decompress implements kgo.Decompressor.
func (d *decompressor) Decompress(packed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if d.unpacked >= enoughBytes {
		return nil, errEnough
	}
	batch, err := d.codecs.Decompress(packed, codec)
	if d.unpacked += len(batch); errors.Is(err, kgo.ErrMaxDecompress) {
		err = fmt.Errorf("the batch there has more than %d MiB once unpacked", maxBatchBytes>>20)
	}
	return batch, err
}
