package connector

import (
	"iter"
	"strconv"
	"strings"
)

// Audience is a set of the members of a group, by their numbers, in the spelling 3,7-99,100-998/2.
// A run with a slash goes in steps of the number after it.
type Audience string

// AudienceOf takes numbers that rise.
func AudienceOf(numbers []uint64) Audience {
	var text []byte
	for len(numbers) > 0 {
		if len(text) > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendUint(text, numbers[0], 10)
		count := min(len(numbers), 2)
		step := numbers[count-1] - numbers[0]
		for count < len(numbers) && numbers[count]-numbers[count-1] == step {
			count++
		}
		if count < 3 {
			numbers = numbers[1:]
			continue
		}
		if text, numbers = strconv.AppendUint(append(text, '-'), numbers[count-1], 10), numbers[count:]; step > 1 {
			text = strconv.AppendUint(append(text, '/'), step, 10)
		}
	}
	return Audience(text)
}

type numberRun struct{ first, last, step uint64 }

// runs passes over what is no run.
func (a Audience) runs() iter.Seq[numberRun] {
	return func(yield func(numberRun) bool) {
		for part := range strings.SplitSeq(string(a), ",") {
			span, stride, _ := strings.Cut(part, "/")
			from, to, _ := strings.Cut(span, "-")
			first, err := strconv.ParseUint(from, 10, 64)
			r := numberRun{first, first, 1}
			if to != "" && err == nil {
				r.last, err = strconv.ParseUint(to, 10, 64)
			}
			if stride != "" && err == nil {
				r.step, err = strconv.ParseUint(stride, 10, 64)
			}
			if err == nil && r.step > 0 && r.first <= r.last && !yield(r) {
				return
			}
		}
	}
}

// Has reports whether a member is in the audience.
func (a Audience) Has(number uint64) bool {
	for r := range a.runs() {
		if r.first <= number && number <= r.last && (number-r.first)%r.step == 0 {
			return true
		}
	}
	return false
}

// All yields the members.
func (a Audience) All() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for r := range a.runs() {
			for number := r.first; ; number += r.step {
				if !yield(number) {
					return
				} else if r.last-number < r.step {
					break
				}
			}
		}
	}
}
