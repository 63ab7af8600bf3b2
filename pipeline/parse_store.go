package pipeline

import (
	"slices"
	"strings"
	"time"
)

const defaultRoll = 10 * time.Second

// S3 is the bucket that a URL lies in.
type S3 struct {
	Bucket string
	// Endpoint and Region are empty if the environment is to say.
	Endpoint, Region string
	// AccessKey and SecretKey are both set, or neither. SessionToken comes only with them.
	AccessKey, SecretKey, SessionToken Secret
}

// HDFS is the Hadoop file system that a URL lies in.
type HDFS struct {
	// NameNodes are the active NameNode and its standbys, each with or without a port, or one name service.
	NameNodes []string
	// User is who to act as, if it is set.
	User Secret
}

func s3Keys() []string {
	return []string{"endpoint", "region", "access_key", "secret_key", "session_token"}
}

func (p *parser) s3(a *address, body *node) *S3 {
	p.keys(a.query, vocabulary{kind: "parameter", known: []string{"endpoint", "region"}})
	place := &S3{
		Bucket:   a.host,
		Endpoint: p.text(p.setting(a, body, "endpoint")), Region: p.text(p.setting(a, body, "region")),
		AccessKey: p.secret(body.get("access_key")), SecretKey: p.secret(body.get("secret_key")),
		SessionToken: p.secret(body.get("session_token")),
	}
	if a.user.IsSet() || a.password.IsSet() {
		if place.AccessKey.IsSet() || place.SecretKey.IsSet() {
			p.fail(a.at, `the URL and "access_key" or "secret_key" both give credentials; keep one of them`)
		}
		place.AccessKey, place.SecretKey = a.user, a.password
	}
	switch {
	case a.host == "" || strings.ContainsAny(a.host, ":,"):
		p.fail(a.at, "a place on S3 is written s3://bucket/prefix; name a server other than Amazon's with ?endpoint=http://host:port")
	case strings.Contains(place.Endpoint, "@"):
		p.fail(a.at, `an endpoint takes no user or password; use "access_key" and "secret_key"`)
	case place.AccessKey.IsSet() != place.SecretKey.IsSet() || place.SessionToken.IsSet() && !place.AccessKey.IsSet():
		p.fail(body, `give both "access_key" and "secret_key", or no key at all to use the AWS_ variables or ~/.aws/credentials`)
	}
	return place
}

// setting returns what may be given as a parameter of the URL, or as a key beside it.
func (p *parser) setting(a *address, body *node, name string) *node {
	parameter, key := a.query.get(name), body.get(name)
	if parameter == nil {
		return key
	}
	if key != nil {
		p.fail(key, "the URL gives %q too; keep one of them", name)
	}
	return parameter
}

func (p *parser) hdfs(a *address) *HDFS {
	p.keys(a.query, vocabulary{kind: "parameter", known: []string{"user"}})
	place := &HDFS{NameNodes: strings.Split(a.host, ","), User: a.user}
	if user := a.query.get("user"); user != nil {
		place.User = secretOf([]piece{{text: p.text(user)}})
	}
	if slices.Contains(place.NameNodes, "") || a.path == "" {
		p.fail(a.at, "a place on HDFS is written hdfs://namenode:port/path")
	}
	return place
}

// IsStore reports whether the service keeps files.
func (s Service) IsStore() bool { return s.S3 != nil || s.HDFS != nil }

// storeWrite reads what a write to S3 and one to HDFS have in common.
func (p *parser) storeWrite(a *address, body *node, write *Write) (keys []string) {
	if a.path == "" {
		write.URL += "/"
	}
	if write.Roll = defaultRoll; body.get("roll") != nil {
		write.Roll = p.duration(body.get("roll"))
	}
	return []string{"roll"}
}

// checkAppendable refuses to send endless rows to one file of a store, which would never show them.
func (p *parser) checkAppendable(at *node, write *Write, endless bool) {
	if endless && !p.streaming && write.IsStore() && !strings.HasSuffix(write.URL, "/") {
		p.fail(at, `one file there shows only when the input ends, and this input is endless; end the URL in "/" to write part files`)
	}
}
