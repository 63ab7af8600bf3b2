package dataplane

// inOrder puts mail from parallel tasks back in the order of its source. Its zero value is ready.
type inOrder struct {
	// next is the position that each lane has reached, and early holds what came before its turn.
	next  map[uint64]uint64
	early map[place]*mail
}

type place struct{ lane, position uint64 }

// take hands on all mail whose turn has come. It never waits for a turn, since what comes before may be behind in the mailbox.
func (o *inOrder) take(m *mail, hand func(*mail) error) error {
	ticket := m.batch.Ticket
	if ticket.Width == 0 {
		return hand(m)
	}
	if o.next == nil {
		o.next, o.early = map[uint64]uint64{}, map[place]*mail{}
	}
	if ticket.Start != o.next[ticket.Lane] {
		o.early[place{ticket.Lane, ticket.Start}] = m.keep()
		return nil
	}
	for m != nil {
		following := place{ticket.Lane, m.batch.Ticket.End()}
		if err := hand(m); err != nil {
			return err
		}
		m.release()
		o.next[ticket.Lane], m = following.position, o.early[following]
		delete(o.early, following)
	}
	return nil
}
