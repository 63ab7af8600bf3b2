package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/dataplane/connector/file/overlap"
	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/partition"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	maxSenders = 1024
	maxSkew    = 10
)

func partitionCommand() *cli.Command {
	return &cli.Command{
		Name:  "partition",
		Usage: "compare TSA with hashing, round robin, PKG, W-Choices and D-Choices",
		Description: "Deals a stream of keys to the senders in turn, and measures where each method sends them.\n" +
			"The keys come from --keys or --words, or else from a Zipf law.\n\n" +
			"Example: tsalps experiment partition --words book.txt",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "keys", Usage: "read one key a line from `FILE`"},
			&cli.StringFlag{Name: "words", Usage: "take the lower-case words of a file, directory or glob at `PATH`"},
			&cli.Float64SliceFlag{Name: "skew", Usage: "Zipf exponents", Value: cli.NewFloat64Slice(0.8, 1, 1.4, 2)},
			&cli.IntFlag{Name: "records", Usage: "length of a Zipf stream", Value: 1_000_000},
			&cli.IntFlag{Name: "move-every", Usage: "move a Zipf stream's hot set after every `N` records", DefaultText: "never"},
			&cli.StringSliceFlag{Name: "method", Usage: fmt.Sprint("any of ", partition.Methods()), DefaultText: "all"},
			&cli.IntSliceFlag{Name: "tasks", Usage: "task counts", Value: cli.NewIntSlice(10, 50, 100)},
			&cli.IntFlag{Name: "senders", Usage: "senders, which do not talk to each other", Value: 5},
			&cli.IntFlag{Name: "workers", Usage: "put sender i and task i on worker i mod `N`", DefaultText: "one for each sender"},
			&cli.IntFlag{Name: "window", Usage: "records in a window of measurement", Value: 100_000},
			&cli.StringFlag{Name: "assignments", Usage: "write each record's task, from 0, to `FILE`"},
			&cli.StringFlag{Name: "out", Usage: "write CSV and charts to `DIR`"},
		},
		Action: func(c *cli.Context) error {
			experiment, err := newPartitionExperiment(c)
			if err != nil {
				return command.Misuse(c, err.Error())
			}
			return experiment.run(c)
		},
	}
}

// partitionExperiment is the checked flags of the partition command.
type partitionExperiment struct {
	// streams holds a way to make each, so that only one is in memory at a time.
	streams          []func() (partition.Stream, error)
	input            string
	methods          []partition.Method
	layouts          []partition.Layout
	assignments, out string
}

func newPartitionExperiment(c *cli.Context) (*partitionExperiment, error) {
	if err := checkPartitionFlags(c); err != nil {
		return nil, err
	}
	e := &partitionExperiment{
		input: cmp.Or(c.String("keys"), c.String("words")), assignments: c.String("assignments"), out: c.String("out"),
	}
	switch {
	case c.IsSet("keys"):
		e.streams = append(e.streams, func() (partition.Stream, error) { return partition.ReadKeys(c.Context, e.input) })
	case c.IsSet("words"):
		e.streams = append(e.streams, func() (partition.Stream, error) { return partition.ReadWords(c.Context, e.input) })
	default:
		for _, skew := range c.Float64Slice("skew") {
			e.streams = append(e.streams, func() (partition.Stream, error) {
				return partition.Zipf(skew, c.Int("records"), c.Int("move-every")), nil
			})
		}
	}
	for _, name := range c.StringSlice("method") {
		method, err := partition.ParseMethod(name)
		if err != nil {
			return nil, err
		}
		e.methods = append(e.methods, method)
	}
	if len(e.methods) == 0 {
		e.methods = partition.Methods()
	}
	for _, tasks := range c.IntSlice("tasks") {
		senders := c.Int("senders")
		e.layouts = append(e.layouts, partition.Layout{Senders: senders, Tasks: tasks, Workers: cmp.Or(c.Int("workers"), senders)})
	}
	if e.assignments != "" && len(e.streams)*len(e.methods)*len(e.layouts) > 1 {
		return nil, errors.New("--assignments needs one --method, one count in --tasks, and --keys, --words or one --skew")
	}
	return e, nil
}

