package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"

	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/mediatype"
)

// This file words what went wrong with a call, and what to try.

const checkFirst = "check before sending it again."

// name returns a setting's name as the user wrote it.
func (p *Proxy) name(setting string) string { return p.opts.Name(setting) }

// cause puts an error in the words of the setting behind it, if there is one.
func (x *exchange) cause(ctx context.Context, err error) string {
	p := x.tool.proxy
	switch {
	case errors.Is(context.Cause(ctx), errSilence):
		return fmt.Sprintf("nothing moved for %v (%s)", p.opts.Timeout, p.name("timeout"))
	case errors.Is(context.Cause(ctx), errTimeout):
		return fmt.Sprintf("the time ran out after %v (%s)", p.opts.Timeout, p.name("timeout"))
	case ctx.Err() != nil:
		return "the call was cancelled"
	}
	return err.Error()
}

func (x *exchange) explainSend(ctx context.Context, err error) string {
	cause := x.cause(ctx, err)
	_, noToken := errors.AsType[*credential.TokenError](err)
	_, unsent := errors.AsType[*httpclient.NotSentError](err)
	tlsAdvice := x.tool.proxy.credentials.TLSAdvice(err)
	switch {
	case noToken && ctx.Err() != nil:
		return "Could not get an access token, since " + cause + ": " + err.Error()
	case noToken:
		return "Could not get an access token: " + cause
	case tlsAdvice != "" && unsent && x.redirects == 0:
		return "Nothing was sent: " + cause + "; " + tlsAdvice + "."
	case tlsAdvice != "":
		cause += "; " + tlsAdvice
	case unsent && x.redirects == 0:
		return fmt.Sprintf("Nothing was sent: %s. Check that the API is running at %s, or correct %s.", cause, httpclient.Origin(x.base), x.tool.proxy.name("upstream"))
	case ctx.Err() == nil && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)):
		cause = "the API closed the connection without an answer"
	}
	if x.tool.safe() {
		return "No reply: " + cause + "."
	}
	return "No reply: " + cause + ". The request may have taken effect, so " + checkFirst
}

func (x *exchange) explainRead(ctx context.Context, err error) string {
	text := "The reply could not be read to its end: " + x.cause(ctx, err) + "."
	switch {
	case x.notSaved != "":
		text = x.notSaved
	case errors.Is(err, buffer.ErrTooLong) && x.req.Save == nil && x.tool.proxy.files != nil:
		text = "The reply is longer than 64 MiB, which is the limit. Ask for less, or write it to a file with _save and no _jq."
	case errors.Is(err, buffer.ErrTooLong):
		text = "The reply is longer than 64 MiB, which is the limit. Ask for less, such as one page or range."
	case x.req.Save != nil:
		text += " Nothing was saved."
	}
	return text + x.wasReceived()
}

func (x *exchange) wasReceived() string {
	if x.tool.safe() {
		return ""
	}
	return " The API did receive the request: the status tells what it made of it."
}

// hiddenFailure explains a call that failed, or may have, though its status is below 400.
func (x *exchange) hiddenFailure(ctx context.Context, r *reply) string {
	isWrite, isRedirect := !x.tool.safe(), r.StatusCode/100 == 3
	switch {
	case r.uploadErr != nil:
		return "The request did not arrive whole: " + r.uploadErr.Error() + ". The API may have kept a part, so " + checkFirst
	case r.cutBy != nil && !x.isOpenStream(ctx, r):
		return x.explainRead(ctx, r.cutBy) + " The body is what had arrived."
	case errors.Is(x.notFollowed, httpclient.ErrTooManyRedirects):
		return fmt.Sprintf("Stopped after %d redirects.", httpclient.MaxRedirects)
	case isRedirect && isWrite && (r.StatusCode == http.StatusFound || r.StatusCode == http.StatusSeeOther || x.out.method != x.tool.op.Method):
		return "The API answered the write with a redirect, so it may not have been done; " + checkFirst
	case isRedirect && (isWrite || errors.Is(x.notFollowed, httpclient.ErrMethodChange)):
		return fmt.Sprintf("The API answered %d %s, and so has probably not done the write.", r.StatusCode, http.StatusText(r.StatusCode))
	case r.StatusCode/100 != 2 || !x.gotWebPage(r):
		return ""
	case isWrite:
		return "The reply is a web page and not the API's answer, so the write may not have been done; " + checkFirst
	case x.redirects > 0 && x.promisesJSON():
		return "The request was redirected to a web page, which is not the API's answer."
	}
	return ""
}

// isOpenStream reports whether a read of events was ended by the timeout, as such reads must be.
func (x *exchange) isOpenStream(ctx context.Context, r *reply) bool {
	return r.cutBy != nil && errors.Is(context.Cause(ctx), errTimeout) && x.tool.safe() && (r.isStream() || r.isSeries)
}

// gotWebPage reports a web page that the operation does not offer: a login, or a site's page for unknown paths.
func (x *exchange) gotWebPage(r *reply) bool {
	if !r.isWebPage(x.redirects > 0) || strings.Contains(x.out.header.Get("Accept"), "html") {
		return false
	}
	for _, media := range x.tool.op.Detail().Responses {
		if isHTMLType(mediatype.Essence(media.Type)) {
			return false
		}
	}
	return x.promisesJSON() || x.redirects > 0 && !x.tool.safe()
}

func (x *exchange) promisesJSON() bool {
	for _, media := range x.tool.op.Detail().Responses {
		if mediatype.IsJSON(mediatype.Essence(media.Type)) {
			return true
		}
	}
	return false
}

// advice says what to try next, if anything.
func (x *exchange) advice(ctx context.Context, r *reply) string {
	advice := x.statusAdvice(ctx, r)
	if r.StatusCode < http.StatusMultipleChoices || r.StatusCode == http.StatusNotModified {
		return advice
	}
	if login := x.access.LoginAdvice(r.Response); login != nil {
		return joinNonEmpty("\n", advice, "Login: "+login.Error())
	}
	return advice
}

func (x *exchange) statusAdvice(ctx context.Context, r *reply) string {
	p, status := x.tool.proxy, r.StatusCode
	switch {
	case x.isOpenStream(ctx, r):
		return fmt.Sprintf("The stream was still open after %v (%s). The body is what had arrived.", p.opts.Timeout, p.name("timeout"))
	case errors.Is(x.notFollowed, httpclient.ErrTooManyRedirects):
		return ""
	case x.notFollowed != nil:
		return fmt.Sprintf("The redirect was not followed, since %v. If the API has moved, correct %s; if it leads to a login, check the credentials.", x.notFollowed, p.name("upstream"))
	case status >= http.StatusBadRequest && x.out.method != x.tool.op.Method && !x.tool.safe():
		return "This status is that of the page that the write was redirected to. The write may have been done, so " + checkFirst
	case httpclient.IsRefusal(status):
		return x.auth.Hint(status)
	case status/100 != 3 && x.gotWebPage(r):
		return joinNonEmpty(" ", fmt.Sprintf("A web page answered in place of the API. Check that %s has the API's host and prefix, such as /v1, and whether a login is needed.", p.name("upstream")), p.prefixHint(x.tool.op))
	case status == http.StatusNotFound:
		return p.prefixHint(x.tool.op)
	}
	return ""
}
