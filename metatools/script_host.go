package metatools

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/script"
)

// writeGrace is how long a write that is in flight may take once its script has ended. Giving up
// at once would leave its outcome unknown.
const writeGrace = 20 * time.Second

// scriptHost answers what one script asks of the server. Every call of a tool takes the catalog's call path.
type scriptHost struct {
	layer *Layer
	// template is the request that each call starts from. It holds nothing of the caller's message.
	template  catalog.Request
	caller    scriptCaller
	dryRun    bool
	questions chan *question
	report    scriptReport
	lists     openLists
}

// question is a child's request for input from a modern caller.
type question struct {
	asking  jsontext.Value // the child's input_required result
	answers chan jsontext.Value
}

func (l *Layer) newScriptHost(req *catalog.Request, dryRun bool) *scriptHost {
	h := &scriptHost{layer: l, template: *req, dryRun: dryRun, questions: make(chan *question)}
	h.caller.attach(req)
	t := &h.template
	t.Arguments, t.Params, t.Budget = nil, nil, nil
	t.ReadOnly = req.ReadOnly || req.Name != l.names.writeScript
	t.Caller.Capabilities = bytes.Clone(req.Caller.Capabilities)
	if req.Meta != nil {
		t.Meta = rawjson.With(req.Meta, "progressToken", nil)
	}
	if req.Caller.Peer != nil {
		t.Caller.Peer = &h.caller
	}
	return h
}

func refusal(format string, args ...any) script.Response {
	return script.Response{Error: fmt.Sprintf(format, args...)}
}

// answer is the script.Host.
func (h *scriptHost) answer(ctx context.Context, req script.Request) script.Response {
	switch req.Operation {
	case script.Result:
		return h.openResult(req.Name)
	case script.Search:
		return h.search(ctx, req.Name)
	case script.Page:
		return h.answerPage(ctx, req)
	}
	c, err := h.prepare(ctx, req)
	if err != nil {
		return refusal("%v", err)
	}
	if err := h.startSaving(&c); err != nil {
		return refusal("%s was not called: %v", c.entry.Name, err)
	}
	defer c.saving.close()
	if h.dryRun && !c.entry.Tool.ReadOnly {
		return h.preview(c, req.Operation)
	}
	r := h.invoke(ctx, c)
	if c.filter != nil && !r.isError {
		output, err := h.layer.jq.Run(ctx, c.filter, r.bodyOrNull())
		if err != nil {
			r.buffer.Release()
			return refusal("%s was called, but its _jq failed: %v", c.entry.Name, err)
		}
		r.body, r.whole = output.JSON, nil
	}
	return r.response(c.entry.Name, req.Operation)
}

// prepare finds the tool of a request, and refuses a call that must not be made.
func (h *scriptHost) prepare(ctx context.Context, req script.Request) (toolCall, error) {
	l, c := h.layer, toolCall{args: req.Args}
	var err error
	c.entry, err = l.findTool(ctx, "", req.Name)
	if server, tool, ok := strings.Cut(req.Name, "__"); err != nil && ok && l.servers != nil && !l.isPublished(req.Name) {
		// SERVER__TOOL also names a tool whose entry has another prefix.
		if entry, _ := l.servers.FindTool(ctx, server, tool); entry != nil {
			c.entry, err = entry, nil
		}
	}
	if err != nil {
		return c, err
	}
	c.entry, err = l.confirm(ctx, c.entry)
	if err != nil {
		return c, err
	}
	switch tool := c.entry.Tool; {
	case tool.ReadOnly:
	case h.template.ReadOnly:
		return c, fmt.Errorf("%s may change data, and this script may only read%s", c.entry.Name, h.writeScriptHint())
	case tool.IsOperation() && len(req.Undefined) > 0: // a misspelt field must not drop the filter of a DELETE
		return c, fmt.Errorf("%s was not called: its argument %.80q is undefined. Give it a value, or leave it out", c.entry.Name, req.Undefined[0])
	}
	return c, c.takeOwnArguments()
}

// isPublished reports whether a name is that of a source's tool, which a policy may hide.
func (l *Layer) isPublished(name string) bool {
	entry := l.catalog.Lookup(catalog.Tools, name)
	return entry != nil && entry.Tool != nil
}

func (h *scriptHost) writeScriptHint() string {
	if name := h.layer.names.writeScript; h.layer.catalog.Lookup(catalog.Tools, name) != nil {
		return ": use " + name
	}
	return ""
}

