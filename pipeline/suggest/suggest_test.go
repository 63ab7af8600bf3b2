package suggest_test

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline/suggest"
)

func TestUnknown(t *testing.T) {
	for _, test := range []struct{ name, valid, want string }{
		{"scroe", "author score", `unknown field "scroe"; did you mean "score"?`},
		{"ID", "in id", `unknown field "ID"; did you mean "id"?`},
		{"size", "subreddit score", `unknown field "size"; choose from "score", "subreddit"`},
		{"a\n", "", `unknown field "a\n"`},
		{"zzzz", "a b c d e f g h i j k l m n",
			`unknown field "zzzz"; choose from "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l" and 2 more`},
	} {
		if got := suggest.Unknown("field", test.name, strings.Fields(test.valid)); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}
