// Package kafka reads and writes Kafka topics.
//
// A source joins no consumer group. It fetches every partition itself, keeps their offsets in its position,
// and leaves decoding to the tasks, so the number of partitions does not bound a pipeline's parallelism.
//
// A sink under checkpoints stages its rows in the checkpoint store, and publishes them in transactions once
// their checkpoint counts. No transaction has to outlive a process, so none that times out can lose a row.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// The client tries a request again only briefly, since a fault that it hides is shown as no trouble.
	requestRetries = 3
	retryPause     = 100 * time.Millisecond
)

// newClient returns a client that has not connected yet, and that stops when ctx is done.
func newClient(ctx context.Context, place *pipeline.Kafka, options ...kgo.Opt) (*kgo.Client, error) {
	// The requests that this package makes itself name topics and not their ids, and add offsets to a transaction explicitly.
	versions := kversion.Stable()
	for key, version := range map[kmsg.Key]int16{kmsg.Fetch: 12, kmsg.TxnOffsetCommit: 4, kmsg.EndTxn: 4, kmsg.OffsetCommit: 9} {
		versions.SetMaxKeyVersion(key.Int16(), version)
	}
	options = append(options,
		kgo.WithContext(ctx), kgo.SeedBrokers(place.Hosts...), kgo.ClientID("tsalps"), kgo.MaxVersions(versions),
		kgo.DisableClientMetrics(), kgo.MetadataMinAge(2*retryPause), kgo.RequestRetries(requestRetries),
		kgo.RetryBackoffFn(func(failures int) time.Duration { return retryPause * time.Duration(min(failures, 10)) }),
		kgo.Dialer(func(ctx context.Context, _, host string) (net.Conn, error) {
			return connector.DialBroker(ctx, &place.Broker, host)
		}),
	)
	if place.Mechanism != "" {
		options = append(options, kgo.SASL(mechanism(place)))
	}
	return kgo.NewClient(options...)
}

// mechanism reveals the password for each connection, so a new one needs no restart.
func mechanism(place *pipeline.Kafka) sasl.Mechanism {
	scramAuth := func(context.Context) (scram.Auth, error) {
		user, password, err := connector.Credentials(&place.Broker)
		return scram.Auth{User: user, Pass: password}, err
	}
	switch place.Mechanism {
	case pipeline.SASLScram256:
		return scram.Sha256(scramAuth)
	case pipeline.SASLScram512:
		return scram.Sha512(scramAuth)
	default:
		return plain.Plain(func(context.Context) (plain.Auth, error) {
			user, password, err := connector.Credentials(&place.Broker)
			return plain.Auth{User: user, Pass: password}, err
		})
	}
}

// explain says of which cluster an error is, if there is one.
func explain(place *pipeline.Kafka, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, io.EOF) && place.Mechanism != "" {
		err = fmt.Errorf(`it hung up, as it may for a wrong password or "sasl" mechanism: %w`, err)
	}
	return fmt.Errorf("kafka at %s: %w", strings.Join(place.Hosts, ","), err)
}
