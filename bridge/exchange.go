package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/client"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// A child may want something of the caller before it answers: the user's input, a model's reply, or
// roots. An old child sends a request and waits. A new one ends the call with an input_required
// result and wants it made again with the answers. This file lets either meet either kind of caller.

const (
	// maxRounds stops a child that asks without end.
	maxRounds = 100
	// answerKey is the name of the one question in an input_required result of the bridge's making.
	answerKey = "question"
)

// pausedCall is a call to an old child that waits for a new caller to come back with an answer.
type pausedCall struct {
	call     *client.Call
	question *client.Question
	release  func() // ends the hold that keeps the child running meanwhile
}

// ticket says whose request a paused call belongs to.
type ticket struct {
	owner   catalog.Owner
	request string
}

// exchange makes a call, or resumes a paused one, and relays the questions that the child asks during it.
func (conn *connection) exchange(ctx context.Context, out *client.Request) (catalog.Result, error) {
	req, pending := out.For, conn.child.bridge.calls
	if err := conn.client.PrepareFor(ctx, &req.Caller); err != nil {
		return catalog.Result{}, err
	}
	retry := req.Retry()
	if pending.Issued(retry.State) || !rawjson.IsAbsent(retry.State) && !conn.client.Modern(out) {
		paused, err := pending.Take(retry.State, conn.ticket(out))
		if err != nil {
			return catalog.Result{}, err
		}
		paused.release()
		answer := rawjson.Get(retry.Answers, answerKey)
		if !rawjson.IsObject(answer) && paused.question.Context().Err() == nil {
			return conn.pause(paused, out)
		}
		paused.call.Redirect(req)
		paused.question.Answer(answer, nil)
		return conn.follow(ctx, paused.call, out)
	}

	if declinedPage(retry.Answers) {
		return catalog.Result{}, fmt.Errorf("server %q did not carry out the request: the user did not open the page that it needs", conn.child.name)
	}
	return conn.callWithAnswers(ctx, out, retry)
}

// callWithAnswers makes a call. For an old caller it answers a new child's questions and calls again, until the child is done.
func (conn *connection) callWithAnswers(ctx context.Context, out *client.Request, retry catalog.Retry) (catalog.Result, error) {
	caller, params := &out.For.Caller, out.More
	defer func() { out.More = params }()
	for round := 0; ; round++ {
		if conn.client.Modern(out) {
			out.More = retry.AddTo(params)
		}
		result, err := conn.callOnce(ctx, out)
		if errors.Is(err, client.ErrNotSent) && round > 0 {
			return catalog.Result{}, conn.fault(conn.client.Err())
		}
		if err != nil || result.Type != catalog.InputRequired || caller.Modern() {
			return result, err
		}
		if round == maxRounds {
			return catalog.Result{}, fmt.Errorf("server %q asked for input more than %d times", conn.child.name, maxRounds)
		}
		// The retry points into the result, whose buffer is therefore not released.
		retry, err = gatherAnswers(ctx, caller, result.JSON)
		if err != nil {
			return catalog.Result{}, fmt.Errorf("server %q needs input that the client did not give: %s", conn.child.name, err.Error())
		}
	}
}

// callOnce makes one round of a call. A call that the child refused for its headers was not carried
// out, and is sent once more with the headers that its tool asks for now. So is one that needs a task.
func (conn *connection) callOnce(ctx context.Context, out *client.Request) (catalog.Result, error) {
	result, err := conn.startAndFollow(ctx, out)
	if out.Method == mcp.MethodToolsCall && hasCode(err, jsonrpc.HeaderMismatch) && conn.client.RefreshHeaders(ctx) == nil {
		result, err = conn.startAndFollow(ctx, out)
	}
	if conn.client.RetryAsTask(out, err) {
		result, err = conn.startAndFollow(ctx, out)
	}
	// These errors are about the bridge's own request. A caller would take them for faults of its own, and repeat the call.
	if hasCode(err, jsonrpc.HeaderMismatch) || hasCode(err, jsonrpc.UnsupportedVersion) {
		return catalog.Result{}, conn.fault(fmt.Errorf("refused the bridge's request, and did not carry it out: %s", err.Error()))
	}
	return result, err
}

