package broadcast

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// shuffled is a network that keeps the order of each link, and no other.
type shuffled struct {
	t      *testing.T
	random *rand.Rand
	relays []*Relay
	links  [][][]byte
	heard  [][][]byte
	// unanswered holds what workers have yet to do, in any order.
	unanswered []func()
}

func newShuffled(t *testing.T, random *rand.Rand, places []Place) (*shuffled, *Sender) {
	t.Helper()
	n := &shuffled{t: t, random: random, links: make([][][]byte, len(places)*len(places)), heard: make([][][]byte, len(places))}
	config := func(self int) Config {
		return Config{
			Places: places, Self: self,
			Send: func(to int, frame []byte) {
				n.links[self*len(places)+to] = append(n.links[self*len(places)+to], slices.Clone(frame))
			},
			Deliver: func(message Message) {
				number := byte(len(n.heard[self]))
				n.heard[self] = append(n.heard[self], message.Bytes)
				n.unanswered = append(n.unanswered, func() { n.relays[self].Answer(message, []byte{number, byte(self)}) })
			},
		}
	}
	sender := NewSender(config(0), Auto, func() {})
	sender.chooser, sender.measured = NewChooser(places, Links{{time.Millisecond, 40}}), time.Now().Add(time.Hour)
	n.relays = append(n.relays, sender.Relay)
	for self := 1; self < len(places); self++ {
		n.relays = append(n.relays, NewRelay(config(self)))
	}
	return n, sender
}

// step does one thing that is due, and reports whether there was any.
func (n *shuffled) step() bool {
	var busy []int
	for link, frames := range n.links {
		if len(frames) > 0 {
			busy = append(busy, link)
		}
	}
	if len(busy)+len(n.unanswered) == 0 {
		return false
	}
	if pick := n.random.IntN(len(busy) + len(n.unanswered)); pick < len(n.unanswered) {
		answer := n.unanswered[pick]
		n.unanswered = slices.Delete(n.unanswered, pick, pick+1)
		answer()
	} else {
		link := busy[pick-len(n.unanswered)]
		frame := n.links[link][0]
		n.links[link] = n.links[link][1:]
		if err := n.relays[link%len(n.relays)].Receive(frame); err != nil {
			n.t.Fatal(err)
		}
	}
	return true
}

func (n *shuffled) drain() {
	for stepped := true; stepped; {
		stepped = n.step()
	}
}

func TestAllHearEachMessageOnceInOrderWhateverItsRoute(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		workers := 1 + random.IntN(9)
		network, sender := newShuffled(t, random, randomPlaces(random, workers))
		var sent [][]byte
		for range 12 {
			message := make([]byte, random.IntN(1<<random.IntN(17)))
			_, _ = rand.NewChaCha8([32]byte{byte(len(sent))}).Read(message) // It cannot fail.
			sender.method, sent = Method(random.IntN(int(Auto)+1)), append(sent, message)
			if _, err := sender.Send(t.Context(), message); err != nil {
				t.Fatal(err)
			}
			for range random.IntN(20) {
				network.step()
			}
		}
		network.drain()
		for worker, heard := range network.heard {
			if !slices.EqualFunc(heard, sent, bytes.Equal) {
				t.Fatalf("seed %d: worker %d heard something else", seed, worker)
			}
		}
		for number := range sent {
			if !sender.Ready() {
				t.Fatalf("seed %d: message %d lacks answers", seed, number)
			}
			answers, _ := sender.Collect(t.Context())
			var want []byte
			for worker := range workers {
				want = append(want, byte(number), byte(worker))
			}
			if got := bytes.Join(slices.SortedFunc(slices.Chunk(answers, 2), bytes.Compare), nil); !bytes.Equal(got, want) {
				t.Fatalf("seed %d: message %d has the answers %v", seed, number, got)
			}
		}
	}
}

func TestAnswersAreBoundedAllTogether(t *testing.T) {
	network, sender := newShuffled(t, rand.New(rand.NewPCG(1, 1)), make([]Place, 4))
	last, answer := network.relays[3], make([]byte, MaxBytes+1)
	sender.method, last.config.Deliver = Tree, func(message Message) { last.Answer(message, answer) }
	for _, want := range []error{ErrExcess, nil} {
		if _, err := sender.Send(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		network.drain()
		if _, err := sender.Collect(t.Context()); !errors.Is(err, want) {
			t.Errorf("an answer of %d bytes gives %v", len(answer), err)
		}
		answer = answer[:1<<20]
	}
}

func FuzzReceive(f *testing.F) {
	f.Add(append(head{segmentFrame, Tree, 0, 4}.appendTo(nil), "ab"...), head{answerFrame, Tree, 0, 0}.appendTo(nil))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		due := uint64(0)
		relay := NewRelay(Config{Places: make([]Place, 4), Self: 1, Send: func(int, []byte) {}, Deliver: func(m Message) {
			if m.number != due || len(m.Bytes) > len(first)+len(second) {
				t.Fatalf("message %d of %d bytes was delivered", m.number, len(m.Bytes))
			}
			due++
		}})
		_, _ = relay.Receive(first), relay.Receive(second) // Either may be refused.
	})
}
