package kafka

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/pipeline/record"
)

func TestOnlyTheRowsThatATopicForbidsAreRefused(t *testing.T) {
	for _, delivery := range []string{"exactly-once", "at-least-once"} {
		t.Run(delivery, func(t *testing.T) {
			t.Parallel()
			broker := brokertest.StartKafka(t)
			brokertest.Check(t, broker.CreateTopic("t", 1, map[string]string{"cleanup.policy": "compact", "max.message.bytes": "2000"}))
			// Together these fit no batch of the topic, however they are compressed.
			var fitting []string
			for range 200 {
				fitting = append(fitting, rand.Text())
			}
			keyless := connector.Message{Value: []byte("keyless"), Time: record.NoTime}
			l := newLineage(t, broker, "delivery: "+delivery)
			a, large := l.next(), strings.Repeat("x", 2000)
			run := slices.Concat(keyless.Append(nil), keyed(fitting[:100]...), keyed(large), keyed(fitting[100:]...))
			brokertest.Check(t, a.Write(run))
			refused := a.Sink.(connector.Refuser).Refused()
			if len(refused) != 2 || string(refused[0].Row) != "keyless" || !strings.Contains(refused[0].Reason, "compacted") ||
				string(refused[1].Row) != large || !strings.Contains(refused[1].Reason, "max.message.bytes is 2000") {
				t.Fatal(refused)
			}
			brokertest.Check(t, a.publish())
			l.expect(broker, slices.Sorted(slices.Values(fitting))...)
		})
	}
}

func TestASinkNeedNotSeeTheSettingsOfItsTopic(t *testing.T) {
	broker := start(t, 1)
	broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeConfigs}, Err: kerr.TopicAuthorizationFailed, Count: -1})
	l := newLineage(t, broker, "")
	brokertest.Check(t, <-l.next().publishAside("a"))
	l.expect(broker, "a")
}

func TestTheTimestampsThatATopicAllows(t *testing.T) {
	now := time.Now()
	for _, c := range []struct {
		setting, kind string
		ahead         time.Duration
		allowed       bool
	}{
		{"before", "CreateTime", -50 * time.Second, true},
		{"before", "CreateTime", -59 * time.Second, false},
		{"before", "CreateTime", time.Hour, true},
		{"after", "CreateTime", 61 * time.Second, false},
		{"after", "CreateTime", -time.Hour, true},
		{"difference", "CreateTime", -time.Hour, false},
		{"difference", "CreateTime", time.Hour, false},
		{"difference", "LogAppendTime", time.Hour, true},
	} {
		r := parseRules([]kadm.Config{
			{Key: "message.timestamp." + c.setting + ".max.ms", Value: new("60000")}, {Key: "message.timestamp.type", Value: &c.kind},
		})
		if reason := r.objection(&connector.Message{Time: now.Add(c.ahead).UnixNano()}, now.UnixMilli()); (reason == "") != c.allowed {
			t.Errorf("%+v: %q", c, reason)
		}
	}
}
