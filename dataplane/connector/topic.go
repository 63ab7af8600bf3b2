package connector

import "strings"

// TopicMatches reports whether an MQTT topic filter takes a topic. No wildcard stands for a first level that starts with $.
func TopicMatches(filter, topic string) bool {
	if strings.HasPrefix(topic, "$") && !strings.HasPrefix(filter, "$") {
		return false
	}
	for {
		wanted, otherLevels, wantsMore := strings.Cut(filter, "/")
		level, rest, hasMore := strings.Cut(topic, "/")
		switch {
		case wanted == "#":
			return true
		case wanted != "+" && wanted != level:
			return false
		case !wantsMore || !hasMore:
			return wantsMore == hasMore || otherLevels == "#"
		}
		filter, topic = otherLevels, rest
	}
}
