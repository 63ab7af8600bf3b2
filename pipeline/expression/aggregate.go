package expression

import "github.com/tsalps/tsalps/pipeline/record"

// AggregateFunction names a way to reduce many values to one.
type AggregateFunction string

// The aggregate functions. All skip nulls, and all but Count give null when nothing is left.
const (
	Count AggregateFunction = "count"
	Sum   AggregateFunction = "sum"
	Min   AggregateFunction = "min"
	Max   AggregateFunction = "max"
	Avg   AggregateFunction = "avg"
)

// Aggregate is a checked call of an aggregate function.
type Aggregate struct {
	Function AggregateFunction
	// Argument is nil for count(). It is an int or a float for Sum and Avg,
	// and may also be a time or a string for Min and Max.
	Argument *Expression
	// Type is that of the result.
	Type record.Type
}
