package metatools

import (
	"bytes"
	"cmp"
	"encoding/base64"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// resultParts is an MCP tool result, sorted by what becomes of each part.
type resultParts struct {
	structured, meta jsontext.Value
	texts            [][]byte         // of the text blocks and embedded text resources, unescaped
	media            []jsontext.Value // images and audio that are passed on as they are
	files            []jsontext.Value // blobs, and images and audio that are too large
	otherBlocks      []jsontext.Value
	otherMembers     jsontext.Value
	// size is the bytes that count against the budget: all but media and meta.
	size int
}

func splitResult(result jsontext.Value, budget int) *resultParts {
	p := &resultParts{}
	r := rawjson.NewReader(result)
	for name := range r.Members() {
		if string(name) == "content" && r.Peek() == '[' {
			for range r.Elements() {
				p.addBlock(r, budget)
			}
			continue
		}
		p.addMember(string(name), r.Value())
	}
	return p
}

func (p *resultParts) addMember(name string, value jsontext.Value) {
	switch {
	case name == "isError" || name == "resultType" || rawjson.IsAbsent(value):
	case name == "_meta":
		p.meta = value
	case name == "structuredContent":
		p.structured = value
		p.size += len(value)
	default:
		p.otherMembers = rawjson.With(p.otherMembers, name, value)
		p.size += len(value)
	}
}

// addBlock reads the content block that r stands at.
func (p *resultParts) addBlock(r *rawjson.Reader, budget int) {
	start := r.Offset()
	var text jsontext.Value
	for name := range r.Members() {
		if string(name) == "text" && text == nil {
			text = r.Value()
		}
	}
	block := r.Since(start)
	if text == nil {
		text = rawjson.Get(block, "resource", "text")
	}
	switch {
	case rawjson.IsString(text):
		p.texts = append(p.texts, rawjson.Text(text))
		p.size += len(p.texts[len(p.texts)-1])
		return
	case isInlineMedia(block, budget):
		p.media = append(p.media, block)
		return
	case len(p.files) < maxLinkedFiles && encodedData(block) != nil:
		p.files = append(p.files, block)
	default:
		p.otherBlocks = append(p.otherBlocks, block)
	}
	p.size += len(block)
}

// isInlineMedia reports whether a content block is an image or audio that is small enough to pass on.
func isInlineMedia(block jsontext.Value, budget int) bool {
	kind := rawjson.String(rawjson.Get(block, "type"))
	if kind != "image" && kind != "audio" {
		return false
	}
	return budget == noLimit || len(rawjson.Text(encodedData(block))) <= base64.StdEncoding.EncodedLen(maxInlineMedia)
}

// encodedData returns the Base64 string of an image, audio or blob, or nil.
func encodedData(block jsontext.Value) jsontext.Value {
	if data := rawjson.Get(block, "data"); data != nil {
		return data
	}
	return rawjson.Get(block, "resource", "blob")
}

// takeBody returns the structured content, else the text as JSON, else the text, else nil. Text
// that says more than the structured content is moved to the other blocks.
func (p *resultParts) takeBody() jsontext.Value {
	text := textValue(p.texts)
	if p.structured == nil {
		return text
	}
	if text != nil && !repeats(text, p.structured) {
		joined := rawjson.AppendString(nil, bytes.Join(p.texts, []byte("\n")))
		p.otherBlocks = append(p.otherBlocks, rawjson.With([]byte(`{"type":"text"}`), "text", joined))
	}
	return p.structured
}

// textValue parses one text as JSON, and several as an array. If any is not JSON, it joins them as a string.
func textValue(texts [][]byte) jsontext.Value {
	for _, text := range texts {
		if rawjson.Check(text) != nil {
			return rawjson.AppendString(nil, bytes.Join(texts, []byte("\n")))
		}
	}
	switch len(texts) {
	case 0:
		return nil
	case 1:
		return rawjson.AppendCompact(nil, texts[0])
	}
	array := rawjson.Array(texts)
	if rawjson.Check(array) != nil { // one level deeper may be too deep
		return rawjson.AppendString(nil, bytes.Join(texts, []byte("\n")))
	}
	return rawjson.AppendCompact(array[:0], array)
}

// repeats reports whether text is the structured content again, or one of its members, as most
// servers write it for clients that know no structured content.
func repeats(text, structured jsontext.Value) bool {
	if sameJSON(text, structured) {
		return true
	}
	for _, member := range rawjson.Members(structured) {
		if sameJSON(text, member) || rawjson.IsString(member) && sameJSON(text, textValue([][]byte{rawjson.Text(member)})) {
			return true
		}
	}
	return false
}

func sameJSON(a, b jsontext.Value) bool {
	if rawjson.IsString(a) && rawjson.IsString(b) {
		return bytes.Equal(rawjson.Text(a), rawjson.Text(b))
	}
	return a.Kind() == b.Kind() && bytes.Equal(a, rawjson.AppendCompact(nil, b))
}

// other returns the parts that are neither body, media nor file, as an object. It is nil if there are none.
func (p *resultParts) other() jsontext.Value {
	if p.otherBlocks == nil {
		return p.otherMembers
	}
	return rawjson.With(p.otherMembers, "content", rawjson.Array(p.otherBlocks))
}

// decodeBlock returns the file of an image, audio or blob.
func decodeBlock(block jsontext.Value) (file, error) {
	mediaType := cmp.Or(rawjson.String(rawjson.Get(block, "mimeType")), rawjson.String(rawjson.Get(block, "resource", "mimeType")))
	data, err := rawjson.AppendDecodedBase64(nil, encodedData(block))
	return file{data: data, mediaType: cmp.Or(mediaType, "application/octet-stream")}, err
}
