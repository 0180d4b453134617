package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
)

// windowsAddressInUse is WSAEADDRINUSE, which syscall.EADDRINUSE does not match.
const windowsAddressInUse = syscall.Errno(10048)

// listenFlags say where an HTTP server listens.
type listenFlags struct {
	host            string
	port            int
	tlsCert, tlsKey string
}

func (l *listenFlags) add(o *options, port int) {
	o.add(groupHTTP, "host HOST", loopback, parse.Text(&l.host), "The address to listen on")
	o.add(groupHTTP, "port PORT", strconv.Itoa(port), parse.Number(&l.port, 0, highestPort), "The port to listen on; 0 for any free one")
	o.add(groupHTTP, "tls-cert FILE", "", parse.Text(&l.tlsCert), "Serve HTTPS with this PEM certificate chain").with(isPath)
	o.add(groupHTTP, "tls-key FILE", "", parse.Text(&l.tlsKey), "The certificate's PEM key").with(isPath)
}

func (l *listenFlags) bareHost() string { return strings.Trim(l.host, "[]") }

// origin is where a client on this machine reaches the server.
func (l *listenFlags) origin() string {
	scheme, host := "http://", l.bareHost()
	if l.tlsCert != "" {
		scheme = "https://"
	}
	if address, err := netip.ParseAddr(host); err == nil && address.IsUnspecified() {
		host = loopback
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(l.port))
}

// listen opens the port, and sets it to the real one if it was 0.
func (l *listenFlags) listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(l.bareHost(), strconv.Itoa(l.port)))
	switch {
	case errors.Is(err, syscall.EADDRINUSE), errors.Is(err, windowsAddressInUse):
		return nil, fmt.Errorf("port %d is already in use on %s; stop what uses it, or give another --port (0 picks a free one)", l.port, l.host)
	case errors.Is(err, os.ErrPermission):
		return nil, fmt.Errorf("this user may not listen on port %d; give a --port above 1023", l.port)
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %s: %w; --host takes an address of this machine, such as %s or 0.0.0.0", l.host, err, loopback)
	}
	if address, ok := listener.Addr().(*net.TCPAddr); ok {
		l.port = address.Port
	}
	return listener, nil
}

// tlsConfig is nil for plain HTTP.
func (l *listenFlags) tlsConfig() (*tls.Config, error) {
	switch {
	case l.tlsCert == "" && l.tlsKey == "":
		return nil, nil
	case l.tlsCert == "" || l.tlsKey == "":
		return nil, usagef("HTTPS needs both --tls-cert and --tls-key")
	}
	chain, chainErr := httpclient.ReadPEM("--tls-cert", l.tlsCert)
	key, keyErr := httpclient.ReadPEM("--tls-key", l.tlsKey)
	if err := cmp.Or(chainErr, keyErr); err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("cannot load the certificate: %w; --tls-cert and --tls-key take PEM files that belong together, and a key with no passphrase", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// probe reports whether the server could listen on that port now.
func (l *listenFlags) probe(ctx context.Context, port int) error {
	trial := listenFlags{host: l.host, port: port}
	listener, err := trial.listen(ctx)
	if err != nil {
		return err
	}
	return listener.Close()
}
