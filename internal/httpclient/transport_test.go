package httpclient

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const hello = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"

// rawServer gives each request to serve, and closes the connection when that returns false.
func rawServer(t *testing.T, serve func(net.Conn, *http.Request) bool) (url string, connections *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	connections = new(atomic.Int32)
	var running sync.WaitGroup
	t.Cleanup(func() { listener.Close(); running.Wait() })
	running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			running.Go(func() {
				defer conn.Close()
				for reader := bufio.NewReader(conn); ; {
					if req, err := http.ReadRequest(reader); err != nil || !serve(conn, req) {
						return
					}
				}
			})
		}
	})
	return "http://" + listener.Addr().String(), connections
}

func newTransport(t *testing.T, config *tls.Config) *Transport {
	transport := New(config)
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

// do returns the status and the body. Its error may be that of CheckUpload.
func do(t *testing.T, transport *Transport, method, url string, size int) (string, error) {
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		return "", err
	}
	req.Header.Set("Idempotency-Key", "k1")
	SetBody(req, make([]byte, size))
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return resp.Status[:4] + string(body), errors.Join(err, CheckUpload(resp))
}

func tlsServer(t *testing.T, http2 bool, handler http.HandlerFunc) (string, *Transport) {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = http2
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return server.URL, newTransport(t, &tls.Config{RootCAs: roots})
}

