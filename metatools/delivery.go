package metatools

import (
	"context"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/excerpt"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/jq"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/kept"
)

// delivery gives one reply to its caller: filtered, within the budget, and with the rest kept.
type delivery struct {
	layer  *Layer
	req    *catalog.Request
	filter *jq.Filter // nil for none
	budget int
	// isWrite marks a reply that cannot be asked for again, so no part of it may be lost.
	isWrite bool
	// resultID names the kept body, once there is one.
	resultID string
}

// bounded holds a result of this package's own making to the budget.
func (l *Layer) bounded(ctx context.Context, req *catalog.Request, result catalog.Result) (catalog.Result, error) {
	d := delivery{layer: l, req: req, budget: l.budget(nil)}
	return d.deliver(ctx, result, nil)
}

// deliver takes what a handler returned, and releases its buffer unless the result is passed on as it is.
func (d *delivery) deliver(ctx context.Context, result catalog.Result, err error) (catalog.Result, error) {
	switch {
	case err != nil:
		failure, ok := errors.AsType[*jsonrpc.Error](err)
		if !ok || len(failure.Message)+len(failure.Data) <= d.budget {
			return result, err
		}
		// A protocol error has no room for a note on what was cut, so a long one becomes a tool's error.
		return d.deliverMCP(ctx, catalog.Failure("%s", failure.Append(nil))), nil
	case result.Reply != nil:
		defer result.Buffer.Release()
		return d.deliverReply(ctx, result.Reply, result.IsError), nil
	}
	return d.deliverMCP(ctx, result), nil
}

// fit filters and cuts whole into the body of e, and keeps whole if the caller would otherwise miss
// any of it. It returns false, and changes nothing, if whole is not JSON.
func (d *delivery) fit(ctx context.Context, e *envelope, whole jsontext.Value) (isJSON bool) {
	if d.filter == nil || e.isError {
		return d.fitUnfiltered(e, whole)
	}
	if rawjson.Check(whole) != nil {
		return false
	}
	e.body = whole
	source := d.applyFilter(ctx, e)
	switch {
	case source == "":
		return d.fitUnfiltered(e, whole)
	case len(e.body) <= e.room(d.budget) && !d.isWrite:
	case d.keepWhole(e, whole):
		d.cut(e, source)
	default:
		e.whole = whole
	}
	return true
}

func (d *delivery) fitUnfiltered(e *envelope, whole jsontext.Value) (isJSON bool) {
	body, err := excerpt.Read(whole, d.budget)
	if err != nil {
		return false
	}
	e.body = body.JSON() // the indentation alone may be what did not fit
	if len(e.body) > e.room(d.budget) && d.keepWhole(e, e.body) {
		d.cutBody(e, body, "")
	}
	return true
}

// keepWhole keeps a reply's body if it can, and reports whether the result may leave part of it out.
func (d *delivery) keepWhole(e *envelope, whole jsontext.Value) bool {
	d.resultID = d.keep(whole, "")
	e.addText("result", d.resultID)
	return d.resultID != "" || !d.isWrite
}

// applyFilter replaces the body of e, and returns a filter that gives the new body as its one value.
// It returns "" if the body is left as it was. An error is not filtered, since a filter is written for a success.
func (d *delivery) applyFilter(ctx context.Context, e *envelope) (source string) {
	if d.filter == nil || e.isError {
		return ""
	}
	output, err := d.layer.jq.Run(ctx, d.filter, e.body)
	if err != nil {
		e.addText("jqError", err.Error())
		return ""
	}
	if excerpt.HoldsOnlyNulls(output.JSON) {
		e.add("shape", excerpt.Shape(e.body, d.budget))
	}
	e.body = output.JSON
	return output.Source
}

// cut shortens the body of e, which is checked JSON, if it does not fit. source is the filter that made it, if any.
func (d *delivery) cut(e *envelope, source string) {
	if len(e.body) > e.room(d.budget) {
		body, _ := excerpt.Read(e.body, d.budget)
		d.cutBody(e, body, source)
	}
}

func (d *delivery) cutBody(e *envelope, body *excerpt.Body, source string) {
	var truncated jsontext.Value
	e.body, truncated = body.Cut(source, e.room(d.budget)-len(`,"truncated":`))
	if truncated == nil {
		return
	}
	if e.isError && d.resultID == "" { // a repeated call would not be filtered
		truncated = rawjson.With(rawjson.With(truncated, catalog.FilterArgument, nil), "more", nil)
	}
	e.add("truncated", truncated)
}

// keep stores a copy of a JSON value, or of a file with its media type. It returns the id, or "" if
// the data cannot be kept.
func (d *delivery) keep(data []byte, mediaType string) string {
	if !d.layer.keepsReplies() {
		return ""
	}
	id, _ := d.layer.kept.Put(d.req.Caller.Owner(), kept.Item{Data: data, MediaType: mediaType, FromWrite: d.isWrite})
	return id
}

// otherLimit is the most that the parts of a reply outside its body may take of the result.
func (d *delivery) otherLimit() int { return d.budget / 4 }

// addOther adds parts of a reply that are not its body. If they are long, it keeps them instead.
func (d *delivery) addOther(e *envelope, other jsontext.Value) {
	if len(other) > d.otherLimit() {
		if id := d.keep(other, ""); id != "" {
			e.addText("otherResult", id)
			return
		}
		if !d.isWrite {
			e.addText("otherOmitted", strconv.Itoa(len(other))+" bytes")
			return
		}
	}
	e.add("other", other)
}
