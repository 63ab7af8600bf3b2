package faults

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheTestsOfTheFieldsFaultsExist(t *testing.T) {
	project := os.DirFS("../..")
	var tests strings.Builder
	err := fs.WalkDir(project, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, "_test.go") {
			var source []byte
			source, err = fs.ReadFile(project, path)
			tests.Write(source)
		}
		return err
	})
	table, unread := os.ReadFile("README.md")
	if err != nil || unread != nil {
		t.Fatal(err, unread)
	}
	for _, named := range regexp.MustCompile("`(Test\\w+|\\S+\\.txt)`").FindAllStringSubmatch(string(table), -1) {
		scenarios, _ := fs.Glob(project, "scaler/testdata/"+named[1]) // A bad pattern matches nothing.
		if len(scenarios) == 0 && !strings.Contains(tests.String(), "\nfunc "+named[1]+"(") {
			t.Errorf("README.md names %s, which is not there", named[1])
		}
	}
}
