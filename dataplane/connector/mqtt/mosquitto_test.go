//go:build integration

package mqtt

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/pipeline/access"
)

func numbers(prefix string, count int) (values []string) {
	for n := range count {
		values = append(values, fmt.Sprint(prefix, n))
	}
	return values
}

func TestASourceRecoversFromABrokerThatIsDownOrForgets(t *testing.T) {
	t.Parallel()
	broker := brokertest.NewMosquitto(t)
	source := Open(placeAt(broker.Address, "s/+/raw/#"), connector.Resume{}, "k")
	for round := 1; round <= 2; round++ {
		expectTrouble(t, source, "connection refused")
		broker.Start().AwaitSubscriptions(round)
		broker.Publish("s/1/cooked", []string{"unwanted"})
		broker.Publish("s/1/raw/x/y", []string{"wanted"})
		if got := collect(t, source, 1); got[0] != "s/1/raw/x/y wanted" || connector.TroubleOf(source).Cause != nil {
			t.Fatal(got, connector.TroubleOf(source))
		}
		if round == 1 {
			broker.Stop()
		}
	}
	brokertest.Check(t, source.Close())
}

func TestASpoolIsNotHeldToTheWindowInFlightAndMovesWithNoLoss(t *testing.T) {
	t.Parallel()
	broker := brokertest.NewMosquitto(t, "max_inflight_messages 20", "persistence true").Start()
	for worker := range 2 {
		// Each worker has a disk of its own, and no checkpoint is ever committed.
		spools, resume := spool.NewSet(t.TempDir()), connector.Resume{Pipeline: "p", Attempt: uint64(worker + 1)}
		reader, err := spools.Open(resume, "k", spool.Copies{}, func() (connector.Source, error) {
			return Open(placeAt(broker.Address, "t"), resume, "k"), nil
		})
		brokertest.Check(t, err)
		broker.AwaitSubscriptions(worker + 1)
		if worker == 0 {
			broker.Publish("t", numbers("0-", 500))
		}
		if got := collect(t, reader, 500); !slices.Equal(got, numbers(fmt.Sprint("t ", worker, "-"), 500)) {
			t.Fatal(got)
		}
		brokertest.Check(t, spools.Close())
		broker.Publish("t", numbers("1-", 500))
		broker.Stop()
		broker.Start()
	}
}

func TestBothEndsUseTLSAndReadARefusedPasswordAgain(t *testing.T) {
	dir := t.TempDir()
	passwords, secret := filepath.Join(dir, "passwords"), filepath.Join(dir, "secret")
	//nolint:misspell // That is how the broker spells its name.
	brokertest.Check(t, exec.Command("mosquitto_passwd", "-c", "-b", passwords, "me", "valid").Run())
	brokertest.Check(t, os.WriteFile(secret, []byte("expired"), 0o600))
	t.Setenv("PASSWORD_FILE", secret)
	certificate, key := brokertest.Certificate(t)
	broker := brokertest.NewMosquitto(t, "allow_anonymous false", "password_file "+passwords,
		"certfile "+certificate, "keyfile "+key, "cafile "+certificate, "require_certificate true").Start()
	place := placeAt(broker.Address, "t")
	place.User, place.Password, place.Retain = access.NewSecret("me"), access.NewSecret("${PASSWORD}"), true
	place.TLS = &access.TLS{Authority: certificate, Certificate: certificate, Key: key}

	source, sink := Open(place, connector.Resume{}, "k"), Create(t.Context(), place)
	brokertest.Check(t, sink.Write(run("two\nlines")))
	expectTrouble(t, source, "refuses the user or the password")
	expectTrouble(t, sink, "refuses the user or the password")
	brokertest.Check(t, os.WriteFile(secret, []byte("valid"), 0o600))
	if got := collect(t, source, 1); got[0] != "t two\nlines" {
		t.Fatal(got)
	}
	brokertest.Check(t, flush(sink))
	brokertest.Check(t, sink.Close())
	brokertest.Check(t, source.Close())
}

// BenchmarkThroughMosquitto publishes and subscribes at QoS 1, with the broker's window at its default.
func BenchmarkThroughMosquitto(b *testing.B) {
	broker := brokertest.NewMosquitto(b).Start()
	place := placeAt(broker.Address, "t")
	source, sink := Open(place, connector.Resume{}, "k"), Create(b.Context(), place)
	defer source.Close() //nolint:errcheck // It was only read.
	defer sink.Abort()
	broker.AwaitSubscriptions(1)
	const count = 5000
	rows, buffer := run(numbers(strings.Repeat("x", 100), count)...), make([]byte, 128<<10)
	for b.Loop() {
		brokertest.Check(b, sink.Write(rows))
		for read := 0; read < count; {
			chunk, err := source.Read(b.Context(), buffer)
			brokertest.Check(b, err)
			read += chunk.Lines
		}
	}
	b.ReportMetric(float64(b.N*count)/b.Elapsed().Seconds(), "messages/s")
}

func TestAPipelineAloneHearsABurstThoughTheBrokerQueuesLittle(t *testing.T) {
	t.Parallel()
	broker := brokertest.NewMosquitto(t, "max_queued_messages 1000", "max_inflight_messages 20").Start()
	broker.Publish("t", []string{"retained"}, "-r")
	source := Open(placeAt(broker.Address, "t"), connector.Resume{}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	broker.AwaitSubscriptions(1)
	broker.Publish("t", numbers("", 2000)) // Nothing is read or acknowledged meanwhile.
	if got := collect(t, source, 2001); got[0] != "t retained" || !slices.Equal(got[1:], numbers("t ", 2000)) {
		t.Fatal(got)
	}
}
