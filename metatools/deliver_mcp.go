package metatools

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// maxLinkedFiles bounds the links of one result. Further files count among its other parts.
const maxLinkedFiles = 10

// deliverMCP passes on an MCP result that fits and is not filtered. Any other becomes an envelope.
func (d *delivery) deliverMCP(ctx context.Context, result catalog.Result) catalog.Result {
	isFiltered := d.filter != nil && !result.IsError
	if result.Type == catalog.InputRequired || !isFiltered && len(result.JSON) <= d.budget {
		return result
	}
	parts := splitResult(result.JSON, d.budget)
	if !isFiltered && (parts.size <= d.budget || d.isWrite && !d.layer.keepsReplies()) {
		return result
	}
	defer result.Buffer.Release()
	e := newEnvelope(nil, result.IsError)
	e.meta = parts.meta
	for _, block := range parts.media {
		e.addBlock(block)
	}
	fileID := d.addFiles(&e, parts.files)
	d.addBody(ctx, &e, parts)
	if d.resultID == "" {
		e.addText("result", fileID)
	}
	return e.result()
}

// addBody adds a result's body, and the parts that have no other place.
func (d *delivery) addBody(ctx context.Context, e *envelope, parts *resultParts) {
	// Most results are one text that holds JSON, which needs no check apart from the one in fit.
	if len(parts.texts) == 1 && parts.structured == nil && parts.other() == nil && d.fit(ctx, e, parts.texts[0]) {
		return
	}
	body := parts.takeBody()
	if other := parts.other(); other != nil {
		d.addOther(e, other)
	}
	if body != nil {
		d.fit(ctx, e, body)
	} else if d.filter != nil && !e.isError {
		e.addText("jqError", "the result has no text or structured content to filter")
	}
}

// addFiles keeps each block's file and links to it, and returns the id of the first. A block that
// cannot be kept follows as it is.
func (d *delivery) addFiles(e *envelope, blocks []jsontext.Value) (firstID string) {
	var descriptions []jsontext.Value
	for _, block := range blocks {
		f, err := decodeBlock(block)
		if err == nil {
			f.id = d.keep(f.data, f.mediaType)
		}
		if f.id == "" {
			e.addBlock(block)
			continue
		}
		firstID = cmp.Or(firstID, f.id)
		descriptions = append(descriptions, d.layer.describeFile(f))
		d.addLink(e, f)
	}
	if len(descriptions) > 0 {
		e.add("file", descriptions[0])
	}
	if len(descriptions) > 1 {
		e.add("moreFiles", rawjson.Array(descriptions[1:]))
	}
	return firstID
}
