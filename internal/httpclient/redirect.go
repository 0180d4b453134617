package httpclient

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// MaxRedirects is how many redirects one request follows.
const MaxRedirects = 10

// Why a redirect is not followed. A [RedirectError] wraps one of these.
var (
	ErrTooManyRedirects = fmt.Errorf("there were more than %d redirects", MaxRedirects)
	ErrDowngrade        = errors.New("it leads to plain HTTP")
	ErrOtherOrigin      = errors.New("it leads to another origin")
	ErrMethodChange     = errors.New("it would turn the request into a GET")
)

// RedirectError is a redirect that was not followed.
type RedirectError struct {
	Status int
	Target *url.URL // without its credentials
	Reason error
}

func (e *RedirectError) Error() string {
	return fmt.Sprintf("the redirect (%d) to %s was not followed, since %v", e.Status, e.Target, e.Reason)
}

func (e *RedirectError) Unwrap() error { return e.Reason }

// Redirects is the redirect rule. Its zero value stays on the request's origin, so that credentials
// do too. No setting allows a step to plain HTTP, or a GET that would hide a write that was not done.
type Redirects struct {
	// AnyOrigin is for requests that carry no credentials, or whose sender removes them at each step.
	AnyOrigin bool
	// KeepMethod also refuses the GET that fetches the outcome of a write.
	KeepMethod bool
}

// IsRedirect reports whether a status asks for the request to go elsewhere.
func IsRedirect(status int) bool {
	return http.StatusMovedPermanently <= status && status <= http.StatusSeeOther || keepsMethod(status)
}

// IsRefusal reports whether a status refuses the request's credentials, or asks for some.
func IsRefusal(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

func keepsMethod(status int) bool {
	return status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// Next returns the method with which to ask target, or a [RedirectError]. status is the redirect that
// answered req, and followed counts those before it.
func (r Redirects) Next(req *http.Request, status int, target *url.URL, followed int) (method string, err error) {
	// After a 303, and by custom after a POST's 302, the write is done and target has its outcome.
	seeOther := status == http.StatusSeeOther || status == http.StatusFound && req.Method == http.MethodPost
	method = req.Method
	if seeOther && method != http.MethodHead {
		method = http.MethodGet
	}
	var reason error
	switch {
	case IsDowngrade(req.URL, target):
		reason = ErrDowngrade
	case !r.AnyOrigin && !SameOrigin(req.URL, target):
		reason = ErrOtherOrigin
	case !IsSafe(req.Method) && !keepsMethod(status) && (!seeOther || r.KeepMethod):
		reason = ErrMethodChange
	case followed >= MaxRedirects:
		reason = ErrTooManyRedirects
	default:
		return method, nil
	}
	return "", &RedirectError{status, Public(target), reason}
}

// Check is the rule as an http.Client's CheckRedirect.
func (r Redirects) Check(next *http.Request, via []*http.Request) error {
	next.Header.Del("Referer") // net/http puts the last URL there, with its query
	_, err := r.Next(via[len(via)-1], next.Response.StatusCode, next.URL, len(via)-1)
	return err
}

// Client returns a client that sends through t, and follows the redirects that rule allows. Its
// errors name the URL with its query: pass them through [WithoutURL].
func (t *Transport) Client(rule Redirects) *http.Client {
	return &http.Client{Transport: t, CheckRedirect: rule.Check}
}
