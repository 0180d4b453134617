package metatools

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// envelope is a result in the making: one text block that holds a JSON object, and any blocks after it.
type envelope struct {
	// head is the object up to its member "body". It lacks its closing brace.
	head []byte
	body jsontext.Value // nil for none
	// whole follows a filtered body, if the reply could not be kept.
	whole jsontext.Value
	// blocks has the other content blocks, each after a comma.
	blocks []byte
	// linkBytes is how much of blocks counts against the budget.
	linkBytes int
	meta      jsontext.Value // the result's _meta, or nil
	isError   bool
}

// newEnvelope starts with the members of head, which is a compact object or nil. It may write into head's array.
func newEnvelope(head jsontext.Value, isError bool) envelope {
	if head == nil {
		return envelope{head: []byte("{"), isError: isError}
	}
	return envelope{head: head[:len(head)-1], isError: isError}
}

func (e *envelope) add(name string, value jsontext.Value) {
	e.head = rawjson.AppendMember(e.head, name, value)
}

// addText adds nothing for an empty text.
func (e *envelope) addText(name, text string) { e.head = rawjson.AppendText(e.head, name, text) }

func (e *envelope) addBlock(block jsontext.Value) { e.blocks = append(append(e.blocks, ','), block...) }

// room returns how long the body may be.
func (e *envelope) room(budget int) int { return budget - len(e.head) - e.linkBytes - len(`,"body":}`) }

// result writes an envelope whose body is known to be JSON.
func (e *envelope) result() catalog.Result {
	result, _ := e.tryResult()
	return result
}

// tryResult checks, compacts and escapes the body in one pass. It returns false if the body is not JSON.
func (e *envelope) tryResult() (catalog.Result, bool) {
	const framing = 128
	out := buffer.Get(2*(len(e.head)+len(e.body)+len(e.whole)) + len(e.blocks) + len(e.meta) + framing)
	text, err := rawjson.AppendEscapedCompact(append(out.Bytes, `{"content":[{"type":"text","text":"`...), append(e.head, '}'))
	if err == nil && len(e.body) > 0 {
		text = text[:len(text)-1]
		if len(e.head) > 1 {
			text = append(text, ',')
		}
		text, err = rawjson.AppendEscapedCompact(append(text, `\"body\":`...), e.body)
		if err == nil && e.whole != nil {
			text, err = rawjson.AppendEscapedCompact(append(text, `,\"whole\":`...), e.whole)
		}
		text = append(text, '}')
	}
	if err != nil {
		out.Release()
		return catalog.Result{}, false
	}
	text = append(text, `"}`...)
	text = append(append(text, e.blocks...), ']')
	if e.isError {
		text = append(text, `,"isError":true`...)
	}
	if e.meta != nil {
		text = rawjson.AppendMember(text, "_meta", e.meta)
	}
	text = append(text, '}')
	out.Bytes = text
	return catalog.Result{JSON: out.Bytes, IsError: e.isError, Buffer: out}, true
}
