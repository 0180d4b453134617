package metatools

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// deliverReply makes the result of an API's operation.
func (d *delivery) deliverReply(ctx context.Context, reply *catalog.Reply, isError bool) catalog.Result {
	e := d.startEnvelope(reply.Head, isError)
	if reply.Status/100 != 2 {
		d.filter = nil
	}
	switch {
	case len(reply.Body) == 0:
	case reply.Kind == catalog.FileBody:
		d.addReplyFile(&e, reply)
	case reply.Kind == catalog.TextBody:
		return d.deliverText(ctx, &e, reply.Body)
	case d.filter == nil && len(reply.Body) <= e.room(d.budget):
		e.body = reply.Body // the usual way: it is checked as it is written
		if result, ok := e.tryResult(); ok {
			return result
		}
		return d.deliverText(ctx, &e, reply.Body)
	case !d.fit(ctx, &e, reply.Body):
		return d.deliverText(ctx, &e, reply.Body)
	}
	return e.result()
}

// deliverText gives a body that is not JSON as a JSON string.
func (d *delivery) deliverText(ctx context.Context, e *envelope, text []byte) catalog.Result {
	quoted := buffer.Get(len(text) + len(text)/8 + 2)
	defer quoted.Release()
	e.body = rawjson.AppendString(quoted.Bytes, text)
	if err := d.req.Reserve(len(e.body)); err != nil { // escapes can make it six times as long
		e.addText("error", "The API answered with this status, but its reply had to be dropped: "+err.Error())
		e.body, e.isError = nil, true
	} else if d.filter != nil || len(e.body) > e.room(d.budget) {
		d.fit(ctx, e, e.body)
	}
	return e.result()
}

// startEnvelope sets aside the members of head that would crowd out the body, such as a very long URL.
func (d *delivery) startEnvelope(head jsontext.Value, isError bool) envelope {
	const alwaysShown = 1500 // holds any hint or error, however small the budget
	limit := max(d.otherLimit(), alwaysShown)
	if len(head) <= limit {
		return newEnvelope(head, isError)
	}
	e, long := newEnvelope(nil, isError), []byte("{")
	for name, value := range rawjson.Members(head) {
		if len(value) > limit {
			long = rawjson.AppendMember(long, name, value)
		} else {
			e.add(name, value)
		}
	}
	if len(long) > 1 {
		d.addOther(&e, append(long, '}'))
	}
	return e
}

func (d *delivery) addReplyFile(e *envelope, reply *catalog.Reply) {
	if d.filter != nil {
		e.addText("jqError", fileFilterError)
	}
	f := file{data: reply.Body, mediaType: reply.MediaType}
	if !f.fits(e.room(d.budget) - len(reply.URL)) {
		f.id = d.keep(f.data, f.mediaType)
	}
	e.add("file", d.layer.describeFile(f))
	if f.id == "" { // a file cannot be cut, so one that cannot be kept is given whole
		e.blocks = f.appendBlock(append(e.blocks, ','), reply.URL)
		return
	}
	e.addText("result", f.id)
	d.addLink(e, f)
}
