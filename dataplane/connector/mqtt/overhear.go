package mqtt

import (
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// Overhear returns a source of the messages that a place's subscriber gets, which takes none from it.
// It has a client id of its own, joins no shared subscription, and its session ends with its connection.
func Overhear(place *pipeline.MQTT) connector.Source {
	own := *place
	own.ClientID, own.QoS, own.Filter = "", 0, unshared(place.Filter)
	topics := NewTopics()
	topics.Add(own.Filter, 0, false)
	s := &source{place: &own, level: level3, clean: true, topics: topics, deliveries: make(chan delivery, loneMessages)}
	return start(s, connector.Resume{}, "")
}

// unshared returns the filter of a shared subscription, in the standard's spelling or the older one of some brokers.
func unshared(filter string) string {
	if rest, shared := strings.CutPrefix(filter, "$share/"); shared {
		_, filter, _ = strings.Cut(rest, "/")
	}
	return strings.TrimPrefix(filter, "$queue/")
}
