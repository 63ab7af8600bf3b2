package pipeline

import (
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

const defaultRoll = 10 * time.Second

// S3 is the bucket that a URL lies in.
type S3 struct {
	Bucket string
	// Endpoint and Region are empty if the environment is to say.
	Endpoint, Region string
	// AccessKey and SecretKey are both set, or neither. SessionToken comes only with them.
	AccessKey, SecretKey, SessionToken access.Secret
}

// HDFS is the Hadoop file system that a URL lies in.
type HDFS struct {
	// NameNodes are the active NameNode and its standbys, each with or without a port, or one name service.
	NameNodes []string
	// User is who to act as, if it is set.
	User access.Secret
}

// Capabilities implements Connector.
func (*S3) Capabilities() Capabilities {
	return Capabilities{Files: true, Rewinds: true, Transactional: true}
}

// Capabilities implements Connector.
func (*HDFS) Capabilities() Capabilities {
	return Capabilities{Files: true, Rewinds: true, Transactional: true}
}

func s3Scheme() scheme   { return storeScheme("s3", (*urlOptions).s3) }
func hdfsScheme() scheme { return storeScheme("hdfs", (*urlOptions).hdfs) }

// storeScheme returns that of a system of files, whose own options are the same for a read and a write.
func storeScheme(name string, options func(*urlOptions) Connector) scheme {
	return scheme{
		Scheme: access.Scheme{Name: name, Wildcards: true},
		source: func(o *urlOptions, _ *Read) Connector { return options(o) },
		sink:   func(o *urlOptions, write *Write) Connector { return o.storeSink(options(o), write) },
	}
}

func (o *urlOptions) s3() Connector {
	o.only("endpoint", "region")
	place := &S3{
		Bucket:   o.Host,
		Endpoint: o.Text(o.get("endpoint")), Region: o.Text(o.get("region")),
		AccessKey: o.secret(o.body.Get("access_key")), SecretKey: o.secret(o.body.Get("secret_key")),
		SessionToken: o.secret(o.body.Get("session_token")),
	}
	o.allow("access_key", "secret_key", "session_token")
	if o.User.IsSet() || o.Password.IsSet() {
		if place.AccessKey.IsSet() || place.SecretKey.IsSet() {
			o.Fail(o.At, `the URL and "access_key" or "secret_key" both give credentials; keep one of them`)
		}
		place.AccessKey, place.SecretKey = o.User, o.Password
	}
	switch {
	case o.Host == "" || strings.ContainsAny(o.Host, ":,"):
		o.Fail(o.At, "a place on S3 is written s3://bucket/prefix; name a server other than Amazon's with ?endpoint=http://host:port")
	case strings.Contains(place.Endpoint, "@"):
		o.Fail(o.At, `an endpoint takes no user or password; use "access_key" and "secret_key"`)
	case place.AccessKey.IsSet() != place.SecretKey.IsSet() || place.SessionToken.IsSet() && !place.AccessKey.IsSet():
		o.Fail(o.body, `give both "access_key" and "secret_key", or no key at all to use the AWS_ variables or ~/.aws/credentials`)
	}
	return place
}

func (o *urlOptions) hdfs() Connector {
	o.only("user")
	place := &HDFS{NameNodes: strings.Split(o.Host, ","), User: o.User}
	if user := o.Query.Get("user"); user != nil {
		place.User = access.LiteralSecret(o.Text(user))
	}
	if slices.Contains(place.NameNodes, "") || o.Path == "" {
		o.Fail(o.At, "a place on HDFS is written hdfs://namenode:port/path")
	}
	return place
}

// storeSink reads what a write to S3 and one to HDFS have in common.
func (o *urlOptions) storeSink(store Connector, write *Write) Connector {
	if o.Path == "" {
		write.URL += "/"
	}
	if write.Roll = defaultRoll; o.body.Get("roll") != nil {
		write.Roll = o.Duration(o.body.Get("roll"))
	}
	o.allow("roll")
	return store
}

// checkAppendable refuses to send endless rows to one file of a store, which would never show them.
func (p *parser) checkAppendable(at *yaml.Node, write *Write, endless bool) {
	if endless && !p.streaming && write.IsStore() && !strings.HasSuffix(write.URL, "/") {
		p.Fail(at, `one file there shows only when the input ends, and this input is endless; end the URL in "/" to write part files`)
	}
}
