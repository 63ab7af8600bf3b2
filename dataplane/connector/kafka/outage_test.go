package kafka

import (
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
)

func TestASourceWaitsOutABrokerThatIsDown(t *testing.T) {
	broker := start(t, 2, kfake.DataDir(t.TempDir()))
	r := open(t, broker, "", nil)
	for round := range 2 {
		produce(broker, 0, numbers(round*5, round*5+5)...)
		broker.Stop()
		// The scaler would take the silence of the first moments for a fall in the load.
		if r.until("there is trouble", func() bool { return r.Trouble().Cause != nil }); !r.Demand().Unknown {
			t.Fatal(r.Demand(), r.Trouble())
		}
		r.expectTrouble("connection refused")
		broker.Restart()
		r.expect(numbers(round*5, round*5+5)...)
		r.expectNoBacklog()
	}
}

func TestASourceWaitsForItsTopic(t *testing.T) {
	t.Parallel()
	broker := brokertest.StartKafka(t)
	r := open(t, broker, "", nil)
	r.expectTrouble(`the topic "t" does not exist`)
	brokertest.Check(t, broker.CreateTopic("t", 1, nil))
	produce(broker, 0, "a")
	r.expect("a")
}

func TestSinksWaitOutABrokerThatIsDown(t *testing.T) {
	for _, delivery := range []string{"exactly-once", "at-least-once"} {
		t.Run(delivery, func(t *testing.T) {
			broker := start(t, 1, kfake.DataDir(t.TempDir()))
			w := newLineage(t, broker, "delivery: "+delivery).next()
			for round := range 2 {
				broker.Stop()
				done := w.publishAside(numbers(round*5, round*5+5)...)
				w.expectTrouble("connection refused")
				broker.Restart()
				if err := <-done; err != nil || connector.TroubleOf(w.Sink).Cause != nil {
					t.Fatal(err, connector.TroubleOf(w.Sink))
				}
			}
			if got := broker.Values("t"); !slices.Equal(got, numbers(0, 10)) {
				t.Fatal(got)
			}
		})
	}
}

func TestARefusedPasswordIsReadAgain(t *testing.T) {
	dir := t.TempDir()
	certificate, key := brokertest.Certificate(t)
	files := &access.TLS{Authority: certificate, Certificate: certificate, Key: key}
	client, err := files.Config()
	brokertest.Check(t, err)
	server := &tls.Config{Certificates: client.Certificates, ClientCAs: client.RootCAs, ClientAuth: tls.RequireAndVerifyClientCert}
	for i, name := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		password := filepath.Join(dir, name)
		t.Setenv(fmt.Sprintf("PASSWORD%d_FILE", i), password)
		brokertest.Check(t, os.WriteFile(password, []byte("expired"), 0o600))
		broker := brokertest.StartKafka(t, kfake.SeedTopics(1, "t"), kfake.TLS(server),
			kfake.EnableSASL(), kfake.Superuser(name, "me", "valid"))
		broker.Login = []kgo.Opt{kgo.DialTLSConfig(client), kgo.SASL(mechanism(&pipeline.Kafka{
			Mechanism: strings.ToLower(name),
			Broker:    pipeline.Broker{User: access.NewSecret("me"), Password: access.NewSecret("valid")},
		}))}
		keys := fmt.Sprintf(`user: me, password: "${PASSWORD%d}", sasl: %s, tls_ca: %s, tls_cert: %[3]s, tls_key: %s`,
			i, name, certificate, key)

		r, w := open(t, broker, keys, nil), newLineage(t, broker, keys).next()
		done := w.publishAside("kept")
		r.expectTrouble("password")
		w.expectTrouble("password")
		if said := fmt.Sprint(r.Trouble(), connector.TroubleOf(w.Sink)); strings.Contains(said, "expired") {
			t.Fatal(said)
		}
		brokertest.Check(t, os.WriteFile(password, []byte("valid\n"), 0o600))
		brokertest.Check(t, <-done)
		r.expect("kept")
	}
}

func TestAnUnknownAuthorityIsNotTrusted(t *testing.T) {
	pair, err := tls.LoadX509KeyPair(brokertest.Certificate(t))
	brokertest.Check(t, err)
	broker := start(t, 1, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}}))
	open(t, broker, "tls: true", nil).expectTrouble(`give the certificate of its authority as "tls_ca"`)
	open(t, broker, "", nil).expectTrouble("TLS")
}
