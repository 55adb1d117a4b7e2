package ray

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"time"
)

// peerName is in the certificate, since the addresses of the nodes to come are not known.
const peerName = "tailrace.invalid"

// credentials are made anew for each use of a cluster, and shared by its driver and workers. They go only through
// pipes and the arguments of Ray's calls.
type credentials struct {
	Secret      string
	Certificate []byte // nil without TLS
	Key         ed25519.PrivateKey
}

func newCredentials(withTLS bool) (c credentials, err error) {
	if c.Secret = rand.Text(); !withTLS {
		return c, nil
	}
	if _, c.Key, err = ed25519.GenerateKey(nil); err != nil {
		return c, err
	}
	// It is of no use after the job, so its dates only have to suit any clock.
	template := &x509.Certificate{
		DNSNames: []string{peerName}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	c.Certificate, err = x509.CreateCertificate(rand.Reader, template, template, c.Key.Public(), c.Key)
	return c, err
}

// config returns what both ends of a connection use, each trusting only this certificate. It is nil without TLS.
func (c credentials) config() (*tls.Config, error) {
	if c.Certificate == nil {
		return nil, nil
	}
	certificate, err := x509.ParseCertificate(c.Certificate)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{c.Certificate}, PrivateKey: c.Key}},
		ServerName:   peerName, RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13,
	}, nil
}
