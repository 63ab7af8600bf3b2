package dataplane

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/code"
)

// What a worker has to say of a broadcast message is a run of entries, so that those of all workers can lie end to end.
// Each is an answerHead and its data. Its Part is negative in the one entry whose Row is the worker's pace.
type answerHead struct {
	Row, Part, Length int32
	Failed            bool
}

func appendAnswer(data []byte, answer *code.Answer) []byte {
	head := answerHead{int32(answer.Row), int32(answer.Part), int32(len(answer.Data)), answer.Failed}
	data, _ = binary.Append(data, binary.LittleEndian, &head) // Its size is fixed.
	return append(data, answer.Data...)
}

// parseAnswers returns the answers by record and part, and the most records that the slowest worker wants at a time.
func parseAnswers(data []byte) (answers []code.Answer, portion int, err error) {
	for portion = pipeline.MaxBatch; len(data) > 0; {
		var head answerHead
		size, err := binary.Decode(data, binary.LittleEndian, &head)
		if err != nil || head.Length < 0 || int(head.Length) > len(data)-size {
			return nil, 0, errors.New("the answers to a broadcast are cut short")
		}
		if head.Part < 0 {
			portion = min(portion, int(head.Row))
		} else {
			answers = append(answers, code.Answer{
				Row: int(head.Row), Part: int(head.Part), Failed: head.Failed, Data: data[size:][:head.Length],
			})
		}
		data = data[size+int(head.Length):]
	}
	slices.SortStableFunc(answers, func(a, b code.Answer) int { return cmp.Or(a.Row-b.Row, a.Part-b.Part) })
	return answers, portion, nil
}
