// Package units is code that tests run both natively and in a module.
package units

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/operator"
)

// All returns the units.
func All() []operator.Unit {
	return []operator.Unit{
		operator.Function("obey", obey),
		operator.ListFunction("fields", func(_ []string, s string) ([]string, error) { return strings.Fields(s), nil }),
		operator.Aggregate("longest", func(n *int, s string) { *n = max(*n, len(must(obey(s)))) },
			func(n, other *int) { *n = max(*n, *other) }, func(n *int) int { return *n }),
		operator.Aggregate("set", func(set *[]string, s string) { *set = sorted(*set, s) },
			func(set, other *[]string) { *set = sorted(*set, *other...) }, func(set *[]string) []string { return *set }),
		operator.Keyed("recall", &recall{}),
	}
}

func sorted(set []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(set, more...))))
}

func must(s string, _ error) string { return s }

var hoard [][]byte

func obey(order string) (string, error) {
	switch order {
	case "fail":
		return "", errors.New("told to")
	case "panic":
		panic("told to")
	case "loop":
		for {
		}
	case "recurse":
		return fmt.Sprint(fibonacci(90)), nil
	case "wipe":
		for big := make([]byte, 64<<20); ; {
			clear(big)
		}
	case "hoard":
		for {
			hoard = append(hoard, make([]byte, 16<<20))
		}
	case "exit":
		os.Exit(3)
	case "block":
		select {}
	case "look":
		_, noFile := os.ReadDir("/")
		return fmt.Sprint(noFile != nil, len(os.Environ()), time.Now().Year()), nil
	case "yield":
		return yield(), nil
	}
	return strings.ToUpper(order), nil
}

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

// yield leaves and enters nested loops in the middle, as goroutines, the collector and recover do.
func yield() string {
	numbers, sum := make(chan int), 0
	go func() {
		for i := range 5 {
			for j := range i {
				for k := range j {
					for l := range 2 {
						numbers <- i*j + k + l
					}
				}
				runtime.GC()
			}
		}
		close(numbers)
	}()
	for n := range numbers {
		func() {
			defer func() { sum += recover().(int) }()
			panic(n)
		}()
	}
	return fmt.Sprint(sum)
}

type word struct{ Word string }

// recall writes each word with the one before it, and the last once more after a while.
type recall struct{ After time.Duration }

func (r *recall) Prepare() error {
	if r.After < 0 {
		return errors.New("after is negative")
	}
	return nil
}

func (r *recall) Process(key *operator.Key[word, word], in word) error {
	obeyed, err := obey(in.Word)
	key.Emit(word{key.State.Word + obeyed})
	key.State = in
	key.SetTimer(key.Now().Add(r.After))
	return err
}

func (r *recall) OnTimer(key *operator.Key[word, word]) { key.Emit(key.State) }
