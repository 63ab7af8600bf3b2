package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/controller/provision"
)

func TestALocalTaskManagerGetsItsSlotsAndMemory(t *testing.T) {
	home := t.TempDir()
	t.Setenv("FLINK_HOME", home)
	if err := os.Mkdir(filepath.Join(home, "bin"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(home, "bin", "taskmanager.sh"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	for want, source := range map[string]provision.Source{
		"start-foreground": {},
		"start-foreground -Dtaskmanager.numberOfTaskSlots=3 -Dtaskmanager.memory.process.size=2147483648b": {Slots: 3, Memory: 2 << 30},
	} {
		line, err := taskManagerCommandLine(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(line("a")[1:], " "); got != want+" -Dtaskmanager.resource-id=a" {
			t.Errorf("%+v gave %s", source, got)
		}
	}
}
