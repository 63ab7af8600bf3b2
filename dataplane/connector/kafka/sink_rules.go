package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// rulesLifetime is how long a topic's settings are taken to stay as they are.
	rulesLifetime = time.Minute
	// wrappingBytes is more than a batch adds to the size of its one message.
	wrappingBytes = 128
	// longestDelay is what a row may age between being written and being published.
	longestDelay = 10 * time.Minute
)

// rules is what a topic's settings demand of a message.
type rules struct {
	// batchBytes bounds a batch, and with it a message.
	batchBytes int
	needsKey   bool
	// A timestamp may lie so many milliseconds before and after the broker's clock.
	before, after int64
	learned       time.Time
}

// parseRules demands nothing for a setting that is missing.
func parseRules(settings []kadm.Config) rules {
	values := map[string]string{}
	for _, setting := range settings {
		values[setting.Key] = setting.MaybeValue()
	}
	limit := func(name string) int64 {
		if value, err := strconv.ParseInt(values[name], 10, 64); err == nil {
			return value
		}
		return math.MaxInt64
	}
	r := rules{
		batchBytes: int(min(limit("max.message.bytes"), math.MaxInt32)),
		needsKey:   strings.Contains(values["cleanup.policy"], "compact"),
		before:     math.MaxInt64, after: math.MaxInt64, learned: time.Now(),
	}
	if values["message.timestamp.type"] != "LogAppendTime" {
		either := limit("message.timestamp.difference.max.ms")
		r.before, r.after = min(either, limit("message.timestamp.before.max.ms")), min(either, limit("message.timestamp.after.max.ms"))
		r.before -= min(r.before/10, longestDelay.Milliseconds())
	}
	return r
}

// objection returns why the topic would refuse a message, or nothing if it would take it.
func (r *rules) objection(message *connector.Message, now int64) string {
	switch size, age := message.Size()+wrappingBytes, now-message.Time/int64(time.Millisecond); {
	case r.needsKey && message.Key == nil:
		return `its topic is compacted, and takes no message without a "key"`
	case size > r.batchBytes:
		return fmt.Sprintf("its message has %d bytes, and its topic's max.message.bytes is %d", size, r.batchBytes)
	case message.Time != record.NoTime && (age > r.before || -age > r.after):
		return "its timestamp is further from the present than its topic's message.timestamp settings allow"
	default:
		return ""
	}
}

// rulebook learns the rules of topics. Any goroutine may call its methods.
type rulebook struct {
	place *pipeline.Kafka
	lock  sync.Mutex
	known map[string]rules
}

func newRulebook(place *pipeline.Kafka) *rulebook {
	return &rulebook{place: place, known: map[string]rules{}}
}

// lookUp returns a topic's rules if they are known, and otherwise the zero value.
func (b *rulebook) lookUp(topic string) rules {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.known[topic]
}

// batchBytes returns the size of the largest batch for a topic.
func (b *rulebook) batchBytes(topic string) int32 {
	const leastOfClient = 512
	most := b.place.Envelope.MaxBytes + batchOverhead
	if r := b.lookUp(topic); !r.learned.IsZero() {
		most = min(most, max(r.batchBytes, leastOfClient))
	}
	return int32(most)
}

// findTopic asks whether a topic is there now, which creates it if the brokers allow that.
func findTopic(ctx context.Context, client *kgo.Client, topic string) error {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &topic}}, true
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, answer := range response.Topics {
		if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
			return topicError(topic, err)
		}
	}
	return nil
}

// learn makes sure that a topic is there, and returns its rules. They demand nothing if the user may not see its settings.
func (b *rulebook) learn(ctx context.Context, client *kgo.Client, topic string) (rules, error) {
	if r := b.lookUp(topic); time.Since(r.learned) < rulesLifetime {
		return r, nil
	}
	if err := findTopic(ctx, client, topic); err != nil {
		return rules{}, err
	}
	// Some services that speak Kafka's protocol have no such request.
	described, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, topic)
	if _, isNetwork := errors.AsType[net.Error](err); isNetwork {
		return rules{}, err
	}
	var settings []kadm.Config
	for _, resource := range described {
		settings = append(settings, resource.Configs...)
	}
	r := parseRules(settings)
	b.lock.Lock()
	defer b.lock.Unlock()
	b.known[topic] = r
	return r, nil
}
