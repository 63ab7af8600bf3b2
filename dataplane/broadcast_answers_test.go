package dataplane

import (
	"reflect"
	"testing"

	"github.com/tsalps/tsalps/pipeline/code"
)

// FuzzBroadcastAnswers holds that answers are refused, or are the same when they have been passed on.
func FuzzBroadcastAnswers(f *testing.F) {
	seed := appendAnswer(nil, &code.Answer{Row: 1, Part: 2, Data: []byte("answer")})
	f.Add(appendAnswer(appendAnswer(seed, &code.Answer{Row: 9, Part: -1}), &code.Answer{Failed: true}))
	f.Add(seed[:len(seed)-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		answers, _, err := parseAnswers(data)
		if err != nil {
			return
		}
		var passed []byte
		for i := range answers {
			passed = appendAnswer(passed, &answers[i])
		}
		if again, _, err := parseAnswers(passed); err != nil || len(passed) > len(data) || !reflect.DeepEqual(again, answers) {
			t.Errorf("%+v became %+v: %v", answers, again, err)
		}
	})
}
