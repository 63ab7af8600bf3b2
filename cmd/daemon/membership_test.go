package daemon

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/urfave/cli/v2"
)

// recallWith returns who a process with those flags takes itself for.
func recallWith(data string, flags ...string) (known membership, err error) {
	app := &cli.App{Flags: processFlags(""), Action: func(c *cli.Context) (err error) {
		known, err = recall(c, data)
		return err
	}}
	err = app.Run(append([]string{"worker"}, flags...))
	return known, err
}

func TestAProcessFallsBackOnTheServersThatItKnewUnlessItsJoinHasChanged(t *testing.T) {
	for _, c := range []struct {
		noted, join string
		want        []string
	}{
		{`,"join":"a:1"`, "", []string{"a:2"}},
		{`,"join":"a:1"`, "a:1", []string{"a:1", "a:2"}},
		{`,"join":"a:1"`, "b:1", []string{"b:1"}},
		{`,"join":""`, "b:1", []string{"b:1"}},
		{``, "a:1", []string{"a:1", "a:2"}},
	} {
		data, text := t.TempDir(), `{"version":1,"name":"w1","servers":["a:2"]`+c.noted+`}`
		if err := os.WriteFile(filepath.Join(data, membershipFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		known, err := recallWith(data, "--join", c.join)
		if err != nil || !slices.Equal(known.Servers, c.want) || known.Join != c.join {
			t.Errorf("%+v: got %+v and %v", c, known, err)
		}
	}
}

func TestADamagedMembershipStopsOnlyAProcessWithNoJoin(t *testing.T) {
	data := t.TempDir()
	if err := os.WriteFile(filepath.Join(data, membershipFile), []byte(`{"version":1,"na`), 0o600); err != nil {
		t.Fatal(err)
	}
	if known, err := recallWith(data, "--name", "w1"); err == nil {
		t.Errorf("it took itself for %+v", known)
	}
	known, err := recallWith(data, "--name", "w1", "--join", "127.0.0.1:1")
	if err != nil || known.Name != "w1" || !slices.Equal(known.Servers, []string{"127.0.0.1:1"}) {
		t.Errorf("got %+v and %v", known, err)
	}
}
