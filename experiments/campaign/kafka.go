package campaign

import (
	"context"
	"net/netip"
	"path/filepath"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	inputTopic = "in"
	partitions = 3
)

// kafkaEnd is a broker in this process that keeps its topics on disk, and a client that feeds and reads them.
type kafkaEnd struct {
	address  string
	options  []kfake.Opt
	accounts map[string]*account
	client   *kgo.Client

	// up is held while the broker is down, so that no reading is sent twice.
	up     sync.Mutex
	broker *kfake.Cluster
}

func (s *site) openKafka() (err error) {
	k := &kafkaEnd{accounts: map[string]*account{}}
	if k.address, err = s.FreeAddress(); err != nil {
		return err
	}
	var topics []string
	for _, o := range s.outputsOn(onKafka) {
		topics, k.accounts[o.place] = append(topics, o.place), o.account
	}
	k.options = []kfake.Opt{
		kfake.Ports(int(netip.MustParseAddrPort(k.address).Port())), kfake.DataDir(filepath.Join(s.Dir, "kafka")),
		kfake.SeedTopics(partitions, append(topics, inputTopic)...),
	}
	if k.broker, err = kfake.NewCluster(k.options...); err != nil {
		return err
	}
	s.closers = append(s.closers, func() { k.broker.Close() })
	k.client, err = kgo.NewClient(
		kgo.SeedBrokers(k.address), kgo.ConsumeTopics(topics...), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxWait(pollInterval), kgo.MetadataMinAge(pollInterval), kgo.DisableClientMetrics(),
		kgo.RetryBackoffFn(func(int) time.Duration { return pollInterval }),
	)
	if err == nil {
		s.kafka, s.closers = k, append(s.closers, k.client.Close)
	}
	return err
}

func (k *kafkaEnd) send(ctx context.Context, readings []reading) error {
	k.up.Lock()
	defer k.up.Unlock()
	var records []*kgo.Record
	for _, r := range readings {
		records = append(records, &kgo.Record{Topic: inputTopic, Key: []byte(r.Key), Value: r.text()})
	}
	return k.client.ProduceSync(ctx, records...).FirstErr()
}

// poll takes the committed rows that have come. The client rides out its own errors.
func (k *kafkaEnd) poll() error {
	for record := range k.client.PollFetches(nil).RecordsAll() { //nolint:staticcheck // With no context it does not wait.
		if err := k.accounts[record.Topic].hear(record.Value); err != nil {
			return err
		}
	}
	return nil
}

// restart has the broker down during meanwhile.
func (k *kafkaEnd) restart(meanwhile func() error) error {
	k.up.Lock()
	defer k.up.Unlock()
	k.broker.Close()
	if err := meanwhile(); err != nil {
		return err
	}
	broker, err := kfake.NewCluster(k.options...)
	if err == nil {
		k.broker = broker
	}
	return err
}
