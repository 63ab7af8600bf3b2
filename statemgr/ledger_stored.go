package statemgr

import (
	"encoding/json"
	"fmt"
)

// UnmarshalJSON refuses a ledger that the next checkpoint could not go on from.
func (l *Ledger) UnmarshalJSON(data []byte) error {
	type plain Ledger
	if err := json.Unmarshal(data, (*plain)(l)); err != nil {
		return err
	}
	if l.Next < 0 || l.Next >= Shards {
		return fmt.Errorf("a ledger names shard %d of %d", l.Next, Shards)
	}
	return nil
}
