package access_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
)

// defineWrite takes a write the way of a cluster: through a Definition that is made in this environment.
func defineWrite(t *testing.T, write string) (pipeline.Definition, *pipeline.Spec, error) {
	t.Helper()
	text := "steps: [{read: {url: in, fields: {n: int}}}, {write: {" + write + "}}]"
	definitions, err := pipeline.Define("p.yaml", []byte(text), os.LookupEnv, "/")
	if err != nil {
		return pipeline.Definition{}, nil, err
	}
	spec, err := definitions[0].Parse()
	if err != nil {
		t.Fatalf("%s: %v", write, err)
	}
	return definitions[0], spec, nil
}

// revealed spells all the secrets of a write.
func revealed(t *testing.T, write *pipeline.Write) string {
	t.Helper()
	var secrets []access.Secret
	var texts []string
	if hook, is := write.Connector.(*pipeline.Webhook); is {
		target, err := hook.Target()
		if err != nil {
			return err.Error()
		}
		secrets, texts = []access.Secret{hook.User, hook.Password, hook.Headers["Key"]}, target
	} else {
		s3 := write.Connector.(*pipeline.S3)
		secrets = []access.Secret{s3.AccessKey, s3.SecretKey}
	}
	for _, secret := range secrets {
		value, err := secret.Reveal()
		if err != nil {
			return err.Error()
		}
		texts = append(texts, value)
	}
	return strings.Trim(write.URL+"|"+strings.Join(texts, "|"), "|")
}

func setSecrets(t *testing.T) {
	t.Helper()
	for name, value := range map[string]string{
		"PW": "hunter2/@:%41", "PAIR": "me:hunter2:", "HOST": "h:1", "LOGIN": "me:hunter2@h",
		"BUCKET": "s3://me:hunter2%2F@bucket/x/", "SLACK": "https://h/T0/hunter2hunter2hunter2hunter2",
		"SIGNED": "https://h?sig=hunter2", "BASE": "http://h/api", "BARE": "http://h",
		"BROKEN": "https://me:hunter2/@h/", "DIGITS": "s3://me:1/hunter2@bucket/", "HASH": "https://me:hunter2#?x@h/",
		"PLACE": "http://h?n={n}",
	} {
		t.Setenv(name, value)
	}
}

func TestSecretsStayOutOfADefinition(t *testing.T) {
	setSecrets(t)
	for write, want := range map[string]string{
		`url: "s3://me:${PW}@bucket/x/"`:                        "s3://bucket/x/|me|hunter2/@:%41",
		`url: "s3://${PAIR}@bucket"`:                            "s3://bucket/|me|hunter2:",
		`url: ${BUCKET}`:                                        "s3://bucket/x/|me|hunter2/",
		`url: s3://bucket/x, access_key: me, secret_key: ${PW}`: "s3://bucket/x|me|hunter2/@:%41",
		`url: "http://${LOGIN}/x"`:                              "http://h/***|/x|me|hunter2",
		`url: "http://${HOST}/bot${PAIR}/{n}?k=${PW}"`:          "http://h:1/***|/botme:hunter2:/|?k=hunter2%2F%40%3A%2541",
		`url: ${SLACK}`:                                         "https://h/***|/T0/hunter2hunter2hunter2hunter2",
		`url: "${SIGNED}&n={n}"`:                                "https://h/***|?sig=hunter2&n=",
		`url: "${BASE}/${PAIR}"`:                                "http://h/***|/api/me:hunter2:",
		`url: "${BARE}?k=${PAIR}"`:                              "http://h/***|?k=me%3Ahunter2%3A",
		`url: "${UNSET:-http://h}", headers: {key: "a ${PW}"}`:  "http://h||||a hunter2/@:%41",
		`url: "http://h/${UNSET}"`: "the secret ${UNSET} is not set where the pipeline runs; " +
			"set UNSET or UNSET_FILE there",
	} {
		definition, spec, err := defineWrite(t, write)
		if err != nil {
			t.Errorf("%s: %v", write, err)
			continue
		}
		operation := spec.Steps[1].Operation.(*pipeline.Write)
		stored, _ := json.Marshal(definition)
		shown := fmt.Sprintf("%s %+v %#v", stored, operation, operation.Connector)
		if strings.Contains(shown, "hunter2") {
			t.Errorf("%s: a secret is in %s", write, shown)
		}
		if got := revealed(t, operation); got != want {
			t.Errorf("%s: got %s, want %s", write, got, want)
		}
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	setSecrets(t)
	for write, want := range map[string]string{
		`url: ${BROKEN}`: "%2F", `url: ${DIGITS}`: "s3://bucket/prefix", `url: ${HASH}`: "%2F", `url: ${PLACE}`: "in the file",
		`url: "htps://me:hunter2@h"`: `"https"`, `url: "s3://me:hunter2/x@bucket"`: "%2F", `url: "s3://b/?secret=${PW}"`: "parameter",
		`url: "http://h/{m}?k=hunter2"`: `"m"`, `url: "http://h/{n?k=hunter2"`: "{name}", `url: "http://{n}/hunter2"`: "after the host",
		`url: "http://h", headers: {Key hunter2}`: "key with no value", `url: "http://h", headers: {"Key: hunter2": x}`: "Name: value",
		`url: "http://h", headers: "Key: hunter2"`: "mapping", `url: s3://b/, secret_key: hunter2`: "both",
		`url: s3://b/, endpoint: "http://me:hunter2@h"`: "no user", `url: s3://b/, secret_key=hunter2`: "key with no value",
		`url: "http://h", batch: 201`: "id: NAME", `url: "http://h", id: n`: "no field has", `url: "hdfs:///x"`: "hdfs://namenode",
	} {
		_, _, err := defineWrite(t, write)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", write, err)
		}
	}
}

func TestANewPasswordIsAChangeThatKeepsState(t *testing.T) {
	for _, write := range []string{
		`url: "s3://me:%s@bucket/"`, `url: "https://h/?k=%s"`, `url: "https://h", headers: {Key: "${%s}"}`,
	} {
		_, before, err := defineWrite(t, fmt.Sprintf(write, "old"))
		_, after, other := defineWrite(t, fmt.Sprintf(write, "new"))
		if err := cmp.Or(err, other); err != nil {
			t.Fatal(err)
		}
		if got := pipeline.Compare(before, after).Steps[1]; got.Change != pipeline.Changed || got.State != pipeline.StateKept {
			t.Errorf("%s: %+v", write, got)
		}
	}
}

func TestAValueStaysInItsPlaceInAURL(t *testing.T) {
	template := pipeline.FieldTemplate{Texts: []string{"/a/", "/b"}, Fields: []int{0}}
	for value, want := range map[string]string{"x/../y?z#@ é": "/a/x%2F..%2Fy%3Fz%23%40%20%C3%A9/b", "..": "", ".": "", "": ""} {
		got, err := template.Expand(nil, [][]byte{[]byte(value)}, access.EscapeURL)
		if (err != nil) != (want == "") || err == nil && string(got) != want {
			t.Errorf("%q: got %s, %v", value, got, err)
		}
	}
}
