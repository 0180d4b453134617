package httpclient

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"time"
)

// ErrNoKey reports a file that should hold a client certificate's key, and does not.
var ErrNoKey = errors.New("holds no private key")

// TLS says how to trust one server, and how to prove ourselves to it. The paths name PEM files.
type TLS struct {
	// CACert holds authorities to trust besides the system's.
	CACert string
	// ClientKey may be empty if the file ClientCert holds the key too.
	ClientCert, ClientKey string
	// Insecure accepts any certificate from the server.
	Insecure bool
	// Name returns what a message calls a setting, given the name of its flag without the dashes.
	Name func(setting string) string
}

// Config reads the files. The client's certificate is read again for each new connection, so that
// one which is renewed on disk is used.
func (t TLS) Config() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: t.Insecure} //nolint:gosec // The user asked for it, and is warned.
	if t.CACert != "" {
		roots, err := t.roots()
		if err != nil {
			return nil, err
		}
		config.RootCAs = roots
	}
	if t.ClientCert == "" {
		return config, nil
	}
	if _, err := t.clientCertificate(); err != nil {
		return nil, err
	}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return t.clientCertificate() }
	return config, nil
}

func (t TLS) roots() (*x509.CertPool, error) {
	data, err := ReadPEM(t.Name("ca-cert"), t.CACert)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s: %s holds no valid certificate; give the authority's, in a block that starts with BEGIN CERTIFICATE", t.Name("ca-cert"), t.CACert)
	}
	return roots, nil
}

func (t TLS) clientCertificate() (*tls.Certificate, error) {
	certSetting, keySetting := t.Name("client-cert"), t.Name("client-key")
	certPEM, err := ReadPEM(certSetting, t.ClientCert)
	if err != nil {
		return nil, err
	}
	keyPath := cmp.Or(t.ClientKey, t.ClientCert)
	keyPEM, err := ReadPEM(keySetting, keyPath)
	switch {
	case err != nil:
		return nil, err
	case !bytes.Contains(certPEM, []byte("BEGIN CERTIFICATE-")):
		return nil, fmt.Errorf("%s: %s holds no certificate; a key goes in %s", certSetting, t.ClientCert, keySetting)
	case !bytes.Contains(keyPEM, []byte("PRIVATE KEY-")):
		return nil, fmt.Errorf("%s %w; name the certificate's key in %s", keyPath, ErrNoKey, keySetting)
	case bytes.Contains(keyPEM, []byte("BEGIN ENCRYPTED")), bytes.Contains(keyPEM, []byte("4,ENCRYPTED")):
		return nil, fmt.Errorf("the key in %s has a passphrase; give %s a copy without one, as made by: openssl pkey -in FILE -out key.pem", keyPath, keySetting)
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("the key in %s does not fit the first certificate in %s (%w); give %s the key that %s was issued for", keyPath, t.ClientCert, err, keySetting, certSetting)
	}
	if end := pair.Leaf.NotAfter; time.Now().After(end) {
		return nil, fmt.Errorf("%s: the certificate in %s expired on %s; renew it", certSetting, t.ClientCert, end.Format(time.DateOnly))
	}
	return &pair, nil
}

// The failures of a handshake that a setting can mend, as told by [TLSFault].
var (
	ErrUnknownAuthority  = errors.New("no trusted authority signed the server's certificate")
	ErrServerCertificate = errors.New("the server's certificate has expired, or is for another name")
	ErrClientCertificate = errors.New("the server ended the handshake")
)

// TLSFault returns the one of those failures that err is, or nil.
func TLSFault(err error) error {
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		if errors.As(failure.Err, new(x509.HostnameError)) || errors.As(failure.Err, new(x509.CertificateInvalidError)) {
			return ErrServerCertificate
		}
		return ErrUnknownAuthority
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" { // how crypto/tls reports an alert
		return ErrClientCertificate
	}
	return nil
}

// Advice says which setting to change after a failed request. It is empty unless TLS was at fault.
func (t TLS) Advice(err error) string {
	switch fault := TLSFault(err); {
	case fault == nil:
		return ""
	case errors.Is(fault, ErrServerCertificate):
		return fmt.Sprintf("use a name that the server's certificate has, or have it renewed; %s skips the check", t.Name("insecure"))
	case errors.Is(fault, ErrUnknownAuthority) && t.CACert != "":
		return fmt.Sprintf("the authority in %s did not sign the server's certificate; give the one that did", t.Name("ca-cert"))
	case errors.Is(fault, ErrUnknownAuthority):
		return fmt.Sprintf("if a private authority signed the server's certificate, give its certificate with %s", t.Name("ca-cert"))
	case t.ClientCert != "":
		return fmt.Sprintf("check that the server trusts the certificate in %s", t.Name("client-cert"))
	}
	return fmt.Sprintf("if the server wants a client certificate, give it with %s and %s", t.Name("client-cert"), t.Name("client-key"))
}
