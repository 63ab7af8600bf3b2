package depot

import (
	"errors"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// send writes the rows of a turn.
func (t *turn) send(sink connector.Sink) error {
	if ordered, ok := sink.(orderer); ok && len(t.pieces) > 0 {
		ordered.KeepOrder(t.inOrder)
	}
	var rows []byte
	for i, p := range t.pieces {
		run, err := t.read(p)
		if err != nil {
			return err
		}
		// A Prompt sink gets one write, so that what it postpones is all that is left.
		if rows = t.unframe(rows, run); i == len(t.pieces)-1 || t.to.Delivery != Prompt && len(rows) >= turnBytes {
			if err := t.write(sink, rows); err != nil {
				return err
			}
			rows, t.sent = rows[:0], t.sent[:0]
		}
	}
	return nil
}

func (t *turn) unframe(rows, run []byte) []byte {
	for f := range frames(run) {
		if !t.to.Messages {
			rows = append(rows, f.text...)
			continue
		}
		for message := range connector.Messages(f.text) {
			message.Partition = int32(len(t.sent))
			rows = message.Append(rows)
		}
		t.sent = append(t.sent, f)
	}
	return rows
}

func (t *turn) write(sink connector.Sink, rows []byte) error {
	err := sink.Write(rows)
	if refuser, ok := sink.(connector.Refuser); ok {
		for _, refusal := range refuser.Refused() {
			f := t.sent[refusal.Partition]
			refusal.Member, refusal.Write = f.member, f.write
			t.refusals = append(t.refusals, refusal)
		}
	}
	if postponed, ok := errors.AsType[*connector.Postponement](err); ok && len(postponed.Unsent) < len(rows) {
		t.unsent = []byte{}
		for message := range connector.Messages(postponed.Unsent) {
			f := t.sent[message.Partition]
			t.unsent, _ = AppendRows(t.unsent, f.member, f.write, func(run []byte) ([]byte, int) { return message.Append(run), 1 })
		}
	}
	return err
}
