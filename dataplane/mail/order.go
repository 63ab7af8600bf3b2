package mail

// InOrder puts mail from parallel tasks back in the order of its source. Its zero value is ready.
type InOrder struct {
	// next is the position that each lane has reached, and early holds what came before its turn.
	next  map[uint64]uint64
	early map[place]*Message
}

type place struct{ lane, position uint64 }

// Take hands on all mail whose turn has come. It never waits for a turn, since what comes before may be behind in the mailbox.
func (o *InOrder) Take(m *Message, hand func(*Message) error) error {
	ticket := m.Batch.Ticket
	if ticket.Width == 0 {
		return hand(m)
	}
	if o.next == nil {
		o.next, o.early = map[uint64]uint64{}, map[place]*Message{}
	}
	if ticket.Start != o.next[ticket.Lane] {
		o.early[place{ticket.Lane, ticket.Start}] = m.keep()
		return nil
	}
	for m != nil {
		following := place{ticket.Lane, m.Batch.Ticket.End()}
		if err := hand(m); err != nil {
			return err
		}
		m.Release()
		o.next[ticket.Lane], m = following.position, o.early[following]
		delete(o.early, following)
	}
	return nil
}

// Waiting reports whether any mail has not had its turn.
func (o *InOrder) Waiting() bool { return len(o.early) > 0 }
