package main

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kballard/go-shellquote"
)

// roundTrip is the delay between a contender and the distant API, there and back.
const roundTrip = 40 * time.Millisecond

// distantScenarios look like real use: the API is far away and behind TLS, and calls come seconds apart or all at once.
func (s *settings) distantScenarios() []scenario {
	contenders := slices.Concat(duckfly(apiCommand), []contender{plainAPIContender}, s.peers["api"])
	return []scenario{
		{name: "distant: calls 10 s apart", clients: 1, measureWith: distantCalls(10*time.Second, 2), contenders: contenders, replyBytes: kb},
		{name: "distant: 100 first calls at once", clients: 100, measureWith: distantCalls(0, 0), contenders: contenders, replyBytes: kb},
	}
}

// distantCalls has each client make a first call, and then later ones after a pause. Only the later ones are timed, if there are any.
func distantCalls(pause time.Duration, later int) func(context.Context, *fixture, contender, time.Duration) (measurement, error) {
	return func(ctx context.Context, fx *fixture, c contender, _ time.Duration) (f measurement, err error) {
		api, err := startDistantAPI(fx.reply, filepath.Join(fx.folder, "authority.pem"))
		if err != nil {
			return f, err
		}
		defer api.close()
		c.command = shellquote.Join("env", "SSL_CERT_FILE="+api.authority) + " " + strings.ReplaceAll(c.command, "{upstream}", api.url())
		return fx.withClients(ctx, c, func(_ *process, clients []*client) (f measurement, err error) {
			times, err := generateLoad(clients, 0)
			if later > 0 {
				times = nil
			}
			for i := 0; i < later && err == nil; i++ {
				time.Sleep(pause)
				var more []time.Duration
				more, err = generateLoad(clients, 0)
				times = append(times, more...)
			}
			if err != nil {
				return f, err
			}
			f.p50, f.p99 = percentiles(times)
			f.rate = float64(len(clients)) / f.p99.Seconds()
			f.note = fmt.Sprint("connections: ", api.connections.Load())
			return f, nil
		})
	}
}

// distantAPI is an HTTP/2 server behind a relay that delays every byte, and the opening of a connection.
type distantAPI struct {
	server      *httptest.Server
	relay       net.Listener
	authority   string // the file with its certificate
	connections atomic.Int64
	relaying    sync.WaitGroup
}

func startDistantAPI(body []byte, authority string) (*distantAPI, error) {
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	api := &distantAPI{relay: relay, authority: authority}
	api.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // The client's check of the reply reports a failure.
	}))
	api.server.EnableHTTP2 = true
	api.server.Config.ErrorLog = log.New(io.Discard, "", 0) // It would report each connection that a contender drops.
	api.server.StartTLS()
	api.relaying.Go(api.accept)
	return api, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.server.Certificate().Raw}), 0o600)
}

func (api *distantAPI) url() string { return "https://" + api.relay.Addr().String() }

func (api *distantAPI) accept() {
	for {
		near, err := api.relay.Accept()
		if err != nil {
			return
		}
		api.connections.Add(1)
		api.relaying.Go(func() {
			defer near.Close()
			time.Sleep(roundTrip) // TCP's handshake
			far, err := net.Dial("tcp", api.server.Listener.Addr().String())
			if err != nil {
				return
			}
			api.relaying.Go(func() { api.copyLate(far, near) })
			api.copyLate(near, far)
		})
	}
}

// copyLate delivers what it reads half a round trip later, and then closes to.
func (api *distantAPI) copyLate(to, from net.Conn) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 1024)
	api.relaying.Go(func() {
		defer close(packets)
		for data := make([]byte, 64*kb); ; {
			n, err := from.Read(data)
			if err != nil {
				return
			}
			packets <- packet{slices.Clone(data[:n]), time.Now().Add(roundTrip / 2)}
		}
	})
	for p := range packets {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // The other direction notices a broken connection.
	}
	to.Close()
}

func (api *distantAPI) close() {
	api.relay.Close()
	api.server.CloseClientConnections()
	api.relaying.Wait()
	api.server.Close()
}
