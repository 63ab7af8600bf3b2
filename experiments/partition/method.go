// Package partition compares TSA with the published ways of partitioning a
// skewed stream. It deals a stream of keys to senders in turn, lets each route
// its part alone, and measures the outcome.
package partition

import (
	"fmt"
	"strings"
	"time"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
)

// Method is a way of choosing a task for each record.
type Method string

// The methods, by the names that the command line takes.
const (
	Hash       Method = "hash"
	RoundRobin Method = "rr"
	PKG        Method = "pkg"
	WChoices   Method = "wchoices"
	DChoices   Method = "dchoices"
	TSA        Method = "tsa"
	// LocalTSA is TSA told that its senders are symmetric, if the layout is.
	LocalTSA Method = "tsa-local"
)

// Methods returns every method.
func Methods() []Method { return []Method{Hash, RoundRobin, PKG, WChoices, DChoices, TSA, LocalTSA} }

// ParseMethod reads a method's name in any case, with or without a hyphen, and the papers' W-C and D-C.
func ParseMethod(name string) (Method, error) {
	switch method := Method(strings.ReplaceAll(strings.ToLower(name), "-", "")); method {
	case "wc":
		return WChoices, nil
	case "dc":
		return DChoices, nil
	case "tsalocal":
		return LocalTSA, nil
	case Hash, RoundRobin, PKG, WChoices, DChoices, TSA:
		return method, nil
	default:
		return "", fmt.Errorf("unknown method %q: use one of %v", name, Methods())
	}
}

// Layout is the shape of an exchange. Sender i and task i are on worker i mod Workers.
type Layout struct{ Senders, Tasks, Workers int }

func (l Layout) crosses(sender, task int) bool { return sender%l.Workers != task%l.Workers }

// router is one sender's part of a method.
type router interface {
	Route(hashes []uint64, tasks []uint16)
}

func (m Method) router(layout Layout, sender int) router {
	owners := partitioner.OwnersOf(pipeline.StagePlan{Parallelism: layout.Tasks})
	switch m {
	case Hash:
		return hashing{owners}
	case RoundRobin:
		return &roundRobin{next: sender, tasks: layout.Tasks}
	case PKG:
		return make(greedy, layout.Tasks)
	case WChoices, DChoices:
		return newHeadTail(layout.Tasks, m == DChoices)
	default:
		distance := make([]partitioner.Distance, layout.Tasks)
		for task := range distance {
			if layout.crosses(sender, task) {
				distance[task] = partitioner.Far
			}
		}
		return partitioner.NewTSA(partitioner.TSAConfig{
			Owners: owners, Tasks: layout.Tasks, Distance: distance, Seed: uint64(sender),
			Symmetric: m == LocalTSA && layout.Senders%layout.Workers == 0 && layout.Tasks%layout.Workers == 0,
		})
	}
}

// Assign returns the task of each record, and the time that the senders spent choosing.
func (m Method) Assign(hashes []uint64, layout Layout) ([]uint16, time.Duration) {
	const batchRows = 1024
	var (
		assigned = make([]uint16, len(hashes))
		batch    = make([]uint64, 0, batchRows)
		tasks    = make([]uint16, batchRows)
		spent    time.Duration
	)
	for sender := range layout.Senders {
		router := m.router(layout, sender)
		for first := sender; first < len(hashes); first += batchRows * layout.Senders {
			batch = batch[:0]
			for row := first; row < len(hashes) && len(batch) < batchRows; row += layout.Senders {
				batch = append(batch, hashes[row])
			}
			start := time.Now()
			router.Route(batch, tasks)
			spent += time.Since(start)
			for i := range batch {
				assigned[first+i*layout.Senders] = tasks[i]
			}
		}
	}
	return assigned, spent
}
