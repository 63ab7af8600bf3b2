package daemon

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestADamagedMembershipStopsOnlyAProcessWithNoJoin(t *testing.T) {
	data := t.TempDir()
	if err := os.WriteFile(filepath.Join(data, membershipFile), []byte(`{"version":1,"na`), 0o600); err != nil {
		t.Fatal(err)
	}
	var known membership
	app := &cli.App{Flags: processFlags(""), Action: func(c *cli.Context) (err error) {
		known, err = recall(c, data)
		return err
	}}
	if err := app.Run([]string{"worker", "--name", "w1"}); err == nil {
		t.Errorf("it took itself for %+v", known)
	}
	err := app.Run([]string{"worker", "--name", "w1", "--join", "127.0.0.1:1"})
	if err != nil || known.Name != "w1" || !slices.Equal(known.Servers, []string{"127.0.0.1:1"}) {
		t.Errorf("got %+v and %v", known, err)
	}
}
