package transport

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
)

// ErrWrongSecret says that the peer does not hold the secret that this process does.
var ErrWrongSecret = errors.New("it has a different secret; set " + tokenVariable + " to the token of its cluster")

// rights is what a peer has proved that it may do.
type rights int

const (
	stranger rights = iota
	reader
	member
)

// identity is one end of TLS. Peers trust each other for the key in a certificate, whose subject says who they are.
type identity struct {
	secret      Secret
	self        Peer
	certificate tls.Certificate
}

// newIdentity takes a zero self for an end that speaks only HTTP.
func newIdentity(secret Secret, self Peer) (identity, error) {
	if secret.keys == nil {
		return identity{}, ErrNoSecret
	}
	key := secret.signer()
	template := x509.Certificate{Subject: self.subject()}
	encoded, err := x509.CreateCertificate(rand.Reader, &template, &template, key.Public(), key)
	if err != nil {
		return identity{}, fmt.Errorf("make a certificate: %w", err)
	}
	return identity{secret, self, tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: key}}, nil
}

// rightsOf judges the peer by its key. The handshake proves that it holds the private half.
func (id identity) rightsOf(state tls.ConnectionState) rights {
	switch keys := id.secret.keys(); {
	case len(state.PeerCertificates) == 0:
		return stranger
	case keys.cluster.Equal(state.PeerCertificates[0].PublicKey):
		return member
	case keys.reader.Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey):
		return reader
	}
	return stranger
}

// config serves either end of a connection for protocol, whose other end must have at least the given rights.
func (id identity) config(protocol string, least rights) *tls.Config {
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{id.certificate},
		NextProtos:                  []string{protocol},
		ClientAuth:                  tls.RequireAnyClientCert,
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
		InsecureSkipVerify:          true, // there is no chain or name to verify; VerifyConnection pins the key
		VerifyConnection: func(state tls.ConnectionState) error {
			if id.rightsOf(state) < least {
				return ErrWrongSecret
			}
			return nil
		},
	}
}
