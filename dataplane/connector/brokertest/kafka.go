package brokertest

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Kafka is a fake cluster whose errors fail a test.
type Kafka struct {
	*kfake.Cluster
	// Address is that of one broker.
	Address string
	// Login holds what the test's own clients need to get in.
	Login []kgo.Opt
	// BatchBytes bounds the batches of Produce.
	BatchBytes int32

	tb      testing.TB
	options []kfake.Opt
	// reserved lets go of the ports while the cluster is stopped.
	reserved []func()
}

// StartKafka starts three brokers, unless options say otherwise. Restart keeps their data if options give a DataDir.
func StartKafka(tb testing.TB, options ...kfake.Opt) *Kafka {
	tb.Helper()
	cluster, err := kfake.NewCluster(options...)
	Check(tb, err)
	var ports []int
	for _, address := range cluster.ListenAddrs() {
		ports = append(ports, int(netip.MustParseAddrPort(address).Port()))
	}
	k := &Kafka{
		Cluster: cluster, Address: cluster.ListenAddrs()[0], BatchBytes: 1_000_000,
		tb: tb, options: append(options, kfake.Ports(ports...)),
	}
	tb.Cleanup(func() { k.Close() })
	return k
}

// Stop ends the cluster, and keeps its ports.
func (k *Kafka) Stop() {
	k.tb.Helper()
	addresses := k.ListenAddrs()
	k.Close()
	for _, address := range addresses {
		k.reserved = append(k.reserved, Reserve(k.tb, address))
	}
}

// Restart starts a cluster that was stopped, on the same ports.
func (k *Kafka) Restart() {
	k.tb.Helper()
	for _, release := range k.reserved {
		release()
	}
	Await(k.tb, "Kafka has its ports again", func() bool {
		cluster, err := kfake.NewCluster(k.options...)
		if err == nil {
			k.Cluster = cluster
		}
		return err == nil
	})
}

// Client returns a client that the caller closes.
func (k *Kafka) Client(options ...kgo.Opt) *kgo.Client {
	k.tb.Helper()
	options = append(options, kgo.SeedBrokers(k.Address), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(10*time.Millisecond), kgo.MetadataMaxAge(time.Second))
	client, err := kgo.NewClient(append(options, k.Login...)...)
	Check(k.tb, err)
	return client
}

// Admin returns a client that lives as long as the test.
func (k *Kafka) Admin() *kadm.Client {
	client := k.Client()
	k.tb.Cleanup(client.Close)
	return kadm.NewClient(client)
}

// Records makes a record of each value.
func Records(topic string, partition int32, values ...string) []*kgo.Record {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)})
	}
	return records
}

// Produce writes each record to the partition that it names.
func (k *Kafka) Produce(records ...*kgo.Record) {
	k.tb.Helper()
	client := k.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(k.BatchBytes))
	defer client.Close()
	Check(k.tb, client.ProduceSync(k.tb.Context(), records...).FirstErr())
}

// Begin writes records in a transaction, and returns how to end it.
func (k *Kafka) Begin(id string, records ...*kgo.Record) (end func(commit bool)) {
	k.tb.Helper()
	client := k.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.TransactionalID(id))
	k.tb.Cleanup(client.Close)
	Check(k.tb, client.BeginTransaction())
	Check(k.tb, client.ProduceSync(k.tb.Context(), records...).FirstErr())
	return func(commit bool) { Check(k.tb, client.EndTransaction(k.tb.Context(), kgo.TransactionEndTry(commit))) }
}

// Committed returns all that a read-committed consumer finds in a topic now, partition by partition.
func (k *Kafka) Committed(topic string) []*kgo.Record {
	k.tb.Helper()
	client := k.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxWait(10*time.Millisecond))
	defer client.Close()
	ctx, cancel := context.WithTimeout(k.tb.Context(), patience)
	defer cancel()
	partitions := k.PartitionInfos(topic)
	found, reached := make([][]*kgo.Record, len(partitions)), make([]int64, len(partitions))
	var all []*kgo.Record
	for number, partition := range partitions {
		for reached[number] < partition.LastStableOffset {
			fetches := client.PollFetches(ctx)
			Check(k.tb, fetches.Err())
			fetches.EachRecord(func(r *kgo.Record) {
				if reached[r.Partition] = r.Offset + 1; !r.Attrs.IsControl() {
					found[r.Partition] = append(found[r.Partition], r)
				}
			})
		}
		all = append(all, found[number]...)
	}
	return all
}

// Values returns the values of what is Committed.
func (k *Kafka) Values(topic string) []string {
	k.tb.Helper()
	var values []string
	for _, r := range k.Committed(topic) {
		values = append(values, string(r.Value))
	}
	return values
}

// GroupTotal adds up the offsets that a group has.
func (k *Kafka) GroupTotal(group string) (total int64) {
	client := k.Client()
	defer client.Close()
	offsets, _ := kadm.NewClient(client).FetchOffsets(k.tb.Context(), group) // A group that is not there yet has none.
	offsets.Each(func(offset kadm.OffsetResponse) { total += offset.At })
	return total
}
