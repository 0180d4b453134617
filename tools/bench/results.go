package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	itemsPerPage = 100
	// savedName is the file that a call saves, which is checked and removed after each call.
	savedName = "saved.bin"

	resultsDocument = `{"openapi":"3.1.0","info":{"title":"Results","version":"1"},"paths":{
"/pages":{"get":{"operationId":"listItems","parameters":[{"name":"cursor","in":"query","schema":{"type":"string"}}]}},
"/whole":{"get":{"operationId":"getItems"},"put":{"operationId":"putFile","requestBody":{"content":{"application/octet-stream":{}}}}}}}`
)

// resultWork is a use of paging, a kept result or a file, with default settings and an API of its own.
type resultWork struct {
	name        string
	pages, size int
	// tool and arguments are the call, in which ID stands for a kept result. shell is the same work as a command.
	tool, arguments, shell, want string
	saves                        bool
}

func resultScenarios() []scenario {
	var works []resultWork
	for _, pages := range []int{10, 100} {
		count := pages * itemsPerPage
		works = append(works, resultWork{
			name: fmt.Sprint("paging: ", pages, " pages"), pages: pages, size: 40 * kb, shell: "--all listItems", want: fmt.Sprintf(`"n":%d`, count),
			tool: "api__read_script", arguments: `{"code":"const all = await listAll('TOOL'); return all.every((item, i) => item.n == i + 1) && all.at(-1)"}`,
		})
	}
	for _, size := range []int{100 * kb, mb, 10 * mb} {
		works = append(works, resultWork{
			name: "kept result: " + sizeName(size), size: size, tool: "api__result", arguments: `{"result":ID,"_jq":".items[200:]"}`, want: `"truncated"`,
		})
	}
	for _, size := range []int{mb, 10 * mb, 100 * mb} {
		works = append(works, resultWork{
			name: "files: save " + sizeName(size), size: size, saves: true, want: `"saved"`,
			tool: "getItems", arguments: `{"_save":"` + savedName + `"}`, shell: `getItems --output "$XDG_STATE_HOME"/` + savedName,
		}, resultWork{
			name: "files: upload " + sizeName(size), size: size, want: `"status":204`,
			tool: "putFile", arguments: `{"body":{"path":"upload.bin"}}`, shell: `--files "$XDG_STATE_HOME" putFile '{"body":{"path":"upload.bin"}}'`,
		})
	}
	var all []scenario
	for _, w := range works {
		all = append(all, w.scenarios()...)
	}
	return all
}

func (w resultWork) scenarios() []scenario {
	const source, files = ` --spec "$XDG_STATE_HOME"/results.json`, ` --files "$XDG_STATE_HOME"`
	all := []scenario{
		{name: ", stdio", contenders: duckfly("{binary} --mode stdio" + source + files)},
		{name: ", HTTP", contenders: duckfly("{binary} --port {port}" + source + files), clients: 1},
		{name: ", bridge", contenders: duckfly(`{binary} bridge --stdio --config "$XDG_STATE_HOME"/results-mcp.json` + files)},
	}
	if w.shell != "" {
		all = append(all, scenario{name: ", shell", contenders: duckfly("{binary} call" + source + " " + w.shell), scale: 1})
	}
	for i := range all {
		all[i].name, all[i].want, all[i].replyBytes, all[i].measureWith = w.name+all[i].name, w.want, w.size, w.measure
	}
	return all
}

func (w resultWork) measure(ctx context.Context, fx *fixture, c contender, duration time.Duration) (f measurement, err error) {
	api := httptest.NewServer(w.api(fx.reply))
	defer api.Close()
	document := strings.Replace(resultsDocument, "{", fmt.Sprintf(`{"servers":[{"url":%q}],`, api.URL), 1)
	for name, content := range map[string][]byte{
		"results.json": []byte(document), "results-mcp.json": []byte(`{"mcpServers":{"shop":{"openapi":"results.json"}}}`), "upload.bin": fx.reply,
	} {
		if err := os.WriteFile(filepath.Join(fx.folder, name), content, 0o600); err != nil {
			return f, err
		}
	}
	return fx.withProcess(ctx, c, func(p *process) (measurement, error) {
		p.countsWorkers = true
		if fx.scale == 0 {
			return w.measureCalls(fx, p, c, duration)
		}
		f, err := fx.measureCommand(p)
		return f, errors.Join(err, w.takeSaved(fx))
	})
}

// api gives the records of reply in pages, gives it whole, and takes it as an upload.
func (w resultWork) api(reply []byte) http.Handler {
	var pages [][]byte
	if w.pages > 0 {
		records := slices.Collect(rawjson.Elements(rawjson.Get(reply, "items")))[:itemsPerPage]
		for page := range w.pages {
			var items [][]byte
			for i, record := range records {
				n := []byte(strconv.Itoa(page*itemsPerPage + i + 1))
				items = append(items, rawjson.With(rawjson.With(record, "id", n), "n", n))
			}
			pages = append(pages, fmt.Appendf(nil, `{"items":%s,"has_more":%t,"next_cursor":"%d"}`, rawjson.Array(items), page+1 < w.pages, page+1))
		}
	}
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body := reply
		if r.URL.Path == "/pages" {
			page, _ := strconv.Atoi(r.FormValue("cursor"))
			body = pages[page]
		} else if n, _ := io.Copy(io.Discard, r.Body); n == int64(len(reply)) {
			out.WriteHeader(http.StatusNoContent)
			return
		}
		out.Header().Set("Content-Type", "application/json")
		out.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = out.Write(body) // the call then fails
	})
}

func (w resultWork) measureCalls(fx *fixture, p *process, c contender, duration time.Duration) (f measurement, err error) {
	cl, err := fx.connect(p, c, 0)
	if err != nil {
		return f, err
	}
	defer cl.close()
	nameOf := func(tool string) string {
		if !strings.Contains(c.command, " bridge ") {
			return tool
		}
		if own, isOwn := strings.CutPrefix(tool, "api__"); isOwn {
			return "bridge__" + own
		}
		return "shop__" + tool
	}
	arguments := strings.Replace(w.arguments, "TOOL", nameOf("listItems"), 1)
	if strings.Contains(arguments, "ID") {
		reply, err := cl.roundTrip("tools/call", fmt.Sprintf(`"name":%q`, nameOf("getItems")))
		if err != nil {
			return f, err
		}
		for block := range rawjson.Elements(rawjson.Get(reply, "result", "content")) {
			arguments = strings.Replace(arguments, "ID", string(rawjson.Get(rawjson.Text(rawjson.Get(block, "text")), "result")), 1)
		}
	}
	cl.prepare("tools/call", "", fmt.Sprintf(`"name":%q,"arguments":%s`, nameOf(w.tool), arguments))

	if err := errors.Join(cl.call(), w.takeSaved(fx)); err != nil { // warms up
		return f, err
	}
	cpuBefore, _, err := p.usage()
	var times []time.Duration
	var total time.Duration
	for err == nil && total < duration {
		start := time.Now()
		err = cl.call()
		times = append(times, time.Since(start))
		total += times[len(times)-1]
		err = errors.Join(err, w.takeSaved(fx))
	}
	if err != nil {
		return f, err
	}
	return p.summarize(times, total, cpuBefore)
}

// takeSaved checks and removes the file of a call that saves one, since no file is overwritten.
func (w resultWork) takeSaved(fx *fixture) error {
	if !w.saves {
		return nil
	}
	path := filepath.Join(fx.folder, savedName)
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.Equal(saved, fx.reply) {
		return errors.New("the saved file differs from the API's reply")
	}
	return os.Remove(path)
}
