package dataplane

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const defaultRejectsSuffix = ".rejects.jsonl"

// Reject is one line of a pipeline's rejects.
type Reject struct {
	// File and Line are empty for a row that an aggregate made.
	File   string `json:"file,omitempty"`
	Line   int64  `json:"line,omitempty"`
	Step   string `json:"step"`
	Reason string `json:"reason"`
	// Record is the line as it was read, without its ending, or else the row as JSON.
	Record string `json:"record"`
	// Bytes is set too where the line is not UTF-8, which JSON cannot hold.
	Bytes []byte `json:"record_base64,omitempty"`
}

// Rejects returns where rejected records go, and the first of them, which is empty if there is none.
func (j *Job) Rejects() (url string, first Reject) {
	if known := j.rejects.first.Load(); known != nil {
		first = *known
	}
	return j.rejects.url, first
}

// rejects keeps the records that cannot go on.
type rejects struct {
	url string
	// first is read without the lock, which a stuck write may hold.
	first atomic.Pointer[Reject]

	lock sync.Mutex
	// output is nil until the default file is needed.
	output connector.Sink
	closed bool
}

func openRejects(spec *pipeline.Spec, options Options) (*rejects, error) {
	if spec.Rejects == "" {
		url := spec.Name + defaultRejectsSuffix
		return &rejects{url: url}, setAside(url)
	}
	output, err := openSink(spec.Rejects, pipeline.JSON, options)
	if err != nil {
		return nil, fmt.Errorf("rejects: %w", err)
	}
	return &rejects{url: spec.Rejects, output: output}, nil
}

// setAside numbers an earlier run's rejects, so that they are neither lost nor taken for this run's.
func setAside(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for number := 1; ; number++ {
		numbered := fmt.Sprintf("%s.%d", path, number)
		if _, err := os.Lstat(numbered); err != nil {
			return os.Rename(path, numbered)
		}
	}
}

// newRejectsMatcher returns a test for the default rejects of any pipeline, which globs and directories leave out.
func newRejectsMatcher() func(path string) bool {
	return regexp.MustCompile(regexp.QuoteMeta(defaultRejectsSuffix) + `(\.\d+)?$`).MatchString
}

// checkDefaultRejects refuses a step that names the file where spec's rejects go by default.
func checkDefaultRejects(spec *pipeline.Spec, reads []*pipeline.Read, outputs []string) error {
	if spec.Rejects != "" {
		return nil
	}
	isRejects := newRejectsMatcher()
	var named []*pipeline.Read
	for _, read := range reads {
		if isRejects(read.URL) {
			named = append(named, read)
		}
	}
	clashing := []string{spec.Name + defaultRejectsSuffix}
	for _, output := range outputs {
		if isRejects(output) {
			clashing = append(clashing, output)
		}
	}
	if err := file.Overlap(named, clashing); err != nil {
		return fmt.Errorf("%w; or set rejects, whose default is %s", err, clashing[0])
	}
	return nil
}

func newReject(by *pipeline.Step, reason string, line []byte) Reject {
	reject := Reject{Step: by.Name, Reason: reason, Record: string(line)}
	if !utf8.Valid(line) {
		reject.Bytes = bytes.Clone(line)
	}
	return reject
}

func rejectLine(by *pipeline.Step, reason string, origin *record.Origin, line int) Reject {
	reject := newReject(by, reason, origin.Line(line))
	reject.File, reject.Line = origin.Name, origin.FirstLine+int64(line)
	return reject
}

// addLines takes lines that could not be decoded.
func (r *rejects) addLines(by *pipeline.Step, origin *record.Origin, failures []record.Failure) error {
	return r.add(len(failures), func(i int) Reject { return rejectLine(by, failures[i].Reason, origin, failures[i].Row) })
}

// addUnreadable takes a piece of a line that the source could not deliver.
func (r *rejects) addUnreadable(by *pipeline.Step, chunk *connector.Chunk) error {
	reject := newReject(by, chunk.Unreadable, bytes.TrimSuffix(chunk.Text, []byte("\n")))
	reject.File, reject.Line = chunk.Name, chunk.FirstLine
	return r.add(1, func(int) Reject { return reject })
}

// addRows takes rows that a step refused.
func (r *rejects) addRows(
	by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure, arena *record.Arena,
) error {
	if batch.Lines != nil {
		return r.add(len(failures), func(i int) Reject {
			return rejectLine(by, failures[i].Reason, &batch.Origin, int(batch.Lines[failures[i].Row]))
		})
	}
	var fields record.Schema
	present := record.Batch{Rows: batch.Rows}
	for i, column := range batch.Columns {
		if column.Type != 0 {
			fields, present.Columns = append(fields, schema[i]), append(present.Columns, column)
		}
	}
	encoder := format.NewEncoder(pipeline.JSON, fields)
	return r.add(len(failures), func(i int) Reject {
		row := present.Slice(failures[i].Row, failures[i].Row+1, arena)
		return newReject(by, failures[i].Reason, bytes.TrimSpace(encoder.Append(nil, &row)))
	})
}

func (r *rejects) add(count int, reject func(i int) Reject) error {
	const flushBytes = 1 << 20
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	first := reject(0)
	for i := range count {
		if err := encoder.Encode(reject(i)); err != nil {
			return err
		}
		if lines.Len() >= flushBytes || i == count-1 {
			if err := r.write(lines.Bytes(), first); err != nil {
				return fmt.Errorf("rejects: %w", err)
			}
			lines.Reset()
		}
	}
	return nil
}

func (r *rejects) write(lines []byte, first Reject) (err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.closed {
		return nil
	}
	if known := r.first.Load(); known == nil || first.File == known.File && first.Line < known.Line {
		r.first.Store(&first)
	}
	if r.output == nil {
		if r.output, err = file.Create(r.url, pipeline.JSON, file.Replace); err != nil {
			return err
		}
	}
	return r.output.Write(lines)
}

func (r *rejects) commit() error {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.output == nil || r.closed {
		return nil
	}
	return r.output.Commit()
}

func (r *rejects) close() error {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.closed = true; r.output == nil {
		return nil
	}
	return r.output.Close()
}
