package soak_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

const document = `{"openapi":"3.1.0","info":{"title":"Faults","version":"1"},"paths":{"/{behaviour}/{id}":{"get":{"operationId":"ask"}}}}`

// An api misbehaves as each request's path tells it to.
type api struct {
	*httptest.Server
	// arrivals counts the requests of each call.
	arrivals []atomic.Int32
	// open counts the requests being answered. A stalled or endless one ends only when its caller hangs up.
	open atomic.Int32
	bomb []byte
}

func startAPI(t *testing.T, calls int) *api {
	a := &api{arrivals: make([]atomic.Int32, calls), bomb: gzipBomb(t)}
	routes := http.NewServeMux()
	routes.HandleFunc("/{behaviour}/{id}", a.answer)
	a.Server = httptest.NewServer(routes)
	t.Cleanup(a.Close)
	return a
}

// gzipBomb returns a megabyte that unpacks to a gigabyte.
func gzipBomb(t *testing.T) []byte {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	if _, err := w.Write(bytes.Repeat([]byte(" "), 1<<20)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	return bytes.Repeat(member.Bytes(), 1<<10)
}

func (a *api) answer(w http.ResponseWriter, r *http.Request) {
	a.open.Add(1)
	defer a.open.Add(-1)
	id, _ := strconv.Atoi(r.PathValue("id"))
	a.arrivals[id].Add(1)
	w.Header().Set("Content-Type", "application/json")
	control := http.NewResponseController(w)
	switch r.PathValue("behaviour") {
	case "small":
		fmt.Fprintf(w, `{"id":%d}`, id)
	case "long":
		fmt.Fprintf(w, `{"id":%d,"items":[%s0]}`, id, strings.Repeat(`"one of many items",`, 5000))
	case "refusal":
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprintf(w, `{"id":%d}`, id)
	case "reset":
		if conn, _, err := control.Hijack(); err == nil {
			_ = conn.(*net.TCPConn).SetLinger(0)
			conn.Close()
		}
	case "half": // what is sent is JSON in itself
		w.Header().Set("Content-Length", "1000")
		fmt.Fprintf(w, `{"id":%d}`, id)
	case "half-chunked":
		fmt.Fprintf(w, `{"id":%d}`, id)
		_ = control.Flush()
		panic(http.ErrAbortHandler)
	case "stall-in-body":
		fmt.Fprintf(w, `{"id":%d}`, id)
		_ = control.Flush()
		fallthrough
	case "stall":
		<-r.Context().Done()
	case "endless":
		for chunk := strings.Repeat(" ", 64<<10); ; {
			if _, err := io.WriteString(w, chunk); err != nil {
				return
			}
		}
	case "bomb":
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(a.bomb)
	}
}
