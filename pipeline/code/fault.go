package code

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

// mostQuotedBytes bounds what a message repeats of a record or a panic.
const mostQuotedBytes = 500

// Fault is a failure of users' code that ends its pipeline. It travels as a panic, up to the task that made the call.
type Fault struct {
	// Unit is the title of the code, and What what became of it, such as "panicked: ...".
	Unit, What string
	// Record names the record at hand, if there was one.
	Record string
}

func (f *Fault) Error() string {
	if f.Record == "" {
		return fmt.Sprintf("%s %s", f.Unit, f.What)
	}
	return fmt.Sprintf("%s %s, on %s", f.Unit, f.What, f.Record)
}

// Crash is a panic whose text already says what became of the code, as the What of a Fault does.
type Crash string

// Explain returns what a panic says, and where it began. Only the deferred function that recovered it may call this.
func Explain(panicked any) string {
	if crash, ok := panicked.(Crash); ok {
		return string(crash)
	}
	what := fmt.Sprintf("panicked: %.*s", mostQuotedBytes, fmt.Sprint(panicked))
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for began, more := false, true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		// The paths of the standard library have no dot in their first element.
		first, _, nested := strings.Cut(frame.Function, "/")
		users := strings.HasPrefix(first, "main.") || nested && strings.Contains(first, ".")
		if began && users && !strings.Contains(frame.Function, "tsalps/operator.") {
			return fmt.Sprintf("%s (%s:%d)", what, filepath.Base(frame.File), frame.Line)
		}
		began = began || frame.Function == "runtime.gopanic"
	}
	return what
}

// Guard is deferred around a call, and turns its panic into a *Fault. name names the record that it had come to.
func (u *Use) Guard(call *Call, name func(Progress) string) {
	if panicked := recover(); panicked != nil {
		panic(&Fault{Unit: u.Title(), What: Explain(panicked), Record: name(call.At)})
	}
}

// NameLine names a row by the input that it came from. It returns "" if the batch does not know that.
func NameLine(batch *record.Batch, row int) string {
	if row < 0 || batch.Lines == nil || batch.Origin.HoldsMessages() {
		return ""
	}
	line := int(batch.Lines[row])
	return fmt.Sprintf("the record at %s:%d, %.*s",
		batch.Origin.Name, batch.Origin.FirstLine+int64(line), mostQuotedBytes, batch.Origin.Line(line))
}

// Spell writes a row's values with their names, for a message.
func Spell(fields record.Schema, columns []record.Column, row int) string {
	var spelled []string
	for i, field := range fields {
		value := "null"
		switch column := &columns[i]; {
		case column.IsNull(row):
		case column.Type == record.List:
			value = fmt.Sprintf("a list of %d", column.Spans[row].Len())
		case column.Type == record.String:
			value = fmt.Sprintf("%.*q", mostQuotedBytes, column.Bytes(row))
		default:
			value = string(text.AppendValue(nil, column, row))
		}
		spelled = append(spelled, field.Name+": "+value)
	}
	return fmt.Sprintf("{%.*s}", mostQuotedBytes, strings.Join(spelled, ", "))
}

// NameArguments names a record by the arguments that were made of it. It returns "" between rows.
func (u *Use) NameArguments(arguments *record.Batch, row int) string {
	if row < 0 {
		return ""
	}
	return "the record that gave it " + Spell(Schema(u.Input), arguments.Columns, row)
}