func checkPartitionFlags(c *cli.Context) error {
	if c.Args().Present() {
		return fmt.Errorf("unexpected argument %q: give one path to --keys or --words, and quote a glob", c.Args().First())
	}
	for _, input := range []string{"keys", "words"} {
		for _, other := range []string{"words", "skew", "records", "move-every"} {
			if input != other && c.IsSet(input) && c.IsSet(other) {
				return fmt.Errorf("--%s cannot go with --%s", other, input)
			}
		}
	}
	for _, name := range []string{"keys", "words", "assignments", "out"} {
		if path := c.String(name); c.IsSet(name) && (path == "" || path == pipeline.StandardStream) {
			return fmt.Errorf("--%s needs a path, not %q", name, path)
		}
	}
	return cmp.Or(
		command.CheckRange(c, "skew", 0, maxSkew, c.Float64Slice("skew")...),
		command.CheckRange(c, "tasks", 1, pipeline.KeyGroups, c.IntSlice("tasks")...),
		command.CheckRange(c, "senders", 1, maxSenders, c.Int("senders")),
		command.CheckRange(c, "workers", 1, maxSenders, c.Int("workers")),
		command.CheckRange(c, "records", 1, partition.MaxRecords, c.Int("records")),
		command.CheckRange(c, "move-every", 1, partition.MaxRecords, c.Int("move-every")),
		command.CheckRange(c, "window", 1, partition.MaxRecords, c.Int("window")),
	)
}

func (e *partitionExperiment) run(c *cli.Context) error {
	if err := e.checkOutputs(); err != nil {
		return cli.Exit(err, command.StatusUsage)
	}
	var all []partition.Result
	for i, load := range e.streams {
		stream, err := load()
		if err != nil {
			return err
		}
		results, err := e.measure(c, stream)
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprintln(c.App.Writer)
		}
		fmt.Fprintf(c.App.Writer, "%q: %d records, %d senders, %d workers\n",
			stream.Name, len(stream.Hashes), e.layouts[0].Senders, e.layouts[0].Workers)
		if err := partition.WriteTable(c.App.Writer, results); err != nil {
			return err
		}
		all = append(all, results...)
	}
	out, err := command.OpenResults(c, nil)
	if err != nil {
		return err
	}
	return errors.Join(figure.SaveCharts(out, partition.Charts(all)...),
		out.Save(partition.CSVFile, func(w io.Writer) error { return partition.WriteCSV(w, all) }))
}

func (e *partitionExperiment) checkOutputs() error {
	var reads []*pipeline.Read
	if e.input != "" {
		reads = append(reads, &pipeline.Read{URL: e.input})
	}
	outputs := []string{e.assignments}
	if e.out != "" {
		for _, name := range []string{partition.CSVFile, partition.ByTasksFile, partition.BySkewFile} {
			outputs = append(outputs, filepath.Join(e.out, name))
		}
	}
	var written []overlap.Output
	for _, path := range slices.DeleteFunc(outputs, func(path string) bool { return path == "" }) {
		written = append(written, overlap.Output{URL: path})
	}
	return overlap.Check(reads, written)
}

func (e *partitionExperiment) measure(c *cli.Context, stream partition.Stream) ([]partition.Result, error) {
	var results []partition.Result
	meter := partition.NewMeter(stream, c.Int("window"))
	for _, layout := range e.layouts {
		for _, method := range e.methods {
			if c.Err() != nil {
				return nil, errors.New("interrupted")
			}
			result, tasks := meter.Run(method, layout)
			if results = append(results, result); e.assignments != "" {
				return results, figure.WriteFile(e.assignments, func(w io.Writer) error { return partition.WriteAssignments(w, tasks) })
			}
		}
	}
	return results, nil
}
