package access

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

// TLS names files in PEM, which the process that connects reads.
type TLS struct {
	// Authority is trusted in place of the system's, if it is set.
	Authority string
	// Certificate and Key are the client's. Both are set, or neither.
	Certificate, Key string
}

// Anchor makes relative paths start at directory. files may be nil.
func (files *TLS) Anchor(directory string) {
	if files == nil {
		return
	}
	for _, path := range []*string{&files.Authority, &files.Certificate, &files.Key} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(directory, *path)
		}
	}
}

// ReadTLS reads the settings that name the files.
func ReadTLS(p *yaml.Parser, at *yaml.Node, setting func(name string) *yaml.Node) TLS {
	files := TLS{p.Text(setting("tls_ca")), p.Text(setting("tls_cert")), p.Text(setting("tls_key"))}
	if (files.Certificate == "") != (files.Key == "") {
		p.Fail(at, `give both "tls_cert" and "tls_key", or neither`)
	}
	return files
}

// Config loads the files of a client.
func (files *TLS) Config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if files.Authority != "" {
		authority, err := os.ReadFile(files.Authority)
		if err != nil {
			return nil, fmt.Errorf("tls_ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, fmt.Errorf("tls_ca: %q holds no certificate in PEM", files.Authority)
		}
	}
	if files.Certificate != "" {
		own, err := tls.LoadX509KeyPair(files.Certificate, files.Key)
		if err != nil {
			return nil, fmt.Errorf("tls_cert and tls_key: %w", err)
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}
