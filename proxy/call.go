package proxy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

var (
	errTimeout = errors.New("timeout")
	errMarker  = errors.New("an argument holds " + secret.Marker + ", which stands for a credential that was hidden in an earlier reply. " +
		"The API would get the marker in place of the real value. Leave that field out, or use an operation that changes only the fields you name")
)

// exchange is one call of a tool.
type exchange struct {
	*plan
	req       *catalog.Request
	auth      credential.Call
	out       outgoing // changes with each redirect
	requested string   // the first URL, as shown
	redirects int
	// notFollowed says why the last reply, if it is a redirect, was not followed.
	notFollowed error
	retrier     backoff.Retrier
	transfer    *transfer // nil unless the call uploads or saves a file
	// notSaved says why the last reply, though it was a success, did not go to the call's file.
	notSaved string
}

func (t *tool) call(ctx context.Context, req *catalog.Request) (catalog.Result, error) {
	x := &exchange{plan: t.plan.get(t.newPlan), req: req}
	if err := x.prepare(); err != nil {
		return catalog.Failure("%s: %v\nNothing was sent.", t.name, err), nil
	}
	defer x.out.pooled.Release()
	x.requested = x.out.shown
	x.auth = x.access.Begin(&req.Caller)
	x.addTrace()

	var err error
	x.retrier, err = backoff.Start(ctx, t.proxy)
	if err != nil {
		return x.failure(nil, "Nothing was sent: "+err.Error()+"."), nil
	}
	defer x.retrier.EndTurn()
	for {
		if result, isFinal := x.try(ctx); isFinal {
			return result, nil
		}
	}
}

// prepare builds the request, and checks that it may be sent.
func (x *exchange) prepare() error {
	if err := x.build(&x.out, x.req.Arguments); err != nil {
		return err
	}
	return cmp.Or(x.checkHiddenPaths(), x.turnPage(), x.out.checkMarker(), x.req.Reserve(len(x.out.body)))
}

// try sends the request, with a timeout of its own. If the request is to be repeated, try waits
// for the time to do that, and gives no result.
func (x *exchange) try(callCtx context.Context) (_ catalog.Result, isFinal bool) {
	ctx, cancel := x.limitTime(callCtx)
	defer cancel()
	if httpclient.IsSafe(x.tool.op.Method) && !x.tool.safe() {
		ctx = httpclient.AsWrite(ctx)
	}
	x.notSaved = ""
	resp, err := x.send(ctx)
	if err != nil {
		text := x.explainSend(ctx, err)
		if ctx.Err() == nil && wasSent(err) && x.waitAfterBreak(callCtx) {
			return catalog.Result{}, false
		}
		return x.failure(nil, text), true
	}
	if resp.StatusCode != http.StatusTooManyRequests {
		x.retrier.EndTurn()
	}
	r, err := x.readReply(ctx, resp)
	if err != nil {
		text := x.explainRead(ctx, err)
		if x.waitToRepeat(callCtx, resp, ctx.Err() == nil && httpclient.IsBreak(err)) {
			return catalog.Result{}, false
		}
		return x.failure(resp, text), true
	}
	// The events of a stream are given as they came, since a new stream would have others.
	isBroken := r.cutBy != nil && ctx.Err() == nil && httpclient.IsBreak(r.cutBy) && !r.isStream() && !r.isSeries
	if x.waitToRepeat(callCtx, resp, isBroken) {
		r.buffer.Release()
		return catalog.Result{}, false
	}
	return x.result(ctx, &r), true
}

// checkMarker refuses to write back what was read with a secret hidden in it.
func (o *outgoing) checkMarker() error {
	found := secret.HasMarker(o.body) || secret.HasMarker([]byte(o.shown))
	if o.ownsHeader {
		for _, values := range o.header {
			found = found || secret.HasMarker([]byte(values[0]))
		}
	}
	if found {
		return errMarker
	}
	return o.checkFilesForMarker()
}

func (x *exchange) addTrace() {
	trace := x.req.Trace()
	if trace.Parent == "" || x.out.header["Traceparent"] != nil {
		return
	}
	x.out.setHeader("Traceparent", trace.Parent)
	if trace.State != "" {
		x.out.setHeader("Tracestate", trace.State)
	}
}

// send gets the final reply: after redirects, and after one retry with a fresh token.
func (x *exchange) send(ctx context.Context) (*http.Response, error) {
	for {
		address := x.out.url // net/http may read its own after a redirect has changed ours
		req := (&http.Request{Method: x.out.method, URL: &address, Host: x.out.host, Header: x.out.header}).WithContext(ctx)
		if err := x.auth.Authorize(req); err != nil {
			return nil, err
		}
		x.setBody(req)
		resp, err := x.tool.proxy.credentials.Transport().RoundTrip(req)
		if err != nil {
			return nil, err
		}
		if !x.auth.Retry(resp) && !x.follow(resp) {
			return resp, nil
		}
		if 0 <= resp.ContentLength && resp.ContentLength <= 4<<10 { // worth reading, to keep the connection
			_, _ = io.Copy(io.Discard, resp.Body)
		}
		resp.Body.Close()
	}
}