func (conn *connection) startAndFollow(ctx context.Context, out *client.Request) (catalog.Result, error) {
	call, err := conn.client.Start(ctx, out)
	if err != nil {
		return catalog.Result{}, err
	}
	return conn.follow(ctx, call, out)
}

func hasCode(err error, code int) bool {
	failure, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && failure.Code == code
}

// follow waits for the end of a call, and passes on an old child's questions meanwhile.
func (conn *connection) follow(ctx context.Context, call *client.Call, out *client.Request) (catalog.Result, error) {
	var asking *sync.WaitGroup
	caller := &out.For.Caller
	for {
		question, result, err := call.Next(ctx)
		if question == nil {
			if asking != nil {
				asking.Wait()
			}
			return conn.finish(out, result, err)
		}
		refusal := checkCanAnswer(caller, question.Method, question.Params)
		switch {
		case refusal != nil:
			question.Answer(nil, refusal)
		case !caller.Modern():
			if asking == nil {
				asking = new(sync.WaitGroup)
			}
			peer, params := caller.Peer, withElicitationID(question.Method, question.Params)
			asking.Go(func() { question.Answer(peer.Ask(question.Context(), question.Method, params)) })
		case mcp.MethodRequiresNameHeader(out.Method): // the methods that may return input_required are the same three
			return conn.pause(pausedCall{call: call, question: question}, out)
		default:
			question.Answer(nil, fmt.Errorf("the client cannot be asked during %s", out.Method))
		}
	}
}

// finish turns the end of a call into what its caller gets.
func (conn *connection) finish(out *client.Request, result catalog.Result, err error) (catalog.Result, error) {
	if hasCode(err, jsonrpc.URLElicitationRequired) && out.For.Caller.Modern() {
		return conn.askToOpenPages(out, jsonrpc.AsError(err, jsonrpc.InternalError))
	}
	if err != nil {
		return catalog.Result{}, conn.fault(err)
	}
	if !out.For.Caller.Modern() && !slices.Contains([]string{"", "complete", catalog.InputRequired}, result.Type) {
		result.Buffer.Release() // an old caller would ignore the type, and take the result for a success
		return catalog.Result{}, fmt.Errorf("server %q gave a result of the unknown type %.100q; the call may have been carried out", conn.child.name, result.Type)
	}
	if err := out.For.Reserve(len(result.JSON)); err != nil {
		result.Buffer.Release()
		return catalog.Result{}, fmt.Errorf("server %q carried out the call, but its result had to be dropped: %s", conn.child.name, err.Error())
	}
	return result, nil
}

// pause puts an old child's question to a new caller. The call goes on running in the child.
func (conn *connection) pause(paused pausedCall, out *client.Request) (catalog.Result, error) {
	paused.call.Redirect(&catalog.Request{Caller: catalog.Caller{ID: out.For.Caller.ID, Session: out.For.Caller.Session}})
	conn.child.hold()
	paused.release = sync.OnceFunc(conn.child.release)
	abandon := func() {
		paused.call.Cancel()
		paused.release()
	}
	state, err := conn.child.bridge.calls.Put(paused, conn.ticket(out), out.Timeout, abandon)
	if err != nil {
		abandon()
		return catalog.Result{}, err
	}
	question := inputRequest(paused.question.Method, paused.question.Params)
	return inputRequiredResult(rawjson.With(nil, answerKey, question), state), nil
}

func (conn *connection) ticket(out *client.Request) ticket {
	return ticket{out.For.Caller.Owner(), fmt.Sprintf("%q %s %s", conn.child.name, out.Method, out.Name)}
}
