package rest

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
)

// endpoint says where the API is, and what a proxy in front of it asks for. Its secrets are revealed anew for each request.
type endpoint pipeline.Flink

// normal returns the endpoint with a URL that paths can be added to, and that can be shown.
func (e endpoint) normal() (endpoint, error) {
	text := strings.TrimSpace(e.URL)
	if !strings.Contains(text, "://") {
		scheme := "http://"
		if e.TLS != nil {
			scheme = "https://"
		}
		text = scheme + text
	}
	// The text is never quoted: where it cannot be parsed, nobody can tell which part is a password.
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" ||
		u.User == nil && strings.Contains(text, "@") {
		return e, errors.New("the URL of Flink is written http://host:port or https://host/prefix, as for its dashboard; " +
			"in a password, write / as %2F, ? as %3F and # as %23")
	}
	if u.User != nil && !e.User.IsSet() {
		password, _ := u.User.Password()
		e.User, e.Password = access.LiteralSecret(u.User.Username()), cmp.Or(access.LiteralSecret(password), e.Password)
	}
	switch {
	case e.Token.IsSet() && e.User.IsSet():
		return e, errors.New("both a token and a user are given for Flink; keep one of them")
	case e.Password.IsSet() && !e.User.IsSet():
		return e, errors.New("a password is given for Flink, but no user; give that too")
	case e.TLS != nil && u.Scheme != "https":
		return e, errors.New("a certificate is given for Flink, but its URL starts with http://; write https://")
	}
	page := regexp.MustCompile(`(/index\.html|/jobs/overview|/jobs/[0-9a-f]{32}.*)?/*$`)
	e.URL = origin(u) + page.ReplaceAllString(u.EscapedPath(), "")
	return e, nil
}

// tlsConfig reads the client's certificate again for each connection, so that a renewed one needs no restart.
func (e endpoint) tlsConfig() (*tls.Config, error) {
	if e.TLS == nil {
		return nil, nil
	}
	config, err := e.TLS.Config()
	if err == nil && e.TLS.Certificate != "" {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			renewed, err := e.TLS.Config()
			if err != nil {
				return nil, err
			}
			return &renewed.Certificates[0], nil
		}
	}
	return config, err
}

func (e endpoint) authorize(request *http.Request) error {
	token, tokenErr := e.Token.Reveal()
	user, userErr := e.User.Reveal()
	password, passwordErr := e.Password.Reveal()
	if token = strings.TrimSpace(token); token != "" {
		request.Header.Set("Authorization", "Bearer "+strings.TrimPrefix(token, "Bearer "))
	} else if user != "" {
		request.SetBasicAuth(user, password)
	}
	return errors.Join(tokenErr, userErr, passwordErr)
}

// hideSecrets takes out of an answer what a proxy may have repeated from the request.
func (e endpoint) hideSecrets(answer string, request *http.Request) string {
	_, sent, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	_, password, _ := request.BasicAuth()
	for _, secret := range []string{sent, password} {
		if secret != "" {
			answer = strings.ReplaceAll(answer, secret, e.Password.String())
		}
	}
	return answer
}