func TestHTTP2WithOwnAuthority(t *testing.T) {
	url, transport := tlsServer(t, true, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, r.Proto)
	})
	for _, size := range []int{0, 10, 8 << 20} {
		if got, err := do(t, transport, "POST", url, size); got != "200 HTTP/2.0" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestConnectionsOfParallelCallsAreKeptAndAReadIsRepeatedOnce(t *testing.T) {
	const parallel = 200
	var arrived sync.WaitGroup
	var broken atomic.Int32
	url, connections := rawServer(t, func(conn net.Conn, req *http.Request) bool {
		if req.URL.Path == "/break" {
			broken.Add(1)
			return false
		}
		arrived.Done()
		arrived.Wait()
		_, err := io.WriteString(conn, hello)
		return err == nil
	})
	transport := newTransport(t, nil)
	callTogether := func() {
		arrived.Add(parallel)
		var calls sync.WaitGroup
		for range parallel {
			calls.Go(func() {
				if _, err := do(t, transport, "GET", url, 0); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	}
	callTogether()
	callTogether()
	if got := connections.Load(); got != parallel {
		t.Errorf("used %d connections, want %d", got, parallel)
	}
	if _, err := do(t, transport, "GET", url+"/break", 0); err == nil || broken.Load() != 2 {
		t.Errorf("a read that breaks its connection arrived %d times, and gave %v", broken.Load(), err)
	}
	write, _ := http.NewRequestWithContext(AsWrite(t.Context()), http.MethodGet, url+"/break", nil)
	resp, err := transport.RoundTrip(write)
	if err == nil {
		resp.Body.Close()
	}
	if _, unsent := errors.AsType[*NotSentError](err); err == nil || unsent || broken.Load() != 3 {
		t.Errorf("a GET that writes arrived %d times, and gave %#v", broken.Load()-2, err)
	}
	// The other connections are still kept. A request that used them up would never get its turn in a busy server.
	callTogether()
	if got := connections.Load() - parallel; got != 3 {
		t.Errorf("made %d more connections, want one for the repeat and two for those that broke", got)
	}
}

func TestWriteThatArrivedIsNotRepeated(t *testing.T) {
	for _, size := range []int{0, 10, 1 << 20} {
		var writes atomic.Int32
		url, _ := rawServer(t, func(conn net.Conn, req *http.Request) bool {
			_, _ = io.Copy(io.Discard, req.Body)
			if req.Method != http.MethodGet && req.Header.Get("Idempotency-Key") == "k1" {
				writes.Add(1)
				return false
			}
			_, err := io.WriteString(conn, hello)
			return err == nil
		})
		transport := newTransport(t, nil)
		if _, err := do(t, transport, "GET", url, 0); err != nil {
			t.Fatal(err)
		}
		_, err := do(t, transport, "POST", url, size)
		if _, unsent := errors.AsType[*NotSentError](err); err == nil || unsent || writes.Load() != 1 {
			t.Errorf("%d bytes: %d writes arrived, and the error is %#v", size, writes.Load(), err)
		}
	}
}

func TestAPostThatOnlyReadsIsRepeatedIfAKeptConnectionBreaks(t *testing.T) {
	var requests atomic.Int32
	url, _ := rawServer(t, func(conn net.Conn, req *http.Request) bool {
		_, _ = io.Copy(io.Discard, req.Body)
		if requests.Add(1) == 2 || req.Header["Idempotency-Key"] != nil {
			return false
		}
		_, _ = io.WriteString(conn, hello)
		return true
	})
	transport := newTransport(t, nil)
	for range 2 {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("{}"))
		MarkRead(req.Header)
		resp, err := transport.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
	if requests.Load() != 3 {
		t.Errorf("%d requests arrived", requests.Load())
	}
}

func TestRefusedConnectionIsNotSent(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	_, err := do(t, newTransport(t, nil), "POST", server.URL, 10)
	if _, unsent := errors.AsType[*NotSentError](err); !unsent {
		t.Errorf("got %#v", err)
	}
}

func TestServerThatClosesUnannounced(t *testing.T) {
	for _, method := range []string{"GET", "POST"} {
		var requests atomic.Int32
		url, _ := rawServer(t, func(conn net.Conn, req *http.Request) bool {
			_, _ = io.Copy(io.Discard, req.Body)
			requests.Add(1)
			_, _ = io.WriteString(conn, hello)
			return false
		})
		transport := newTransport(t, nil)
		for i := range 200 {
			if got, err := do(t, transport, method, url, []int{0, 10, 100 << 10}[i%3]); got != "200 hello" || err != nil {
				t.Fatalf("%s %d: got %q, %v", method, i, got, err)
			}
		}
		if requests.Load() != 200 {
			t.Errorf("%s: %d requests arrived", method, requests.Load())
		}
	}
}

func TestUploadGoesOnAfterAnEarlySuccess(t *testing.T) {
	const size = 20 << 20
	arrived := make(chan int64, 1)
	handler := func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		w.Header().Set("Content-Length", "0")
		w.WriteHeader(http.StatusAccepted)
		_ = control.Flush()
		n, _ := io.Copy(io.Discard, r.Body)
		arrived <- n
	}
	for _, http2 := range []bool{false, true} {
		url, transport := tlsServer(t, http2, handler)
		got, err := do(t, transport, "PUT", url, size)
		if n := <-arrived; got != "202 " || err != nil || n != size {
			t.Errorf("HTTP/2 %v: got %q, %v, and %d bytes arrived", http2, got, err, n)
		}
	}
}

func TestAnswerToABodyThatIsNotReadComesThrough(t *testing.T) {
	for name, closes := range map[string]bool{"closes": true, "stalls": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, _ := rawServer(t, func(conn net.Conn, _ *http.Request) bool {
				_, _ = io.WriteString(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
				if !closes {
					<-t.Context().Done()
				}
				return false
			})
			got, err := do(t, newTransport(t, nil), "POST", url, 32<<20)
			if got != "413 no" || err == nil || !strings.Contains(err.Error(), "of the body's 33554432 bytes") {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestHeaderLimit(t *testing.T) {
	url, _ := rawServer(t, func(conn net.Conn, _ *http.Request) bool {
		_, _ = io.WriteString(conn, "HTTP/1.1 204 No\r\nX: "+strings.Repeat("x", maxHeaderBytes)+"\r\n\r\n")
		return false
	})
	if _, err := do(t, newTransport(t, nil), "GET", url, 0); err == nil || !strings.Contains(err.Error(), "headers exceeded") {
		t.Errorf("got %.100v", err)
	}
}
