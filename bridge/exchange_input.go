package bridge

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/client"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// This file translates a child's questions between revision 2026-07-28 and the older ones.

// pageKeyPrefix starts the names of the questions that stand for an old child's error -32042.
const pageKeyPrefix = "duckfly-page-"

// inputRequiredResult asks a new caller the questions in requests. state may be nil.
func inputRequiredResult(requests, state jsontext.Value) catalog.Result {
	result := rawjson.With([]byte(`{"resultType":"`+catalog.InputRequired+`"}`), "inputRequests", requests)
	return catalog.Result{JSON: rawjson.With(result, "requestState", state), Type: catalog.InputRequired}
}

// inputRequest is an old child's question as a new caller takes it.
func inputRequest(method string, params jsontext.Value) jsontext.Value {
	if isURLElicitation(method, params) {
		params = rawjson.With(params, "elicitationId", nil)
	}
	return rawjson.With(rawjson.With(nil, "method", rawjson.AppendString(nil, method)), "params", params)
}

func isURLElicitation(method string, params jsontext.Value) bool {
	return method == string(mcp.MethodElicitationCreate) && rawjson.String(rawjson.Get(params, "mode")) == "url"
}

// withElicitationID adds the id that revision 2025-11-25 requires of a URL elicitation, and that a new child does not send.
func withElicitationID(method string, params jsontext.Value) jsontext.Value {
	if !isURLElicitation(method, params) || rawjson.IsString(rawjson.Get(params, "elicitationId")) {
		return params
	}
	return rawjson.With(params, "elicitationId", rawjson.AppendString(nil, rand.Text()))
}

// askToOpenPages translates error -32042, by which an old child says that the user must open some pages
// before it can do the work. A new caller must not get that code. It is asked to open the pages and call
// again or, if it cannot be asked, is told their URLs.
func (conn *connection) askToOpenPages(out *client.Request, failure *jsonrpc.Error) (catalog.Result, error) {
	const method = string(mcp.MethodElicitationCreate)
	canAsk := mcp.MethodRequiresNameHeader(out.Method)
	var requests jsontext.Value
	var pages []string
	for params := range rawjson.Elements(rawjson.Get(failure.Data, "elicitations")) {
		canAsk = canAsk && isURLElicitation(method, params) && checkCanAnswer(&out.For.Caller, method, params) == nil
		requests = rawjson.With(requests, pageKeyPrefix+strconv.Itoa(len(pages)), inputRequest(method, params))
		pages = append(pages, fmt.Sprintf("\n%s %s", rawjson.Text(rawjson.Get(params, "message")), rawjson.Text(rawjson.Get(params, "url"))))
	}
	if canAsk && requests != nil {
		return inputRequiredResult(requests, nil), nil
	}
	return catalog.Result{}, fmt.Errorf("server %q did not carry out the request, since the user must first open a page: %s%s",
		conn.child.name, failure.Message, strings.Join(pages, ""))
}

// declinedPage reports whether the user has turned down a page of askToOpenPages.
func declinedPage(answers jsontext.Value) bool {
	for key, answer := range rawjson.Members(answers) {
		if strings.HasPrefix(key, pageKeyPrefix) && rawjson.String(rawjson.Get(answer, "action")) != "accept" {
			return true
		}
	}
	return false
}

// gatherAnswers puts a new child's questions to an old caller, one after another.
func gatherAnswers(ctx context.Context, caller *catalog.Caller, result jsontext.Value) (catalog.Retry, error) {
	retry := catalog.Retry{State: rawjson.Get(result, "requestState")}
	for key, question := range rawjson.Members(rawjson.Get(result, "inputRequests")) {
		method, params := rawjson.String(rawjson.Get(question, "method")), rawjson.Get(question, "params")
		if err := checkCanAnswer(caller, method, params); err != nil {
			return retry, err
		}
		answer, err := caller.Peer.Ask(ctx, method, withElicitationID(method, params))
		if err != nil {
			return retry, err
		}
		retry.Answers = rawjson.With(retry.Answers, key, answer)
	}
	return retry, nil
}

// checkCanAnswer returns an error for a question that the caller has not declared it can answer.
func checkCanAnswer(caller *catalog.Caller, method string, params jsontext.Value) error {
	var needed []string
	switch mcp.MCPMethod(method) {
	case mcp.MethodElicitationCreate:
		needed = []string{"elicitation"}
		if isURLElicitation(method, params) {
			needed = append(needed, "url")
		} else if rawjson.Get(caller.Capabilities, "elicitation", "url") != nil {
			needed = append(needed, "form") // forms are implied only for a caller that names no mode
		}
	case mcp.MethodSamplingCreateMessage:
		needed = []string{"sampling"}
	case mcp.MethodListRoots:
		needed = []string{"roots"}
	}
	if needed == nil || rawjson.IsAbsent(rawjson.Get(caller.Capabilities, needed...)) || caller.Peer == nil && !caller.Modern() {
		return jsonrpc.Errorf(jsonrpc.MethodNotFound, "the client does not support %s", method)
	}
	return nil
}
