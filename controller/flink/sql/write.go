package sql

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// setAside has an earlier run's default rejects renamed to the next free number.
	setAside Earlier = "set-aside"
	// rejectsFormat spells the columns of the rejects' table, and leaves out those that are null.
	rejectsFormat pipeline.Format = "rejects"
)

// rejectsState is the state key of the rejects.
const rejectsState = "rejects"

func (c *compiler) write(step *pipeline.Step, write *pipeline.Write, rows relation) {
	if isKafka(write.Connector) && c.spec.Trial == nil {
		c.writeTopic(step, write, rows)
		return
	}
	columns := append(declarations(rows.fields), placeColumn+" BIGINT")
	c.table(step.Name, columns, append(c.destination(step.Name, step.StateKey(), write, c.options.Earlier),
		c.spelling(write.Format, write.Spelling, rows.fields).option()))
	c.insert(step.Name, selection(relation{fields: rows.fields}.and(placeColumn).columns(),
		[]assignment{{placeColumn, rows.place()}})+"\nFROM "+rows.from)
}

func (c *compiler) insert(table, query string) {
	c.inserts = append(c.inserts, "INSERT INTO "+quoted(table)+"\n"+query)
}

// destination returns the options of a table that writes files.
func (c *compiler) destination(name, state string, write *pipeline.Write, earlier Earlier) []option {
	url := write.URL
	switch {
	case c.spec.Trial != nil:
		return c.discarding(state)
	case !write.IsLocal() && !write.IsStore():
		c.refuse("only files, S3, HDFS and Kafka are written there")
	case c.Endless && !strings.HasSuffix(url, "/"):
		c.refuse(`with endless input it writes only part files; give a directory that ends in "/"`)
	case url == pipeline.StandardStream:
		url, earlier = "."+strings.Join([]string{c.spec.Name, name, c.options.Run, "printed"}, "."), Overwrite
		c.Printed = append(c.Printed, c.place(url, write.Connector))
	}
	options := []option{
		{"connector", "tsalps"}, {"path", c.place(url, write.Connector)}, {"earlier", string(cmp.Or(earlier, "refuse"))},
	}
	if c.Endless {
		options = append(options, option{"state", state})
	}
	return options
}

func (c *compiler) writeRejects() {
	const name = "#rejects"
	rejection, earlier := c.spec.Rejection, c.options.Earlier
	if rejection.Place == nil {
		rejection.Place, earlier = &pipeline.Write{URL: c.spec.Name + ".rejects.jsonl"}, setAside
		if c.Endless {
			rejection.Place.URL = c.spec.Name + ".rejects/"
			c.reserve(rejection.Place.URL)
		}
	}
	if isKafka(rejection.Place.Connector) {
		c.refuse("they go only to files there")
	}
	if rejection.Action == pipeline.Keep {
		c.Rejects = c.place(rejection.Place.URL, rejection.Place.Connector)
	}
	queries := c.rejected
	if c.Endless {
		queries = []string{strings.Join(queries, "\nUNION ALL\n")}
	}
	// In batch mode a union is an exchange, and each of those takes much of a TaskManager's network memory.
	c.table(name, []string{"`file` STRING", "`line` BIGINT", "`step` STRING", "`reason` STRING", "`record` BYTES"},
		append(c.destination("rejects", rejectsState, rejection.Place, earlier),
			option{"action", string(rejection.Action)}, option{"inserts", fmt.Sprint(len(queries))},
			spelling{Format: rejectsFormat}.option()))
	for _, query := range queries {
		c.insert(name, query)
	}
}

// reserve refuses a step that names the directory of the default rejects, whose parts each run sets aside.
func (c *compiler) reserve(directory string) {
	var urls []string
	for _, read := range c.spec.Reads() {
		urls = append(urls, read.URL)
	}
	for _, step := range c.spec.Steps {
		if write, ok := step.Operation.(*pipeline.Write); ok {
			urls = append(urls, write.URL)
		}
	}
	for _, url := range urls {
		if strings.Contains("/"+url+"/", "/"+directory) {
			c.refuse(fmt.Sprintf(`by default they go to %s, and a step uses %q; set "rejects"`, directory, url))
		}
	}
}
