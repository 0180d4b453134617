package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// The mocks share the machine with the contenders, so they do as little as they can.

// payload is the same JSON object for the same size: a page of records, as a REST API gives.
func payload(size int) []byte {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	words := strings.Fields(`the quick brown fox jumps over a lazy dog while café owners say \"hello\" twice\n`)
	data := []byte(`{"items":[`)
	for i := 0; i == 0 || len(data) < size-150; i++ {
		note := make([]string, random.IntN(20))
		for j := range note {
			note[j] = words[random.IntN(len(words))]
		}
		id := random.IntN(1e7)
		data = fmt.Appendf(data, `{"id":%d,"name":"item-%x","url":"https://api.example.com/items/%d","active":%t,"price":%d.%d5,"tags":["new","sale"],"owner":{"id":%d,"team":null},"note":"%s"},`,
			id, random.Uint64()>>random.IntN(50), id, i%2 == 0, random.IntN(500), random.IntN(10), random.IntN(1e4), strings.Join(note, " "))
	}
	return append(data[:len(data)-1], "]}"...)
}

func apiDocument(upstream string) string {
	const ok = `"responses":{"200":{"description":"ok"}}`
	post := func(name, mediaType, content string) string {
		return fmt.Sprintf(`"/%s":{"post":{"operationId":%q,"summary":"Send","requestBody":{"content":{%q:%s}},%s}}`, name, name, mediaType, content, ok)
	}
	return `{"openapi":"3.0.3","info":{"title":"Items","version":"1"},"servers":[{"url":"` + upstream + `"}],"paths":{` + strings.Join([]string{
		`"/items":{"get":{"operationId":"getItems","summary":"List items","tags":["items"],"parameters":[{"name":"page","in":"query","schema":{"type":"integer"}}],` + ok + `}}`,
		`"/blob":{"get":{"operationId":"getBlob","summary":"Download",` + ok + `}}`,
		post("postJSON", "application/json", `{"schema":{"type":"object"}}`),
		post("postForm", "application/x-www-form-urlencoded", `{"schema":{"type":"object"},"encoding":{"items":{"style":"deepObject","explode":true}}}`),
		post("postXML", "application/xml", `{"schema":{"type":"object","xml":{"name":"page"}}}`),
		post("postFile", "multipart/form-data", `{"schema":{"type":"object","properties":{"file":{"type":"string","format":"binary"}}}}`),
	}, ",") + "}}"
}

// largeDocument gives each operation a path, a tag in common with a hundred others, and a schema of its own.
func largeDocument(upstream string, operations int) string {
	paths, schemas := make([]string, operations), make([]string, operations)
	for i := range operations {
		paths[i] = fmt.Sprintf(`"/things%d/{id}":{"post":{"operationId":"getThing%[1]d","summary":"Get thing %[1]d","tags":["group%d"],`+
			`"description":"%s","parameters":[{"name":"id","in":"path","required":true,"schema":{"type":"integer"}}],`+
			`"requestBody":{"content":{"application/json":{"schema":{"$ref":"#/components/schemas/Thing%[1]d"}}}},"responses":{"200":{"description":"ok"}}}}`,
			i, i/100, strings.Repeat("Returns what is known of it. ", 10))
		schemas[i] = fmt.Sprintf(`"Thing%d":{"type":"object","properties":{"name":{"type":"string","description":"Its name"},"size%[1]d":{"type":"number"}}}`, i)
	}
	return `{"openapi":"3.0.3","info":{"title":"Things","version":"1"},"servers":[{"url":"` + upstream + `"}],"paths":{` +
		strings.Join(paths, ",") + `},"components":{"schemas":{` + strings.Join(schemas, ",") + "}}}"
}

// serveAPI answers each request with body, until the listener is closed and its connections have ended.
func serveAPI(listener net.Listener, body []byte) {
	response := func(mediaType string) []byte {
		return fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", mediaType, len(body), body)
	}
	asJSON, asBlob := response("application/json"), response("application/zip")
	var connections sync.WaitGroup
	defer connections.Wait()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		connections.Go(func() {
			defer conn.Close()
			for requests := bufio.NewReader(conn); ; {
				request, err := http.ReadRequest(requests)
				if err != nil {
					return
				}
				reply := asJSON
				if request.URL.Path == "/blob" {
					reply = asBlob
				}
				_, _ = io.Copy(io.Discard, request.Body) // a broken connection fails the write too
				if _, err := conn.Write(reply); err != nil {
					return
				}
			}
		})
	}
}

// serveChild is an MCP server on stdio whose one tool returns body as text.
func serveChild(body []byte) error {
	results := map[string][]byte{
		"initialize": []byte(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"child","version":"1"}}`),
		"ping":       []byte("{}"),
		"tools/list": []byte(`{"tools":[{"name":"getItems","description":"List items","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}`),
		"tools/call": append(rawjson.AppendString([]byte(`{"content":[{"type":"text","text":`), body), "}]}"...),
	}
	in, out := bufio.NewReaderSize(os.Stdin, 64*kb), bufio.NewWriterSize(os.Stdout, 64*kb)
	for {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return nil //nolint:nilerr // the end of input is how a child is stopped
		}
		parts := [][]byte{}
		if m, _ := jsonrpc.Parse(line); m.IsRequest() && results[m.Method] != nil {
			parts = append(parts, jsonrpc.AppendResultHead(nil, m.ID), results[m.Method], []byte("}\n"))
		} else if m.IsRequest() {
			parts = append(parts, jsonrpc.AppendError(nil, m.ID, jsonrpc.Errorf(jsonrpc.MethodNotFound, "no such method")), []byte("\n"))
		}
		for _, part := range parts {
			_, _ = out.Write(part) // Flush reports it
		}
		if in.Buffered() == 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
	}
}
