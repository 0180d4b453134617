// Package mark reads the extensions by which a document or an overlay says how an operation is served.
package mark

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// The names of the marks that restrict an operation.
const (
	Served   = "x-mcp"
	ReadOnly = "x-mcp-read-only"
)

// Read reads a boolean in any way that documents write one, or the {"enabled": boolean} that other tools write.
func Read(value jsontext.Value) (isTrue, isValid bool) {
	if rawjson.IsObject(value) {
		value = rawjson.Get(value, "enabled")
	}
	if rawjson.IsString(value) {
		value = rawjson.Text(value)
	}
	switch strings.ToLower(string(value)) {
	case "true", "yes":
		return true, true
	case "false", "no":
		return false, true
	}
	return false, false
}
