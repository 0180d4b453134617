package snapshot

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// layout is the top of a snapshot.
type layout struct {
	FormatVersion int                       `json:"formatVersion"`
	API           *spec.API                 `json:"api"`
	Operations    []storedOperation         `json:"operations"`
	Parameters    map[string]jsontext.Value `json:"parameters,omitempty"`
	Bodies        map[string]jsontext.Value `json:"bodies,omitempty"`
	Responses     map[string]jsontext.Value `json:"responses,omitempty"`
	Components    jsontext.Value            `json:"components,omitempty"`
	Schemas       map[string]jsontext.Value `json:"schemas,omitempty"`
	Warnings      []spec.Warning            `json:"warnings,omitempty"`
}

type storedOperation struct {
	*spec.Operation
	Detail *storedDetail `json:"detail"`
}

// Encode returns the snapshot of api.
func Encode(api *spec.API) ([]byte, error) {
	stored, err := api.Store()
	if err != nil {
		return nil, err
	}
	top := layout{FormatVersion: versionFor(api), API: api, Schemas: stored.Schemas().ByID, Warnings: stored.Warnings}
	var parameters, bodies, responses tableBuilder
	for i, op := range api.Operations {
		detail, err := stored.Detail(i)
		if err != nil {
			return nil, err
		}
		out := &storedDetail{
			Parameters: make([]jsontext.Value, len(detail.Parameters)),
			Responses:  make([]jsontext.Value, len(detail.Responses)),
			Security:   detail.Security,
			Incomplete: detail.Incomplete,
		}
		for j, parameter := range detail.Parameters {
			parameters.put(&out.Parameters[j], parameter.Name, parameter)
		}
		if detail.Body != nil {
			bodies.put(&out.Body, detail.Body.Media[0].Type, detail.Body)
		}
		for j, response := range detail.Responses {
			responses.put(&out.Responses[j], response.Type, response)
		}
		top.Operations = append(top.Operations, storedOperation{op, out})
	}
	if err := errors.Join(parameters.err, bodies.err, responses.err); err != nil {
		return nil, err
	}
	top.Parameters, top.Bodies, top.Responses = parameters.shared, bodies.shared, responses.shared
	top.Components = jsontext.Value("{")
	for _, c := range stored.Schemas().Components {
		top.Components = rawjson.AppendMember(top.Components, c.Name, rawjson.AppendString(nil, c.ID))
	}
	top.Components = append(top.Components, '}')

	var out boundedBuffer
	err = json.MarshalEncode(jsontext.NewEncoder(&out, asWritten(), jsontext.Multiline(true)), top, asWritten())
	if out.full {
		return nil, fetch.ErrTooLarge
	}
	if err != nil {
		return nil, err
	}
	// A schema may lie deeper here than in its document. Never write what cannot be read.
	if err := rawjson.Check(out.data.Bytes()); err != nil {
		return nil, err
	}
	return out.data.Bytes(), nil
}

type boundedBuffer struct {
	data bytes.Buffer
	full bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.full = b.full || b.data.Len()+len(p) > fetch.MaxBytes
	if b.full {
		return 0, fetch.ErrTooLarge
	}
	return b.data.Write(p)
}
