package credential

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rotating"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/internal/userpath"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// provider gives the values of one setting that names a command or a file. It is safe for concurrent use.
type provider struct {
	setting string // as messages name it
	source  rotating.Source
	// parse returns what to send for the source's text. Its errors complete a sentence that starts with setting.
	parse func(text string) ([]value, error)

	latest atomic.Pointer[provided]
	mu     sync.Mutex // held while latest is replaced
}

// provided is what a provider gave at one time. It does not change.
type provided struct {
	raw    *rotating.Value
	values []value
	// history has the secrets of these values and of a few before them, which may still be valid. secrets joins them.
	history []secret.Redactor
	secrets secret.Redactor
}

// get returns the current values. refused, unless it is nil, is what the server has just turned down.
func (p *provider) get(ctx context.Context, refused *provided) (*provided, error) {
	var refusedRaw *rotating.Value
	if refused != nil {
		refusedRaw = refused.raw
	}
	raw, err := p.source.Get(ctx, refusedRaw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.setting, err)
	}
	if latest := p.latest.Load(); latest != nil && latest.raw == raw {
		return latest, nil
	}
	values, err := p.parse(raw.Text)
	if err != nil {
		// Unless it is refused, a command's output is kept, and a command that was mended would not run again.
		if command, ok := p.source.(*rotating.Command); ok {
			command.Forget(raw)
		}
		return nil, fmt.Errorf("%s %w", p.setting, err)
	}
	return p.publish(raw, values), nil
}

func (p *provider) publish(raw *rotating.Value, values []value) *provided {
	const mostRemembered = 4
	p.mu.Lock()
	defer p.mu.Unlock()
	next := &provided{raw: raw, values: values}
	latest := p.latest.Load()
	if latest != nil {
		next.history = latest.history
	}
	if latest == nil || latest.raw.Text != raw.Text {
		var own secret.Redactor
		for _, v := range values {
			own = own.Join(v.secrets())
		}
		next.history = append([]secret.Redactor{own}, next.history[:min(len(next.history), mostRemembered-1)]...)
	}
	for _, secrets := range next.history {
		next.secrets = next.secrets.Join(secrets)
	}
	p.latest.Store(next)
	return next
}

// secrets returns what must be hidden of a value. A Cookie header may be shown one cookie at a time.
func (v value) secrets() (secrets secret.Redactor) {
	if v.fills(spec.InHeader, "Cookie") {
		for _, cookie := range cookies(v.text) {
			secrets = secrets.Join(cookie.secrets())
		}
	}
	if v.isSecret {
		secrets = secrets.With(v.name, v.text)
	}
	return secrets
}

// newSource returns the command or the file that a setting names.
func newSource(opts *settings.API, setting, text string) (rotating.Source, error) {
	if setting == "credential-file" {
		return &rotating.File{Path: userpath.ExpandHome(text)}, nil
	}
	args, err := parse.SplitCommand(text)
	if err != nil {
		return nil, err
	}
	args[0] = userpath.ExpandHome(args[0])
	return opts.Commands.Pool.Share(text, &rotating.Command{Args: args, Dir: opts.Commands.Dir, Env: opts.Commands.Env}), nil
}

// addHeadersHelper adds a shell command that prints headers as a JSON object.
func (s *Set) addHeadersHelper(opts *settings.API) {
	if opts.HeadersHelper == "" {
		return
	}
	command := &rotating.Command{Script: opts.HeadersHelper, Dir: opts.Commands.Dir, Env: opts.Commands.Env}
	p := &provider{setting: s.name("headers-helper"), source: opts.Commands.Pool.Share("sh: "+opts.HeadersHelper, command), parse: parseHeaders}
	s.providers = append(s.providers, p)
	// Which headers it gives is not known before it has run.
	s.always = append(s.always, value{in: spec.InHeader, isSecret: true, setting: p.setting, provider: p})
}

func parseHeaders(text string) (values []value, err error) {
	var headers map[string]string
	if json.Unmarshal([]byte(text), &headers) != nil || headers == nil {
		return nil, errors.New(`must print one JSON object of strings and nothing else, as in {"Authorization": "Bearer ..."}`)
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		text := strings.TrimSpace(headers[name])
		name = http.CanonicalHeaderKey(name)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, errors.New("printed a header's name that HTTP does not allow")
		case httpclient.IsConnectionHeader(name):
			return nil, fmt.Errorf("cannot set %s, which belongs to the connection", name)
		case !httpguts.ValidHeaderFieldValue(text):
			return nil, fmt.Errorf("printed a line break or control character in the value of %s", name)
		}
		values = append(values, value{in: spec.InHeader, name: name, text: text, isSecret: secret.Is(name, text) || !secret.IsSettingName(name)})
	}
	return values, nil
}

// putValues sets values in a request that has a header of its own, in place of any with the same names.
func putValues(req *http.Request, values []value) {
	for _, v := range values {
		switch {
		case v.in == spec.InQuery:
			address := *req.URL
			address.RawQuery = withPair(address.RawQuery, "&", escape(v.name), escape(v.text))
			req.URL = &address
		case v.in == spec.InCookie:
			putCookie(req.Header, v.name, v.text)
		case v.name == "Cookie":
			putValues(req, cookies(v.text))
		default:
			req.Header.Set(v.name, v.text)
		}
	}
}

func putCookie(header http.Header, name, text string) {
	header.Set("Cookie", withPair(header.Get("Cookie"), "; ", name, text))
}

// withPair returns a query or a Cookie header in which name has that one value.
func withPair(list, separator, name, text string) string {
	others := slices.DeleteFunc(strings.Split(list, separator), func(pair string) bool {
		return pair == "" || strings.HasPrefix(pair, name+"=")
	})
	return strings.Join(append(others, name+"="+text), separator)
}
