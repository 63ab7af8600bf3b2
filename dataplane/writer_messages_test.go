package dataplane_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
)

func TestEqualRowsHaveIDsOfTheirOwnUnderAnyPlan(t *testing.T) {
	t.Parallel()
	const lines = 500
	dir := t.TempDir()
	appendLines(t, dir, "input", slices.Repeat([]string{"to be to be"}, lines)...)
	idsWith := func(tasks int) []string {
		ids := &output{}
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			fmt.Fprintln(ids, strings.ReplaceAll(request.Header.Get("Record-Ids"), ",", "\n"))
		}))
		defer server.Close()
		spec := parse(t, dir, fmt.Sprintf(`steps:
  - read: {url: "${DIR}/input"}
  - flatmap: {word: words(line)}
  - write: {url: %q, batch: 100}`, server.URL))
		finish(t, start(t, spec, evenPlan(spec, 1, tasks, pipeline.Hash), dataplane.Options{}))
		return slices.Compact(sorted(ids.lines()))
	}
	one := idsWith(1)
	if expectLines(t, idsWith(3), one...); len(one) != 4*lines {
		t.Fatal(len(one))
	}
}
