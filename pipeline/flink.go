package pipeline

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// MaxFlinkParallelism is the most tasks that a vertex of a Flink job can have.
const MaxFlinkParallelism = 1 << 15

// The goals of a pipeline on Flink leave room for a restart, which each rescale is.
const (
	defaultFlinkLatency  = 30 * time.Second
	defaultFlinkRecovery = 2 * time.Minute
)

// Flink says that a pipeline runs on Apache Flink, and how to reach that.
type Flink struct {
	// URL is that of the REST API, without a last slash. It holds no secret.
	URL string
	// Job is the name or the id of someone's job, which the pipeline only manages; such a
	// pipeline has no steps and no stages. If Job is empty, the steps are submitted as a job.
	Job string
	// Token is a bearer token, and User and Password are for basic authentication.
	Token, User, Password access.Secret
	// TLS is nil unless the file names certificates.
	TLS *access.TLS
	// Settings are given to a job that is submitted. Those that are no secret always reveal their value.
	Settings map[string]access.Secret

	// vertices holds the bounds and floors that the file sets, by the name of the stage.
	vertices map[string]*Stage
}

// Adopts reports whether the pipeline only manages someone's Flink job, and so has no steps and no stages.
func (s *Spec) Adopts() bool { return s.Flink != nil && s.Flink.Job != "" }

// Bounded returns the names of the vertices that the file sets bounds or floors for, in order.
func (f *Flink) Bounded() []string { return slices.Sorted(maps.Keys(f.vertices)) }

func (f *Flink) anchor(directory string) {
	if f != nil {
		f.TLS.Anchor(directory)
	}
}

func (p *parser) flink(n *yaml.Node) *Flink {
	if n == nil {
		return nil
	}
	p.Keys(n, "key",
		"url", "job", "token", "user", "password", "tls_ca", "tls_cert", "tls_key", "vertices", "settings",
	)
	a := access.ReadPublicURL(&p.Parser, p.Require(n, "url"), p.syntax)
	page, _, _ := strings.Cut(a.String(), "#") // The address bar of Flink's own page ends in a fragment.
	f := &Flink{
		URL: strings.TrimRight(page, "/"), Job: p.Text(n.Get("job")), Token: p.secret(n.Get("token")),
		Settings: p.flinkSettings(n.Get("settings")), vertices: p.vertices(n.Get("vertices")),
	}
	if parsed, err := url.Parse(f.URL); err != nil || parsed.Hostname() == "" || len(a.Query.Entries) > 0 || !a.IsHTTP() {
		p.Fail(a.At, "Flink's address is that of its web page, written http://host:8081 or https://host/path")
	}
	f.User, f.Password = a.Credentials(&p.Parser, n)
	if f.Token.IsSet() && f.User.IsSet() {
		p.Fail(n.Get("token"), `a request carries a "token" or a user and a password; keep one of them`)
	}
	if files := access.ReadTLS(&p.Parser, a.At, n.Get); files != (access.TLS{}) {
		if f.TLS = &files; a.Scheme != access.HTTPS {
			p.Fail(a.At, "certificates need a URL that starts with https://")
		}
	}
	if f.Job != "" && n.Get("settings") != nil {
		p.Fail(n.Get("settings"), `"settings" are for a job that is submitted from "steps"; a job that already runs keeps its own`)
	}
	return f
}

// checkOnFlink refuses the keys of a pipeline that mean nothing on Flink, or for a job that it did not submit.
func (p *parser) checkOnFlink(root *yaml.Node, spec *Spec) {
	switch {
	case spec.Flink != nil && root.Get("placement") != nil:
		p.Fail(root.Get("placement"), `Flink places its own tasks; remove "placement"`)
	case spec.Adopts() && spec.Tunes:
		p.Fail(root.Get("tuning"), `trials need a copy that is kept from the sinks, and a running "job" cannot be copied; `+
			`remove "tuning": the job is still sized as its load changes`)
	case spec.Adopts() && spec.Settings != Settings{Checkpoint: spec.Settings.Checkpoint}:
		p.Fail(root.Get("settings"), `of the settings, only "checkpoint" can be given to a running "job"; `+
			`set the others in Flink's own terms where it is submitted`)
	}
}

// IsSecretSetting reports whether a setting of Flink's may hold a secret, by much the same words for which Flink hides one.
func IsSecretSetting(key string) bool {
	return regexp.MustCompile(`(?i)password|secret|token|api-?key|account\.key|auth|jaas|headers`).MatchString(key)
}

func (p *parser) flinkSettings(n *yaml.Node) map[string]access.Secret {
	settings := map[string]access.Secret{}
	for _, e := range p.Pairs(n) {
		if IsSecretSetting(e.Key.Text) {
			settings[e.Key.Text] = p.secret(e.Value)
		} else {
			settings[e.Key.Text] = access.LiteralSecret(p.Text(e.Value))
		}
	}
	return settings
}

func (p *parser) vertices(n *yaml.Node) map[string]*Stage {
	stages := map[string]*Stage{}
	for _, e := range p.Pairs(n) {
		p.Keys(e.Value, "key", "parallelism", "floors")
		stage := &Stage{Name: p.Name(e.Key), Parallelism: p.bounds(e.Value.Get("parallelism"), MaxFlinkParallelism)}
		p.floors(&draft{Step: &Step{Stage: stage}, node: e.Value})
		stages[stage.Name] = stage
	}
	return stages
}
