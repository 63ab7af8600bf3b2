package lookup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/driver"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// mostTableBytes bounds the memory of one edition of a table.
	mostTableBytes = 1 << 30
	chunkBytes     = 128 << 10
	// tablePatience is how long a table may be out of reach before reading it has failed.
	tablePatience = 10 * time.Second
)

// edition is a table as it was at one reading.
type edition struct {
	table *step.Table
	// digest is that of the bytes that were read.
	digest   uint64
	warnings []string
}

// readEdition refuses a table with any bad row, since leaving that out would give its records nulls unnoticed.
func readEdition(ctx context.Context, lookup *pipeline.Lookup) (*edition, error) {
	var arena record.Arena
	table, decoder := step.NewTable(lookup), format.NewDecoder(lookup.Table)
	digest, err := scanTable(ctx, lookup.Table, func(chunk *connector.Chunk) error {
		defer arena.Reset()
		origin := record.Origin{Name: chunk.Name, FirstLine: chunk.FirstLine, Preamble: chunk.Preamble, Text: chunk.Text}
		rows, failures := decoder.Decode(origin, &arena)
		if len(failures) > 0 {
			return badRow(chunk, failures[0])
		}
		if table.Add(&rows, &arena); table.Size() > mostTableBytes {
			return fmt.Errorf("%s takes more than %d MiB of memory; declare fewer of its fields, or use a join",
				lookup.Table.URL, mostTableBytes>>20)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	warnings := decoder.Warnings()
	if table.Len() == 0 {
		warnings = append(warnings, lookup.Table.URL+" has no row with a key, so nothing matches")
	}
	if table.Replaced() > 0 {
		warnings = append(warnings,
			fmt.Sprintf("keys repeat in %s, where the last row of each counts; rows passed over: %d", lookup.Table.URL, table.Replaced()))
	}
	return &edition{table, digest, warnings}, nil
}

func badRow(chunk *connector.Chunk, failure record.Failure) error {
	return fmt.Errorf("%s:%d: the table has a bad row: %s", chunk.Name, chunk.FirstLine+int64(failure.Row), failure.Reason)
}

// scanTable hands every chunk of a table to take, and returns a digest of them all.
func scanTable(ctx context.Context, table *pipeline.Read, take func(*connector.Chunk) error) (uint64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	input, err := driver.OpenAside(table)
	if err != nil {
		return 0, err
	}
	defer input.Close() //nolint:errcheck // It was only read.
	go giveUpOn(ctx, input, cancel)
	digest, buffer, preamble := xxh3.New(), new(record.Arena).Text(chunkBytes), ""
	for {
		chunk, err := input.Read(ctx, buffer)
		switch {
		case errors.Is(err, io.EOF):
			return digest.Sum64(), nil
		case ctx.Err() != nil:
			return 0, context.Cause(ctx)
		case err == nil && chunk.Unreadable != "":
			err = badRow(&chunk, record.Failure{Reason: chunk.Unreadable})
		case err == nil && len(chunk.Text) > 0:
			// Where chunks end differs from one reading to the next, so that must not count.
			if chunk.Preamble != preamble {
				preamble = chunk.Preamble
				_, _ = digest.WriteString(preamble)
			}
			_, _ = digest.Write(chunk.Text)
			err = take(&chunk)
		}
		if err != nil {
			return 0, err
		}
	}
}

// giveUpOn cancels the reading of a source whose trouble lasts, which the source itself would wait out for ever.
func giveUpOn(ctx context.Context, input connector.Source, cancel context.CancelCauseFunc) {
	for sleep.For(ctx, time.Second) == nil {
		if trouble := connector.TroubleOf(input); trouble.Cause != nil && time.Since(trouble.Since) > tablePatience {
			cancel(trouble.Cause)
		}
	}
}
