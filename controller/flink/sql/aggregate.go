package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

func isOrdered(aggregate *pipeline.Aggregate) bool {
	return slices.ContainsFunc(aggregate.Compute, func(call expression.Aggregate) bool { return call.Function.Ordered() })
}

func collects(aggregate *pipeline.Aggregate) bool {
	return slices.ContainsFunc(aggregate.Compute, func(call expression.Aggregate) bool {
		return call.Function == expression.Top || call.Function == expression.Quantile
	})
}

func (c *compiler) aggregate(step *pipeline.Step, aggregate *pipeline.Aggregate, input relation) relation {
	if isOrdered(aggregate) && input.unplaced != "" {
		c.refuse("first and last go by the order of the input, which Flink does not keep through " + input.unplaced +
			"; use min or max")
	}
	c.refuseTTL(aggregate.TTL)
	arguments, keys := c.arguments(step, aggregate, input)
	groups := c.windows(step, aggregate.Window, arguments, keys)

	output := relation{fields: step.Output, updates: step.Endless && !aggregate.Window.Timed()}
	var values []assignment
	for i, value := range slices.Concat(keys, groups.bounds) {
		values = append(values, assignment{fieldName(step.Output[i].Name), value})
	}
	faults := []string{c.stateMark(step)}
	for i, call := range aggregate.Compute {
		name := step.Output[len(values)].Name
		result := reduce(call, numbered("value", i), arguments, !c.Endless && collects(aggregate))
		if values = append(values, assignment{fieldName(name), result.Value}); result.Fault != "" {
			faults = append(faults, result.Fault+" || "+expression.SQLText(fmt.Sprintf(" in the result %q", name)))
		}
	}
	for _, time := range groups.times {
		output, values = output.and(time.column), append(values, time)
	}

	rest := "FROM " + groups.from
	if by := slices.Concat(keys, groups.by); len(by) > 0 {
		rest += "\nGROUP BY " + strings.Join(by, ", ")
	}
	// The count that waits is always there on endless input, so that an edit of the cost leaves the state as it is.
	if c.Endless || step.Cost > 0 {
		rest += fmt.Sprintf("\nHAVING TSALPS_COUNT(CAST(%d AS BIGINT)) >= 0", step.Cost)
	}
	return c.conclude(step, output, rest, values, faults...)
}

// conclude declares the rows of an aggregate or a join, and returns those that have none of the faults.
func (c *compiler) conclude(step *pipeline.Step, output relation, rest string, values []assignment, faults ...string) relation {
	fault := expression.FirstOfSQL(faults...)
	if fault == "" {
		return c.view(step.Name, output, rest, values...)
	}
	return c.sift(step, c.view(step.Name, output.and(faultColumn), rest, append(values, assignment{faultColumn, fault})...))
}

// stateMark is a fault that is always null. The library's planner finds it after the step's operator, and gives that the
// step's state key as its id. And since the rejects then read the step too, Flink optimises it apart from what follows:
// no later filter or select decides what is in its state.
func (c *compiler) stateMark(step *pipeline.Step) string {
	if !c.Endless {
		return ""
	}
	return "TSALPS_STATE(" + expression.SQLText(step.StateKey()+" "+step.Name) + ")"
}

// arguments returns the records that can be counted, with a column for each key and for each argument of a function.
func (c *compiler) arguments(step *pipeline.Step, aggregate *pipeline.Aggregate, input relation) (_ relation, keys []string) {
	shape := relation{extras: input.only(placeColumn, timeColumn, rowtimeColumn)}
	var values []assignment
	var faults []string
	for i, position := range aggregate.By {
		field := step.Input[position]
		keys = append(keys, numbered("key", i))
		shape, values = shape.and(keys[i]), append(values, assignment{keys[i], expression.KeySQL(fieldName(field.Name), field.Type)})
	}
	for i, call := range aggregate.Compute {
		if call.Argument != nil {
			argument, column := c.translate(call.Argument, step.Input), numbered("value", i)
			shape, values, faults = shape.and(column), append(values, assignment{column, argument.Value}), append(faults, argument.Fault)
		}
	}
	if window := aggregate.Window; window.Timed() {
		faults = append(faults, c.untimely(input, window.Size+window.Gap, window.Slide))
		if !shape.has(rowtimeColumn) {
			shape, values = shape.and(rowtimeColumn), append(values, assignment{rowtimeColumn, "CAST(" + timeColumn + " AS TIMESTAMP(3))"})
		}
	}
	input = c.guard(step, step.Name+"#checked", input, expression.FirstOfSQL(faults...))
	if len(shape.extras) == 0 {
		return input, nil
	}
	return c.view(step.Name+"#arguments", shape, "FROM "+input.from, values...), keys
}

// reduce spells a call of an aggregate function whose argument is in a column of rows.
// In batch mode Flink cannot plan DISTINCT beside COLLECT, so with onlyCollect it is spelled by that.
func reduce(call expression.Aggregate, column string, rows relation, onlyCollect bool) expression.SQL {
	if call.Argument == nil {
		return expression.SQL{Value: "COUNT(*)"}
	}
	kind := call.Argument.Type()
	sum, key := "SUM("+column+")", expression.KeySQL(column, kind)
	if kind == record.Int {
		// Only the whole sum has to fit in 64 bits.
		sum = "SUM(CAST(" + column + " AS DECIMAL(38, 0)))"
	}
	time := noTime
	if rows.has(timeColumn) {
		time = timeColumn
	}
	var value string
	switch function := call.Function; {
	case function == expression.Sum && kind == record.Int:
		return fallible("TSALPS_TOTAL", sum)
	case function == expression.Sum:
		return fallible("TSALPS_ADD_FLOAT", sum+", 0")
	case function == expression.Avg:
		return fallible("TSALPS_DIVIDE_FLOAT", "CAST("+sum+" AS DOUBLE), CAST(COUNT("+column+") AS DOUBLE)")
	case function == expression.Distinct && onlyCollect:
		value = "COALESCE(TSALPS_DISTINCT(COLLECT(" + key + ")), 0)"
	case function == expression.Distinct:
		value = "COUNT(DISTINCT " + key + ")"
	case function == expression.Quantile:
		value = fmt.Sprintf("TSALPS_QUANTILE(COLLECT(%s), %.17E)",
			expression.KeySQL("CAST("+column+" AS DOUBLE)", record.Float), call.Parameter)
	case function == expression.Top:
		variant := map[record.Type]string{record.String: "_STRING", record.JSON: "_JSON"}[kind]
		value = fmt.Sprintf("TSALPS_TOP%s(COLLECT(%s), %d)", variant, key, int(call.Parameter))
	case function.Ordered():
		value = fmt.Sprintf("TSALPS_%s(%s, %s, %s)", strings.ToUpper(string(function)), column, time, rows.place())
	case kind == record.String && function != expression.Count:
		// Flink's MIN and MAX order some characters by their UTF-16.
		name := map[expression.AggregateFunction]string{expression.Min: "FIRST", expression.Max: "LATEST"}[function]
		value = fmt.Sprintf("TSALPS_%s(%s, %s, %s)", name, column, noTime, relation{}.place())
	default:
		value = strings.ToUpper(string(function)) + "(" + column + ")"
	}
	return expression.SQL{Value: value}
}

func fallible(function, arguments string) expression.SQL {
	return expression.SQL{Value: function + "(" + arguments + ")", Fault: function + "_FAULT(" + arguments + ")"}
}
