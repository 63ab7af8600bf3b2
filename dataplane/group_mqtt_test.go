//go:build integration

package dataplane_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/transport"
)

func TestMembersOnTopicsKeepTheTimeThatEachHasAlone(t *testing.T) {
	t.Parallel()
	random, broker := rand.New(rand.NewPCG(1, 8)), brokertest.NewMosquitto(t).Start()
	filters, topics := []string{"s/a", "s/b", "s/+", "s/#"}, []string{"s/a", "s/b", "s/c/d"}
	heard := map[string][]string{"s/a": topics[:1], "s/b": topics[1:2], "s/+": topics[:2], "s/#": topics}
	script, rules := []act{{added: map[uint64]string{}}}, uint64(12)
	grouped, alone := newWorld(t, 1), newWorld(t, 1)
	for number := uint64(1); number <= rules; {
		source := recipe{randomRead(random), randomFront(random), randomBody(random)}.source(
			fmt.Sprintf(`url: "mqtt://%s/%s", format: json`, broker.Address, strings.ReplaceAll(filters[number%4], "#", "%23")))
		// A silence goes by the time of the whole source.
		if !strings.Contains(source, "silence") {
			script[0].added[number] = strings.ReplaceAll(source, "${EMIT}", ", emit: 1ms")
			number++
		}
	}
	for _, w := range []*world{grouped, alone} {
		var members []transport.Member
		for number := uint64(1); number <= rules; number++ {
			members = append(members, w.rule(number, script[0].added[number]))
		}
		w.add(members, w == grouped)
		w.heal()
	}
	broker.AwaitSubscriptions(int(rules) + len(filters))

	// Each topic is a stretch behind the one before, so a shared watermark would make its records late.
	const stretch = 100
	lines := readings(random, 3*stretch)
	for round := range 2 {
		for i, topic := range topics {
			broker.Publish(topic, lines[(2-i)*stretch+round*stretch/2:][:stretch/2])
		}
		for _, w := range []*world{grouped, alone} {
			eventually(t, "all messages are saved", func() bool {
				return !slices.ContainsFunc(w.all(), func(u *unit) bool {
					w.lock.Lock()
					defer w.lock.Unlock()
					want := len(topics)
					if u.members == nil {
						want = len(heard[filters[u.number%4]])
					}
					return u.latest.Records.Read < int64(want*(round+1)*stretch/2)
				})
			})
			w.settle(0)
		}
		if group := grouped.groups()[0]; round == 0 {
			if err := group.job.ApplyAcross(t.Context(), grouped.planFor(group), grouped.addresses); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, u := range slices.Concat(grouped.all(), alone.all()) {
		u.stop()
	}
	grouped.expectLike(alone, script, rules)
}
