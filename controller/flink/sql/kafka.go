package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// transactionTimeout is the most that a broker allows as it comes.
const transactionTimeout = 15 * time.Minute

func isKafka(connector pipeline.Connector) bool {
	_, is := connector.(*pipeline.Kafka)
	return is
}

// readTopics declares a table of Flink's Kafka connector, whose messages our format decodes.
func (c *compiler) readTopics(step *pipeline.Step, read *pipeline.Read, columns []string, rows relation) relation {
	kafka := read.Connector.(*pipeline.Kafka)
	if len(kafka.Metadata) > 0 {
		c.refuse(`only the value of a message is read there; remove "metadata"`)
	}
	options := append(c.broker(kafka), option{"topic", strings.Join(kafka.Topics, ";")}, c.sourceSpelling(read))
	if options = append(options, c.startup(kafka)...); kafka.Bounded {
		options = append(options, option{"scan.bounded.mode", "latest-offset"})
	}
	columns = append(columns, "`#topic` STRING METADATA FROM 'topic' VIRTUAL", "`#offset` BIGINT METADATA FROM 'offset' VIRTUAL")
	values := []assignment{{fileColumn, "`#topic`"}, {lineColumn, "`#offset`"}, {placeColumn, "`#offset`"}}
	if c.Endless && read.Time >= 0 {
		rows.straggles = "it goes by the time in messages from Kafka, and after a restart or a silence Flink would drop late ones " +
			`without a reject; remove "time" from the read to go by arrival, or run the pipeline on our engine`
	}
	if rows.has(rowtimeColumn) {
		// Flink's watermark says that its own instant has passed, so it stays one millisecond behind the last arrival.
		columns = append(columns, fmt.Sprintf("WATERMARK FOR %s AS %[1]s - %s", rowtimeColumn, interval(time.Millisecond)))
		options = append(options, option{"scan.watermark.idle-timeout", "5s"})
	}
	c.table(step.Name, columns, options)
	return c.view(step.Name+"#messages", rows, "FROM "+rows.from, values...)
}

func (c *compiler) startup(kafka *pipeline.Kafka) []option {
	end := "earliest"
	if kafka.Latest {
		end = "latest"
	}
	switch {
	case !kafka.Since.IsZero() && kafka.Group != "":
		c.refuse("a read there starts either at a group's offsets or at a time; remove one of them")
	case !kafka.Since.IsZero():
		return []option{{"scan.startup.mode", "timestamp"}, {"scan.startup.timestamp-millis", fmt.Sprint(kafka.Since.UnixMilli())}}
	case kafka.Group != "":
		return []option{
			{"scan.startup.mode", "group-offsets"}, {"properties.group.id", kafka.Group}, {"properties.auto.offset.reset", end},
		}
	}
	return []option{{"scan.startup.mode", end + "-offset"}}
}

func (c *compiler) writeTopic(step *pipeline.Step, write *pipeline.Write, rows relation) {
	kafka := write.Connector.(*pipeline.Kafka)
	envelope := kafka.Envelope
	switch {
	case len(envelope.Topic.Fields)+len(envelope.Headers) > 0 || max(envelope.Key, envelope.Timestamp, envelope.Tombstone) >= 0:
		c.refuse("a message written there has only a value, and a topic that names no field")
	case rows.updates:
		c.refuse("Flink's Kafka connector does not take the changing rows of an aggregate with no window; give that a window")
	}
	fields := write.Encoded(rows.fields)
	options := append(c.broker(kafka), option{"topic", strings.Join(envelope.Topic.Texts, "")},
		c.spelling(write.Format, write.Spelling, fields).option())
	if kafka.AtLeastOnce {
		options = append(options, option{"sink.delivery-guarantee", "at-least-once"})
	} else {
		options = append(options, option{"sink.delivery-guarantee", "exactly-once"},
			option{"sink.transactional-id-prefix", "tsalps-" + c.spec.Name + "-" + step.StateKey()},
			option{"properties.transaction.timeout.ms", fmt.Sprint(transactionTimeout.Milliseconds())})
	}
	c.table(step.Name, declarations(fields), options)
	c.insert(step.Name, selection(relation{fields: fields}.columns(), nil)+"\nFROM "+rows.from)
}

// broker returns the options that a read and a write of Kafka share.
func (c *compiler) broker(kafka *pipeline.Kafka) []option {
	options := []option{
		{"connector", "kafka"}, {"format", "tsalps"}, {"properties.bootstrap.servers", strings.Join(kafka.Hosts, ",")},
	}
	protocol := "PLAINTEXT"
	if tls := kafka.TLS; tls != nil {
		if protocol = "SSL"; tls.Certificate != "" {
			c.refuse("Kafka's client there needs a certificate and its key in one store; use a user and a password")
		}
		if tls.Authority != "" {
			options = append(options, option{"properties.ssl.truststore.type", "PEM"},
				option{"properties.ssl.truststore.location", c.place(tls.Authority, nil)})
		}
	}
	if kafka.Mechanism != "" {
		protocol = "SASL_" + protocol
		options = slices.Concat(options, c.login(kafka))
	}
	return append(options, option{"properties.security.protocol", protocol})
}

func (c *compiler) login(kafka *pipeline.Kafka) []option {
	// flink-sql-connector-kafka has Kafka's classes under this name.
	const shaded = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security."
	module := "scram.ScramLoginModule"
	if kafka.Mechanism == pipeline.SASLPlain {
		module = "plain.PlainLoginModule"
	}
	if kafka.LoopbackOnly && slices.ContainsFunc(kafka.Hosts, func(host string) bool { return !transport.IsLoopback(host) }) {
		c.refuse(`the password would cross the network in clear; set "tls: true", or "tls: false" if you trust the network`)
	}
	user, err := c.reveal(kafka.User) // A name such as "kafka" must stay legible in errors.
	c.fail(err)
	return []option{
		{"properties.sasl.mechanism", strings.ToUpper(kafka.Mechanism)},
		{"properties.sasl.jaas.config", fmt.Sprintf("%s required username=%s password=%s;",
			shaded+module, strconv.Quote(user), strconv.Quote(c.secret(kafka.Password)))},
	}
}
