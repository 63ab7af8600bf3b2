package statemgr

import (
	"fmt"
	"math"
	"math/big"

	"github.com/tsalps/tsalps/pipeline/record"
)

// sumFunction gives a sum of integers a second column, for the multiples of 2^64 that it lacks.
func sumFunction(argument record.Type) function {
	if argument == record.Int {
		return function{columns: 2, newAccumulator: newIntegerSum, takes: heldLike(argument), result: (*aggregate).integerTotal}
	}
	return function{columns: 1, newAccumulator: newFloatSum, takes: heldLike(argument)}
}

func meanFunction(argument record.Type) function {
	mean := sumFunction(argument)
	mean.counts, mean.result = true, (*aggregate).mean
	return mean
}

func (a *aggregate) integerTotal(partials *record.Batch, _ *record.Arena) (sums record.Column, failures []record.Failure) {
	sums = partials.Columns[a.value]
	for row, carry := range partials.Columns[a.value+1].Ints {
		if carry != 0 {
			sum := big.NewInt(carry)
			sum.Lsh(sum, 64).Add(sum, big.NewInt(sums.Ints[row]))
			reason := fmt.Sprintf("%q is %v, which overflows a 64-bit integer", a.Name, sum)
			failures = append(failures, record.Failure{Row: row, Reason: reason})
		}
	}
	return sums, failures
}

func (a *aggregate) mean(partials *record.Batch, arena *record.Arena) (record.Column, []record.Failure) {
	sums, counts := &partials.Columns[a.value], partials.Columns[a.count].Ints
	means := record.NewColumn(record.Float, partials.Rows, arena)
	means.Nulls = sums.Nulls
	for row, count := range counts {
		var sum float64
		if a.Argument == record.Int {
			sum = float64(sums.Ints[row])
			if carries := partials.Columns[a.value+1].Ints; carries != nil {
				sum += math.Ldexp(float64(carries[row]), 64)
			}
		} else {
			sum = sums.Floats[row]
		}
		means.Floats[row] = sum / float64(max(count, 1))
	}
	return means, nil
}

// integerSum is exact: a sum that leaves the range of an int64 on the way and
// comes back is still right, so overflow does not depend on the order of merging.
type integerSum struct {
	nullable
	sums []int64
	// carries holds the multiples of 2^64 that sums lack, for the rare groups that have any.
	carries map[uint32]int64
}

func newIntegerSum(a aggregate) accumulator { return &integerSum{nullable: nullable{column: a.value}} }

func (s *integerSum) resize(groups int) {
	if groups < len(s.sums) {
		s.carries = nil
	}
	s.nullable.resize(groups)
	s.sums = resized(s.sums, groups)
}

func (s *integerSum) bytes() int { return bytesOf(s.seen) + bytesOf(s.sums) }

func (s *integerSum) merge(groups []uint32, partials []record.Column, arena *record.Arena) {
	for row, carry := range partials[s.column+1].Ints {
		if carry != 0 {
			s.carry(groups[row], carry)
		}
	}
	groups, values := s.note(groups, &partials[s.column], arena)
	for row := 0; row < len(groups); row++ {
		if row += addUntilOverflow(s.sums, groups[row:], values.Ints[row:]); row < len(groups) {
			s.carry(groups[row], values.Ints[row]>>63|1)
		}
	}
}

// addUntilOverflow returns the first row whose sum wrapped around, or the number
// of rows. It makes no call, so that its state stays in registers.
func addUntilOverflow(sums []int64, groups []uint32, values []int64) int {
	values = values[:len(groups)]
	for row, group := range groups {
		before, value := sums[group], values[row]
		after := before + value
		if sums[group] = after; (before^after)&(value^after) < 0 {
			return row
		}
	}
	return len(groups)
}

func (s *integerSum) carry(group uint32, carry int64) {
	if s.carries == nil {
		s.carries = map[uint32]int64{}
	}
	s.carries[group] += carry
}

func (s *integerSum) fold(into, from []uint32) {
	s.nullable.fold(into, from)
	for i, source := range from {
		if s.carries != nil && s.carries[source] != 0 {
			s.carry(into[i], s.carries[source])
		}
		if value := s.sums[source : source+1]; addUntilOverflow(s.sums, into[i:i+1], value) == 0 {
			s.carry(into[i], value[0]>>63|1)
		}
	}
}

func (s *integerSum) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	partials[s.column] = (&record.Column{Type: record.Int, Ints: s.sums}).Take(groups, arena)
	partials[s.column].Nulls = s.nulls(groups, arena)
	if s.carries != nil {
		carries := record.NewColumn(record.Int, len(groups), arena)
		for row, group := range groups {
			carries.Ints[row] = s.carries[group]
		}
		partials[s.column+1] = carries
	}
}

type floatSum struct {
	nullable
	sums []float64
}

func newFloatSum(a aggregate) accumulator { return &floatSum{nullable: nullable{column: a.value}} }

func (s *floatSum) resize(groups int) {
	s.nullable.resize(groups)
	s.sums = resized(s.sums, groups)
}

func (s *floatSum) bytes() int { return bytesOf(s.seen) + bytesOf(s.sums) }

func (s *floatSum) merge(groups []uint32, partials []record.Column, arena *record.Arena) {
	groups, values := s.note(groups, &partials[s.column], arena)
	for row, group := range groups {
		s.sums[group] += values.Floats[row]
	}
}

func (s *floatSum) fold(into, from []uint32) {
	s.nullable.fold(into, from)
	for i, source := range from {
		s.sums[into[i]] += s.sums[source]
	}
}

func (s *floatSum) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	partials[s.column] = (&record.Column{Type: record.Float, Floats: s.sums}).Take(groups, arena)
	partials[s.column].Nulls = s.nulls(groups, arena)
}
