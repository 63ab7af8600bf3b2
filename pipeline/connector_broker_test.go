package pipeline_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline"
)

func parseEnds(read, write string) (*pipeline.Read, *pipeline.Write, error) {
	specs, err := pipeline.Parse("p.yaml", fmt.Appendf(nil, "steps:\n- read: {%s}\n- write: {%s}", read, write), lookupEnv)
	if err != nil {
		return nil, nil, err
	}
	return specs[0].Steps[0].Operation.(*pipeline.Read), specs[0].Steps[1].Operation.(*pipeline.Write), nil
}

func TestBrokersAsPeopleWriteThem(t *testing.T) {
	for source, want := range map[string]string{
		`url: "kafka://a,b:9093,[::1]/y,x,y/?group=g&tls=true"`:    "[a:9092 b:9093 [::1]:9092] true [x y] g ",
		`url: "kafka://me:${UNSET}@a/t", sasl: SCRAM-SHA-512`:      "[a:9092] false [t]  scram-sha-512",
		`url: "kafka://a/t", user: me, password: "${X}", group: g`: "[a:9092] false [t] g plain",
		`url: "mqtt://a/s/+/raw/#"`:                                "[a:1883] false s/+/raw/# 1",
		`url: "mqtts://a//lead%20ing/%23?qos=0"`:                   "[a:8883] true /lead ing/# 0",
		`url: "mqtt://a/$share/g/#?tls_ca=ca.pem"`:                 "[a:8883] true $share/g/# 1",
	} {
		read, _, err := parseEnds(source, `url: "-"`)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(read.Broker().Hosts, read.Broker().TLS != nil)
		if kafka, is := read.Connector.(*pipeline.Kafka); is {
			got += fmt.Sprintf(" %v %s %s", kafka.Topics, kafka.Group, kafka.Mechanism)
		} else {
			got += fmt.Sprintf(" %s %d", read.Subscription().Filter, read.Subscription().QoS)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestMistakesWithBrokersAreNamed(t *testing.T) {
	const anyRead, anyWrite = `url: in, fields: {a: string, n: int}`, `url: "-"`
	for _, c := range []struct{ read, write, want string }{
		{`url: "kafka://a"`, anyWrite, "names no topic"},
		{`url: "kafka://a:99999/t"`, anyWrite, "port from 1 to 65535"},
		{`url: "kafka://a/t/u"`, anyWrite, "no Kafka topic"},
		{`url: "kafka://a/t?gruop=g"`, anyWrite, `"group"`},
		{`url: "kafka://a/t?group=g", group: h`, anyWrite, "keep one"},
		{`url: "kafka://a/t?start=yesterday"`, anyWrite, "earliest, latest or a time"},
		{`url: "kafka://a/t?sasl=plain"`, anyWrite, "needs a user"},
		{`url: "kafka://a/t?password=hunter2"`, anyWrite, "password"},
		{`url: "kafka://a/t", follow: true`, anyWrite, `remove "follow"`},
		{`url: "kafka://a/t", format: avro, fields: {a: int}`, anyWrite, "registry"},
		{`url: "kafka://a/t", registry: "http://r"`, anyWrite, "format: avro"},
		{`url: "kafka://a/t", metadata: {line: key}`, anyWrite, "another name"},
		{`url: "kafka://a/t", metadata: {k: kye}`, anyWrite, `"key"`},
		{`url: "kafka://a/t", tls_cert: c.pem`, anyWrite, "tls_key"},
		{`url: "mqtt://a/t", metadata: {k: key}`, anyWrite, "topic"},
		{`url: "mqtt://a/#/t"`, anyWrite, "whole level"},
		{`url: "mqtt://a/t+"`, anyWrite, "whole level"},
		{`url: "mqtt://a/t?qos=2"`, anyWrite, "from 0 to 1"},
		{`url: "mqtts://a/t?tls=false"`, anyWrite, `"tls" is false`},
		{anyRead, `url: "mqtt://a/t/#"`, "only for reading"},
		{anyRead, `url: "mqtt://a/{b}"`, `"b"`},
		{anyRead, `url: "kafka://a/t", timestamp: n`, "type time"},
		{anyRead, `url: "kafka://a/t", format: lines`, "exactly one field"},
		{anyRead, `url: "kafka://a/t", value: []`, "at least one field"},
	} {
		if _, _, err := parseEnds(c.read, c.write); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %s: got %v, want %q", c.read, c.write, err, c.want)
		}
	}
}

func FuzzAFieldStaysOneLevelOfAnMQTTTopic(f *testing.F) {
	_, write, err := parseEnds(`url: in`, `url: "mqtt://a/{line}/x"`)
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{"plain é", "a/b", "+", "#", "$SYS", "%2F", "\x00\u0085\uffff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if value == "" || !utf8.ValidString(value) {
			return
		}
		topic, err := write.Broker().Envelope.Topic.Expand(nil, [][]byte{[]byte(value)}, write.Broker().Envelope.Escape)
		level := strings.TrimSuffix(string(topic), "/x")
		back, _ := url.PathUnescape(level)
		if err != nil || back != value || level[0] == '$' || strings.ContainsAny(level, "/+#\uffff") ||
			strings.ContainsFunc(level, unicode.IsControl) {
			t.Fatalf("%q gives %q, %v", value, topic, err)
		}
	})
}
