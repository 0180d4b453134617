package client

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// This file decides which calls may become tasks. Only those that must do, since polling delays a result.

const tasksExtension = "io.modelcontextprotocol/tasks"

func requiresTask(definition jsontext.Value) bool {
	return bytes.Contains(definition, []byte("taskSupport")) && rawjson.String(rawjson.Get(definition, "execution", "taskSupport")) == "required"
}

// takeTaskRequirements notes which tools require tasks, and removes that from their definitions.
// A caller that has no tasks would otherwise refuse to call them.
func (c *Client) takeTaskRequirements(tools []*catalog.Entry) {
	names := map[string]bool{}
	for i, tool := range tools {
		definition := tool.Definition()
		if !requiresTask(definition) {
			continue
		}
		names[tool.Name] = true
		tools[i] = &catalog.Entry{Name: tool.Name, Definition: catalog.Static(withoutInner(definition, "execution", "taskSupport"))}
	}
	c.taskTools.Store(&names)
}

// needsTask reports whether a request, sent in that era, must tell the server that tasks are welcome.
func (c *Client) needsTask(req *Request, modern bool) bool {
	if req.asTask {
		return true
	}
	names := c.taskTools.Load()
	if names == nil || req.Method != mcp.MethodToolsCall || !(*names)[req.Name] {
		return false
	}
	return modern || c.Offers("tasks", "requests", "tools", "call")
}

// RetryAsTask reports whether err refuses a tool call for lack of the tasks extension, which is how revision
// 2026-07-28 requires a task. Nothing was done then, and req is changed so that it can be started again.
func (c *Client) RetryAsTask(req *Request, err error) bool {
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	if !refused || refusal.Code != jsonrpc.MissingCapability || req.asTask || req.Method != mcp.MethodToolsCall {
		return false
	}
	if rawjson.Get(refusal.Data, "requiredCapabilities", "extensions", tasksExtension) == nil || !c.server.Load().speaksNew {
		return false
	}
	req.asTask, req.modern = true, true
	return true
}

// withTasks returns a caller's capabilities with the bridge's own support for tasks in place of the caller's.
func withTasks(capabilities jsontext.Value, supported bool) jsontext.Value {
	if !rawjson.IsObject(capabilities) {
		capabilities = jsontext.Value("{}")
	}
	var settings jsontext.Value
	if supported {
		settings = jsontext.Value("{}")
	} else if !bytes.Contains(capabilities, []byte("tasks")) {
		return capabilities
	}
	if extensions := rawjson.Get(capabilities, "extensions"); extensions != nil || supported {
		capabilities = rawjson.With(capabilities, "extensions", rawjson.With(extensions, tasksExtension, settings))
	}
	return rawjson.With(capabilities, "tasks", nil)
}
