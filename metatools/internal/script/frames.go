package script

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

const job worker.Job = "duckfly-mcp (script)"

// The server sends startFrame. The worker sends any number of logFrame and requestFrame, and gets
// a responseFrame and a valueFrame for each request. It sends endFrame, reads up to the server's
// own endFrame, and sends outcomeFrame.
const (
	startFrame worker.Kind = iota + 1
	logFrame
	requestFrame
	responseFrame
	valueFrame
	endFrame
	outcomeFrame
)

type start struct {
	Code string `json:"code"`
	// CPU is the limit on processor time, in nanoseconds.
	CPU int64 `json:"cpu"`
}

type numberedRequest struct {
	ID      int     `json:"id"`
	Request Request `json:"request"`
	// Blocks is set if the script can do nothing before it has the response.
	Blocks bool `json:"blocks,omitzero"`
}

type numberedResponse struct {
	ID       int      `json:"id"`
	Response Response `json:"response"`
}

// encodeRequest leaves the strings of the arguments as the script wrote them.
func encodeRequest(req numberedRequest) worker.Frame {
	payload, _ := json.Marshal(req, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true)) // The arguments are checked.
	return worker.Frame{Kind: requestFrame, Payload: payload}
}

func decode[T any](payload []byte, into *T) error {
	return json.Unmarshal(payload, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}
