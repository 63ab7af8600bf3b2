package sql

import (
	"fmt"

	"github.com/tsalps/tsalps/pipeline"
)

func (c *compiler) read(step *pipeline.Step, read *pipeline.Read) relation {
	// Rows.java fills these, in this order.
	columns := append(declarations(fieldsOf(read)),
		fileColumn+" STRING", lineColumn+" BIGINT", recordColumn+" BYTES", placeColumn+" BIGINT",
		timeColumn+" TIMESTAMP(9)", rowtimeColumn+" TIMESTAMP(3)", watermarkColumn+" TIMESTAMP(9)", faultColumn+" STRING")
	rows := relation{
		from: quoted(step.Name), fields: step.Output, extras: []string{fileColumn, lineColumn, recordColumn, placeColumn, faultColumn},
	}
	if c.timed {
		rows = rows.and(timeColumn)
	}
	if c.timed && c.Endless {
		rows = rows.and(rowtimeColumn, watermarkColumn)
	}
	if read.Replay != nil && read.Generator() == nil {
		c.refuse(`a replay is not paced there; remove "replay"`)
	}
	var options []option
	switch {
	case read.Playback != nil:
		options = c.replaying(read)
	case isKafka(read.Connector):
		return c.sift(step, c.readTopics(step, read, columns, rows))
	default:
		options = []option{{"connector", "tsalps"}, {"path", c.files(read)}, c.sourceSpelling(read)}
	}
	if rows.has(rowtimeColumn) {
		columns = append(columns, "WATERMARK FOR "+rowtimeColumn+" AS SOURCE_WATERMARK()")
	}
	if c.Endless {
		options = append(options, option{"step", step.Name}, option{"state", step.StateKey()},
			option{"follow", fmt.Sprint(read.Follow || read.Playback != nil)},
			option{"lateness", fmt.Sprint(read.Lateness.Nanoseconds())})
	}
	c.table(step.Name, columns, options)
	return c.sift(step, rows)
}

// files returns the place of a read that is not of Kafka.
func (c *compiler) files(read *pipeline.Read) string {
	switch {
	case read.Generator() != nil:
		c.refuse("it has none of our generators; write their records to a file, and read that")
	case !read.Capabilities().Files:
		c.refuse("only files, S3, HDFS and Kafka are read there")
	}
	return c.place(read.URL, read.Connector)
}
