package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARunAndAMemberKeepOutOfEachOthersDirectory(t *testing.T) {
	for files, want := range map[string]struct{ run, member bool }{
		"": {true, true}, "raft.db": {true, false}, membershipFile: {false, true}, "raft.db " + membershipFile: {true, true},
	} {
		data := t.TempDir()
		for name := range strings.FieldsSeq(files) {
			if err := os.WriteFile(filepath.Join(data, name), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if run, member := CheckDataForRun(data), checkDataForMember(data); (run == nil) != want.run || (member == nil) != want.member {
			t.Errorf("with %q, a run gets %v, and a member %v", files, run, member)
		}
	}
}
