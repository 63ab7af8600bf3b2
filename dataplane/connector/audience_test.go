package connector

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAnAudienceHasExactlyItsMembers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var numbers []uint64
		step := 1 + random.Uint64N(3)
		for number := random.Uint64N(5); number < 60; number += step {
			if random.IntN(6) > 0 {
				numbers = append(numbers, number)
			}
		}
		audience := AudienceOf(numbers)
		for number := range uint64(64) {
			if audience.Has(number) != slices.Contains(numbers, number) {
				t.Fatal(audience, numbers, number)
			}
		}
	}
	if audience := AudienceOf([]uint64{3, 7, 8, 9, 20, 22, 24}); audience != "3,7-9,20-24/2" {
		t.Fatal(audience)
	}
}

func TestTopicMatches(t *testing.T) {
	for filter, topics := range map[string]map[string]bool{
		"a/b": {"a/b": true, "a": false, "a/b/c": false, "a/c": false},
		"a/+": {"a/b": true, "a/": true, "a": false, "a/b/c": false},
		"a/#": {"a": true, "a/b/c": true, "b": false},
		"#":   {"a/b": true, "$SYS/x": false},
		"+/x": {"/x": true, "$SYS/x": false},
	} {
		for topic, want := range topics {
			if TopicMatches(filter, topic) != want {
				t.Error(filter, topic)
			}
		}
	}
}
