package sql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// compiler writes the statements of one script. It goes on after an error, and keeps the first.
type compiler struct {
	*Script
	reveal func(access.Secret) (string, error)
	// timed says that some step goes by event time, so that the views have to carry it.
	timed   bool
	outputs map[*pipeline.Step]relation
	inserts []string
	// rejected holds a query for each place at which records are rejected.
	rejected []string
	err      error
}

func compile(spec *pipeline.Spec, options Options, reveal func(access.Secret) (string, error)) (*Script, error) {
	if len(spec.Steps) == 0 {
		return nil, fmt.Errorf("pipeline %q only manages a Flink job, so it has no steps to compile", spec.Name)
	}
	c := &compiler{
		Script: &Script{spec: spec, options: options}, reveal: reveal,
		timed: slices.ContainsFunc(spec.Steps, goesByTime), outputs: map[*pipeline.Step]relation{},
	}
	c.Endless = slices.ContainsFunc(spec.Steps, func(step *pipeline.Step) bool { return step.Endless })
	if err := c.checkSettings(); err != nil {
		return nil, fmt.Errorf("the settings of pipeline %q cannot hold on Flink: %w", spec.Name, err)
	}
	c.add("LOAD MODULE `tsalps`")
	for _, step := range spec.Steps {
		if c.outputs[step] = c.step(step); c.err != nil {
			return nil, fmt.Errorf("step %q of pipeline %q cannot run on Flink: %w", step.Name, spec.Name, c.err)
		}
	}
	if c.writeRejects(); c.err != nil {
		return nil, fmt.Errorf("the rejects of pipeline %q cannot be written on Flink: %w", spec.Name, c.err)
	}
	// Only a whole statement ends a line with a semicolon, which is where simple runners cut a script.
	c.add("EXECUTE STATEMENT SET BEGIN\n" + strings.Join(c.inserts, "\n; ") + "\n; END")
	c.program.Settings = c.settings()
	return c.Script, c.err
}

func goesByTime(step *pipeline.Step) bool {
	switch operation := step.Operation.(type) {
	case *pipeline.Aggregate:
		return operation.Window.Timed() || isOrdered(operation)
	case *pipeline.Join:
		return operation.Within != pipeline.AnyTime
	default:
		return false
	}
}

func (c *compiler) step(step *pipeline.Step) relation {
	if read, reads := step.Operation.(*pipeline.Read); reads {
		return c.delayed(step, c.read(step, read))
	}
	if c.Endless && !step.Endless && step.Stage.Steps[0] == step && step.Stage.Partitioning != pipeline.None {
		c.refuse("its input ends while other input is endless, and a job has one mode; put it in a pipeline of its own")
	}
	input := c.input(step)
	if aggregate, groups := step.Operation.(*pipeline.Aggregate); groups {
		return c.aggregate(step, aggregate, input)
	}
	switch input = c.delayed(step, input); operation := step.Operation.(type) {
	case *pipeline.Filter:
		return c.filter(step, operation, input)
	case *pipeline.Map:
		return c.assign(step, operation, input)
	case *pipeline.Select:
		return c.view(step.Name, input.with(step.Output), "FROM "+input.from)
	case *pipeline.Flatmap:
		return c.flatmap(step, operation, input)
	case *pipeline.Lookup:
		return c.lookup(step, operation, input)
	case *pipeline.Join:
		c.refuseTTL(operation.TTL)
		return c.join(step, operation, input)
	case *pipeline.Write:
		c.write(step, operation, input)
	default:
		c.refuse(fmt.Sprintf(`Flink SQL has nothing that does what the step %q does; remove "flink" to run it on the built-in engine`,
			operation.Kind()))
	}
	return relation{}
}

func (c *compiler) add(statement string) {
	c.program.Statements = append(c.program.Statements, statement)
}

func (c *compiler) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *compiler) refuse(reason string) { c.fail(errors.New(reason)) }

func (c *compiler) refuseTTL(ttl time.Duration) {
	if ttl > 0 {
		c.refuse(`Flink forgets state by its machines' clocks and not by event time, so its rows would differ; ` +
			`remove "ttl", or remove "flink" to run it on the built-in engine`)
	}
}

func (c *compiler) secret(secret access.Secret) string {
	value, err := c.reveal(secret)
	if c.fail(err); value != "" {
		c.program.secrets = append(c.program.secrets, value)
	}
	return value
}

func (c *compiler) translate(e *expression.Expression, schema record.Schema) expression.SQL {
	translated, err := e.SQL(schema, fieldName)
	c.fail(err)
	return translated
}

// view declares rows that have the columns of shape. Each takes its value from values, or else from the column of its name.
func (c *compiler) view(name string, shape relation, rest string, values ...assignment) relation {
	shape.from = quoted(name)
	c.add("CREATE VIEW " + shape.from + " AS\n" + selection(shape.columns(), values) + "\n" + rest)
	return shape
}

// guard sends the rows that have a fault to the rejects, and returns the others. An empty fault is none.
func (c *compiler) guard(step *pipeline.Step, name string, rows relation, fault string) relation {
	if fault == "" {
		return rows
	}
	return c.sift(step, c.view(name, rows.and(faultColumn), "FROM "+rows.from, assignment{faultColumn, fault}))
}

// sift is guard for a table or a view that has the faults in a column.
func (c *compiler) sift(step *pipeline.Step, rows relation) relation {
	values := []assignment{{"`step`", "CAST(" + expression.SQLText(step.Name) + " AS STRING)"}}
	if !rows.has(recordColumn) {
		var members []string
		for _, field := range rows.fields {
			members = append(members, expression.SQLText(field.Name), fieldName(field.Name))
		}
		values = append(values,
			assignment{fileColumn, "CAST(NULL AS STRING)"}, assignment{lineColumn, "CAST(NULL AS BIGINT)"},
			assignment{recordColumn, "CAST(TSALPS_RECORD(" + strings.Join(members, ", ") + ") AS BYTES)"})
	}
	c.rejected = append(c.rejected, selection([]string{fileColumn, lineColumn, "`step`", faultColumn, recordColumn}, values)+
		"\nFROM "+rows.from+" WHERE "+faultColumn+" IS NOT NULL")
	rows.from = "(SELECT * FROM " + rows.from + " WHERE " + faultColumn + " IS NULL)"
	return rows.without(faultColumn)
}
