package mqtt

import (
	"strings"

	"github.com/tsalps/tsalps/dataplane/match"
)

// cover drops the subscriptions whose messages a wider one brings as well. A broker may send a copy
// for each, and without ids those cannot be told from a message that was published twice.
type cover struct {
	// wider has the filter that stands in for each that was dropped.
	wider map[string]string
	// stale says that a filter has been granted since the last thinning.
	stale bool
}

func isWild(filter string) bool { return strings.ContainsAny(filter, "+#") }

// thin returns the wishes that drop the needless ones among the granted filters.
func (c *cover) thin(granted []string) (wishes []wish) {
	var wild match.Topics[string]
	for _, filter := range granted {
		if isWild(filter) {
			wild.Put(filter, filter)
		}
	}
	var candidates []string
	for _, filter := range granted {
		candidates = wild.AppendMatches(candidates[:0], []byte(filter))
		for _, candidate := range candidates {
			if c.wider[filter] == "" && isWider(candidate, filter) {
				c.wider[filter], wishes = candidate, append(wishes, wish{filter: filter})
			}
		}
	}
	c.stale = false
	return wishes
}

// isWider takes a candidate that would match the filter if that were a topic, in which # is one level.
func isWider(candidate, filter string) bool {
	return candidate != filter && (!strings.HasSuffix(filter, "#") ||
		strings.HasSuffix(candidate, "#") && strings.Count(candidate, "/") <= strings.Count(filter, "/"))
}

// uncover returns the wishes that have to come before some changes, which take away what stood in for those filters.
func (c *cover) uncover(changes []wish) (wishes []wish) {
	if c == nil {
		return nil
	}
	going := map[string]bool{}
	for _, change := range changes {
		delete(c.wider, change.filter)
		going[change.filter] = !change.wanted
	}
	for filter, wider := range c.wider {
		if going[wider] {
			delete(c.wider, filter)
			wishes = append(wishes, wish{filter: filter, wanted: true})
		}
	}
	return wishes
}
