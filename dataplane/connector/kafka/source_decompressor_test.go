package kafka

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/pipeline"
)

func TestWellPackedBatchesAreUnpackedAFewAtATimeAndNoneIsLost(t *testing.T) {
	const batches, batchBytes = 5, enoughBytes / 2
	for _, aborted := range []bool{false, true} {
		t.Run(map[bool]string{false: "committed", true: "aborted"}[aborted], func(t *testing.T) {
			broker := start(t, 1)
			client := broker.Client(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(2*batchBytes),
				kgo.TransactionalID("packer"))
			defer client.Close()
			brokertest.Check(t, client.BeginTransaction())
			var want []string
			for _, number := range numbers(0, batches) {
				packed := &kgo.Record{Topic: "t", Key: bytes.Repeat([]byte{'k'}, batchBytes), Value: []byte(number)}
				if brokertest.Check(t, client.ProduceSync(t.Context(), packed).FirstErr()); !aborted {
					want = append(want, number)
				}
			}
			brokertest.Check(t, client.EndTransaction(t.Context(), kgo.TransactionEndTry(!aborted)))
			produce(broker, 0, "last")
			r := open(t, broker, "", nil)
			r.expect(append(want, "last")...)
			r.expectNoBacklog()
		})
	}
}

func TestADecompressorStopsAtItsLimits(t *testing.T) {
	read, _ := ends(t, `url: "kafka://`+start(t, 1).Address+`/t"`, `url: "-"`)
	codecs, err := newDecompressor(t.Context(), read.Connector.(*pipeline.Kafka), &scratch{})
	brokertest.Check(t, err)
	// A block of Snappy starts with its unpacked size.
	_, err = codecs.Decompress(append(binary.AppendUvarint(nil, maxBatchBytes+1), 0, 'x'), kgo.CodecSnappy)
	if err == nil || !strings.Contains(err.Error(), "more than 128 MiB") {
		t.Errorf("a batch past the limit gave %v", err)
	}
	codecs.unpacked = enoughBytes - 1
	for _, allowed := range []bool{true, false} {
		if _, err := codecs.Decompress([]byte{1, 0, 'x'}, kgo.CodecSnappy); (err == nil) != allowed {
			t.Errorf("after %d bytes: %v", codecs.unpacked, err)
		}
	}
}
