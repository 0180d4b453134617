package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
)

func TestRequestsThatStartTogetherShareAnHTTP2Connection(t *testing.T) {
	const requests = 100
	for isHTTP2, want := range map[bool]int32{true: 1, false: requests} {
		var arrived, running sync.WaitGroup
		var connections atomic.Int32
		arrived.Add(requests)
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			arrived.Done()
			arrived.Wait() // No request may wait for another's reply.
		}))
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				connections.Add(1)
			}
		}
		server.EnableHTTP2 = isHTTP2
		server.StartTLS()
		t.Cleanup(server.Close)
		roots := x509.NewCertPool()
		roots.AddCert(server.Certificate())
		transport := newTransport(t, &tls.Config{RootCAs: roots})
		for range requests {
			running.Go(func() {
				if _, err := do(t, transport, http.MethodPost, server.URL, 10); err != nil {
					t.Error(err)
					arrived.Done()
				}
			})
		}
		running.Wait()
		if got := connections.Load(); got != want {
			t.Errorf("HTTP/2 %v: %d connections, want %d", isHTTP2, got, want)
		}
	}
}