// invoke makes a call and records it.
func (h *scriptHost) invoke(ctx context.Context, c toolCall) toolReply {
	return h.invokePage(ctx, c, "")
}

// invokePage is invoke with a catalog.Request's PageURL.
func (h *scriptHost) invokePage(ctx context.Context, c toolCall, pageURL string) toolReply {
	if ctx.Err() != nil {
		return toolReply{isError: true, message: "it was not sent, since the script had ended"}
	}
	budget := &callBudget{caller: &h.caller}
	defer budget.release()
	req := h.template
	req.Budget, req.PageURL = budget, pageURL
	place := h.report.begin(c)
	callCtx := ctx
	if !c.entry.Tool.ReadOnly {
		var cancel context.CancelFunc
		callCtx, cancel = withGrace(ctx, writeGrace)
		defer cancel()
	}
	result, err := c.invoke(callCtx, &req)
	for err == nil && result.Type == catalog.InputRequired {
		var retry catalog.Retry
		retry, err = h.ask(ctx, result)
		if err == nil {
			req.Params = retry.AddTo(nil)
			result, err = c.invoke(callCtx, &req)
		}
	}
	r := readToolReply(result, err)
	c.saving.replaceBody(&r)
	h.report.finish(place, c, r)
	return r
}

// withGrace returns a context that ends a while after ctx does.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			cancel()
		case <-longer.Done():
		}
	})
	return longer, func() {
		stop()
		cancel()
	}
}

// ask puts a child's input_required result to the caller, and waits for it to come back.
func (h *scriptHost) ask(ctx context.Context, asking catalog.Result) (catalog.Retry, error) {
	q := &question{asking: bytes.Clone(asking.JSON), answers: make(chan jsontext.Value, 1)}
	asking.Buffer.Release()
	select {
	case h.questions <- q:
	case <-ctx.Done():
	}
	select {
	case answers := <-q.answers:
		return catalog.Retry{State: rawjson.Get(q.asking, "requestState"), Answers: answers}, nil
	case <-ctx.Done():
		return catalog.Retry{}, fmt.Errorf("the script ended while the tool waited for input: %w", context.Cause(ctx))
	}
}

// preview checks and lists a write of a dry run. The script gets an empty object in place of a reply.
func (h *scriptHost) preview(c toolCall, operation script.Operation) script.Response {
	var requested jsontext.Value
	if previewer := c.entry.Previewer; previewer != nil {
		var err error
		requested, err = previewer.Preview(c.args)
		if err != nil {
			return refusal("%s: %v", c.entry.Name, err)
		}
	}
	h.report.addUnsent(c, requested)
	return toolReply{status: 200, body: jsontext.Value("{}")}.response(c.entry.Name, operation)
}

func (h *scriptHost) openResult(id string) script.Response {
	budget := &callBudget{caller: &h.caller}
	defer budget.release()
	req := h.template
	req.Budget = budget
	item, err := h.layer.keptItem(&req, id)
	if err != nil {
		return refusal("%v", err)
	}
	if item.MediaType != "" {
		return script.Response{Value: fileValue(item.Data, item.MediaType)}
	}
	return script.Response{Value: item.Data}
}

// search gives hits in one form for both modes: "tool" is the name that call takes.
func (h *scriptHost) search(ctx context.Context, query string) script.Response {
	type scriptHit struct {
		Tool     string `json:"tool"`
		Method   string `json:"method,omitempty"`
		Path     string `json:"path,omitempty"`
		Summary  string `json:"summary,omitempty"`
		ReadOnly bool   `json:"readOnly"`
		Args     string `json:"args,omitempty"`
		Returns  string `json:"returns,omitempty"`
	}
	l := h.layer
	l.catalog.Refresh(ctx, catalog.BeforeSearch)
	if l.servers != nil {
		l.servers.AwaitTools(ctx)
	}
	given := readArguments(rawjson.With(nil, "query", rawjson.AppendString(nil, query)), "query")
	found, err := find(l.indexes.get("", l.toolsFor(ctx)), &given)
	if err != nil {
		return refusal("%v", err)
	}
	hits := make([]scriptHit, len(found.hits))
	for i, hit := range found.hits {
		t := hit.tool
		hits[i] = scriptHit{t.Name, t.Method, t.Path, Headline(t), t.ReadOnly, hit.args, hit.returns}
		if t.Server != "" {
			hits[i].Tool = t.Server + "__" + t.Name
		}
	}
	return script.Response{Value: rawjson.Marshal(hits)}
}
