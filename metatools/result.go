package metatools

import (
	"context"
	"errors"
	"fmt"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/excerpt"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/kept"
)

// resultTool is api__result or bridge__result.
func (l *Layer) resultTool() *catalog.Entry {
	return definition{
		Name: l.names.result,
		Description: `Open a kept reply, without calling anything again. A result has "result": ID when its reply was cut, ` +
			"or when a write's reply was filtered. A reply is kept for 15 minutes.",
		InputSchema: objectSchema([]string{"result"}, l.withSave(
			property{"result", schema{Type: "string", Description: "The ID"}},
			property{catalog.FilterArgument, schema{Type: "string", Description: "A jq filter on the whole reply's body, such as truncated._jq"}},
		)...),
		Annotations: localRead(),
	}.entry(l.openResult)
}

func (l *Layer) openResult(ctx context.Context, req *catalog.Request) (catalog.Result, error) {
	given := readArguments(req.Arguments, "result", catalog.FilterArgument, saveArgument)
	d := delivery{layer: l, req: req, resultID: given.text("result"), filter: given.filter(), budget: l.budget(nil)}
	save := given.text(saveArgument)
	if given.failed() {
		return catalog.Failure("%v", given.err), nil
	}
	item, err := l.keptItem(req, d.resultID)
	if err != nil {
		return catalog.Failure("%v", err), nil
	}
	c := toolCall{filter: d.filter, save: save}
	if err := l.startSaving(req, &c); err != nil {
		return catalog.Failure("%v", err), nil
	}
	defer c.saving.close()
	e := newEnvelope(nil, false)
	if c.saving != nil {
		c.saving.report(&e, c.saving.saveKept(ctx, item))
		return e.result(), nil
	}
	if item.MediaType != "" {
		d.addKeptFile(&e, file{data: item.Data, mediaType: item.MediaType, id: d.resultID})
		return e.result(), nil
	}
	e.body = item.Data
	source := d.applyFilter(ctx, &e)
	if d.filter != nil && source == "" { // the caller has seen the start of the body, so the shape helps more
		e.add("shape", excerpt.Shape(item.Data, d.budget))
		e.body, e.isError = nil, true
	}
	if len(e.body) > e.room(d.budget) {
		e.addText("result", d.resultID)
		d.cut(&e, source)
	}
	return e.result(), nil
}

func (s *saving) saveKept(ctx context.Context, item kept.Item) error {
	if item.MediaType != "" {
		return s.saveFile(file{data: item.Data, mediaType: item.MediaType})
	}
	return s.saveValue(ctx, item.Data)
}

func (d *delivery) addKeptFile(e *envelope, f file) {
	if d.filter != nil {
		e.addText("jqError", fileFilterError)
	}
	e.add("file", d.layer.describeFile(f))
	e.addText("result", f.id)
	d.addLink(e, f)
}

// keptItem gives the same error for another caller's id as for one that never existed.
func (l *Layer) keptItem(req *catalog.Request, id string) (kept.Item, error) {
	if id == "" {
		return kept.Item{}, errors.New(`"result" is required: the ID that an earlier result gave under "result"`)
	}
	item, err := l.kept.Get(req.Caller.Owner(), id, req.Reserve)
	if errors.Is(err, kept.ErrNotKept) {
		return item, fmt.Errorf("no result %.40q is kept for this client. A reply is kept for %.0f minutes, and that of a read may "+
			"be dropped sooner. A read can be repeated with _jq; do not repeat a write", id, kept.Lifetime.Minutes())
	}
	if err != nil {
		return item, fmt.Errorf("the result %q is kept, but cannot be opened now: %w", id, err)
	}
	return item, nil
}
