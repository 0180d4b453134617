package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/snapshot"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// A client's errors wrap one of these where it applies. Their text already says what to try.
var (
	ErrToken          = errors.New("the token was refused")
	ErrUnknownVersion = errors.New("unknown version")
	ErrUnreachable    = errors.New("cannot reach Core")
)

var errNotFound = errors.New("not found")

// Client reads from one Core. The token goes to that origin and no other.
type Client struct {
	URL   string
	Token string
	// Naming says what messages call a setting, as that of settings.API does. It may be nil.
	Naming func(setting string) string
}

func (c Client) name(setting string) string { return (&settings.API{Naming: c.Naming}).Name(setting) }

// Application returns the application and its versions, lowest first.
func (c Client) Application(ctx context.Context) (*Application, error) {
	base, err := c.base()
	if err != nil {
		return nil, err
	}
	data, err := c.get(ctx, base, applicationPath)
	if err != nil && !errors.Is(err, errNotFound) {
		return nil, err
	}
	var application Application
	if json.Unmarshal(data, &application) != nil || application.Versions == nil {
		return nil, fmt.Errorf("%s does not answer as a Core does; check %s, which is the address that `duckfly-mcp core` prints", httpclient.Public(base), c.name("core-url"))
	}
	slices.SortFunc(application.Versions, func(a, b Version) int { return cmp.Compare(a.Number, b.Number) })
	return &application, nil
}

// Fetch returns a version, or the main one for 0. The application's URL, if
// it has one, is the API's first server.
func (c Client) Fetch(ctx context.Context, version int) (*spec.API, error) {
	base, err := c.base()
	if err != nil {
		return nil, err
	}
	application, err := c.Application(ctx)
	if err != nil {
		return nil, err
	}
	version = cmp.Or(version, application.MainVersion)
	data, err := c.get(ctx, base, versionsPath+strconv.Itoa(version))
	if errors.Is(err, errNotFound) {
		return nil, fmt.Errorf("%w %d: Core at %s has %s; choose one with %s",
			ErrUnknownVersion, version, httpclient.Public(base), cmp.Or(application.numbers(), "none"), c.name("version"))
	}
	if err != nil {
		return nil, err
	}
	api, err := snapshot.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("cannot read version %d from Core at %s: %w", version, httpclient.Public(base), err)
	}
	api.Title = cmp.Or(api.Title, application.Name)
	if baseURL := withoutCredentials(application.URL); baseURL != "" && firstServer(api) != baseURL {
		api.Servers = slices.Insert(api.Servers, 0, spec.Server{URL: baseURL})
	}
	return api, nil
}

func withoutCredentials(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimRight(httpclient.Public(u).String(), "/")
}

func (c Client) base() (*url.URL, error) {
	base := httpclient.ParseWebURL(strings.TrimSpace(c.URL))
	if base == nil {
		return nil, fmt.Errorf("%s is not an http or https URL; write it as https://core.example.com", c.name("core-url"))
	}
	return base, nil
}

func (c Client) get(ctx context.Context, base *url.URL, path string) ([]byte, error) {
	token := strings.TrimSpace(c.Token)
	if !validToken(token) {
		return nil, fmt.Errorf("%w: it is empty, or has a line break or another control character; check %s", ErrToken, c.name("token"))
	}
	client := fetch.Client{Home: base, Header: http.Header{"Authorization": {"Bearer " + token}}}
	data, _, err := client.Get(ctx, base.JoinPath(path))
	status, answered := errors.AsType[*fetch.StatusError](err)
	where := httpclient.Public(base)
	switch {
	case err == nil || ctx.Err() != nil:
		return data, err
	case errors.Is(err, fetch.ErrTooLarge):
		return nil, fmt.Errorf("cannot read the answer of Core at %s: %w", where, err)
	case answered && status.Elsewhere != nil:
		return nil, fmt.Errorf("%w at %s: it redirects to %s, which is not given the token; if that is your Core, name it in %s",
			ErrUnreachable, where, status.Elsewhere, c.name("core-url"))
	case answered && httpclient.IsRefusal(status.Code):
		return nil, fmt.Errorf("%w by Core at %s; check %s, or ask for the current one", ErrToken, where, c.name("token"))
	case answered && status.Code == http.StatusNotFound:
		return nil, errNotFound
	default:
		return nil, fmt.Errorf("%w at %s: %w; check %s and that Core is running, or work offline with %s",
			ErrUnreachable, where, err, c.name("core-url"), c.name("from-snapshot"))
	}
}
