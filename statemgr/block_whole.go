package statemgr

import "github.com/tsalps/tsalps/pipeline/record"

// WholeBlock is for state that no Store holds. It counts if its checkpoint saves AllShards.
func WholeBlock(partials *record.Batch) Block {
	return Block{data: partials.Encode([]byte{blockWhole}), rows: partials.Rows}
}
