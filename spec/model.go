// Package spec reads Swagger 2.0 and OpenAPI 3 documents into one plain model.
//
// Reading is lazy and lenient. One pass indexes the operations; parameters,
// bodies and references are read when first asked for. A flaw costs only the
// part that has it, and leaves a [Warning].
//
// Everything here is safe for concurrent use, and nothing that is returned may
// be modified.
package spec

import "slices"

// API is an HTTP API, whatever it was read from.
type API struct {
	Title       string `json:"title,omitempty"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	// Servers may be empty.
	Servers []Server `json:"servers,omitempty"`
	// Tags holds the declared tags, then those that operations only use.
	Tags            []Tag            `json:"tags,omitempty"`
	SecuritySchemes []SecurityScheme `json:"securitySchemes,omitempty"`
	// Prompts and Resources are the declared ones only.
	Prompts   []Prompt   `json:"prompts,omitempty"`
	Resources []Resource `json:"resources,omitempty"`
	// Operations are in document order.
	Operations []*Operation `json:"-"`

	files    []string
	foundAt  string
	source   source
	warnings *warnings
}

// Files returns the paths of the local files that the document consists of, and of its overlays.
// A snapshot's own path is not among them.
func (a *API) Files() []string { return slices.Clone(a.files) }

// FoundAt returns the URL of the document if [Load] was given a site or a page and found it there.
// It is empty otherwise. It is meant to be shown, so it has no credentials.
func (a *API) FoundAt() string { return a.foundAt }

// Server is a base URL, with its variables at their defaults.
type Server struct {
	// URL has no final slash. It is absolute unless a local document gave no
	// host; then it is a path such as "/api/v1".
	URL         string `json:"url"`
	Description string `json:"description,omitempty"`
}

// Tag names a group of operations.
type Tag struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Operation is one method on one path.
type Operation struct {
	// ID is the operationId as written. It may be empty or repeated. Where one
	// description stands for several methods, each adds its own, as in "proxy_get".
	ID string `json:"id,omitempty"`
	// Method is upper case for the standard methods, and as written for others.
	Method string `json:"method"`
	// Path starts with a slash and has no query or fragment. Each {name} in it
	// is a path parameter of the operation's [Detail].
	Path string `json:"path"`
	// Query is the fixed query that some documents write into a path key, as
	// written and without its "?". Every request carries it.
	Query string `json:"query,omitempty"`
	// Fragment is what follows "#" in the path key. It is never sent; it only
	// tells apart operations that share a method and a path.
	Fragment    string   `json:"fragment,omitempty"`
	Summary     string   `json:"summary,omitempty"`
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Deprecated  bool     `json:"deprecated,omitzero"`
	// ReadOnly is set by "x-mcp-read-only": true, for an operation that only reads whatever its method.
	ReadOnly bool `json:"readOnly,omitzero"`
	// Writes is set by "x-mcp-read-only": false, for an operation that changes something though its method is safe.
	Writes bool `json:"writes,omitzero"`
	// Hidden is set by "x-mcp": false, for an operation that must not become a tool.
	Hidden bool `json:"hidden,omitzero"`
	// Paging is nil unless "x-mcp-paging" or a vendor's extension states how the operation pages.
	Paging *PagingRule `json:"paging,omitzero"`
	// Servers are the operation's own (the endpoint's domain), and PathServers
	// its path item's (the route's domain). Neither is inherited.
	Servers     []Server `json:"servers,omitempty"`
	PathServers []Server `json:"pathServers,omitempty"`

	detail func() *Detail
}

// Detail reads the rest of the operation on first use. It is never nil.
func (o *Operation) Detail() *Detail {
	if o.detail == nil {
		return &Detail{}
	}
	return o.detail()
}

// String returns the method and the path, with any query and fragment.
func (o *Operation) String() string {
	s := o.Method + " " + o.Path
	if o.Query != "" {
		s += "?" + o.Query
	}
	if o.Fragment != "" {
		s += "#" + o.Fragment
	}
	return s
}

// Detail is what it takes to call an operation.
type Detail struct {
	// Parameters are the path item's and the operation's, merged. No two have
	// the same name and location.
	Parameters []Parameter `json:"parameters,omitempty"`
	// Body is nil if the operation takes none.
	Body *Body `json:"body,omitzero"`
	// Responses are the media types of the success responses, without repeats:
	// lowest status first, then in document order.
	Responses []Media `json:"responses,omitempty"`
	// Security lists alternatives, of which a request should satisfy one. The
	// document's default is already applied. An empty alternative means that
	// credentials are optional, and an empty list that none are asked for.
	Security []Requirement `json:"security,omitempty"`
	// Incomplete is set if the source has parameters that could not be read.
	Incomplete bool `json:"incomplete,omitzero"`
}

// Location is the part of a request that carries a parameter or an API key.
type Location string

// The locations. InQueryString is the whole query as one value.
const (
	InPath        Location = "path"
	InQuery       Location = "query"
	InQueryString Location = "querystring"
	InHeader      Location = "header"
	InCookie      Location = "cookie"
)

// Style is how a value is written into a request.
type Style string

// The styles of OpenAPI 3.2, and StyleTabDelimited for Swagger's "tsv".
const (
	StyleSimple         Style = "simple"
	StyleLabel          Style = "label"
	StyleMatrix         Style = "matrix"
	StyleForm           Style = "form"
	StyleSpaceDelimited Style = "spaceDelimited"
	StylePipeDelimited  Style = "pipeDelimited"
	StyleTabDelimited   Style = "tabDelimited"
	StyleDeepObject     Style = "deepObject"
	StyleCookie         Style = "cookie"
)

// Parameter is an input outside the body.
type Parameter struct {
	Name        string   `json:"name"`
	In          Location `json:"in"`
	Description string   `json:"description,omitempty"`
	// Required is always true in the path.
	Required   bool `json:"required,omitzero"`
	Deprecated bool `json:"deprecated,omitzero"`
	// AllowEmpty is the document's allowEmptyValue.
	AllowEmpty bool `json:"allowEmpty,omitzero"`
	// Style and Explode have their defaults filled in. The delimited styles
	// also occur in paths and headers, since Swagger allows that.
	Style         Style `json:"style"`
	Explode       bool  `json:"explode,omitzero"`
	AllowReserved bool  `json:"allowReserved,omitzero"`
	// ContentType, if set, is the media type that the value is written in, in
	// place of Style. Encoding then applies as it does to a body.
	ContentType string              `json:"contentType,omitempty"`
	Encoding    map[string]Encoding `json:"encoding,omitempty"`
	// MultiSegment marks a path parameter whose slashes are sent as slashes.
	MultiSegment bool   `json:"multiSegment,omitzero"`
	Schema       Schema `json:"schema,omitzero"`
}

// Body is a request body.
type Body struct {
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitzero"`
	// Media is in document order, and never empty.
	Media []Media `json:"media"`
}

// Media is one form of a request or response body. Swagger's files appear as
// {"type":"string","format":"binary"}.
type Media struct {
	// Type is as written: it may have parameters, or be a range such as "*/*".
	Type string `json:"type"`
	// Schema is of the whole content. A sequence with an itemSchema is an array of those.
	Schema Schema `json:"schema,omitzero"`
	PartEncodings
}

// PartEncodings says how the fields of a form, or the parts of a multipart body, are written.
type PartEncodings struct {
	// Encoding is by property name, for a value that is an object.
	Encoding map[string]Encoding `json:"encoding,omitempty"`
	// PrefixEncoding is by position, for a value that is an array. ItemEncoding,
	// if it is not nil, applies to the items after those.
	PrefixEncoding []Encoding `json:"prefixEncoding,omitempty"`
	ItemEncoding   *Encoding  `json:"itemEncoding,omitzero"`
}

// Encoding says how one property of a form or multipart body is written.
type Encoding struct {
	// ContentType may be a comma-separated list, or a range.
	ContentType string `json:"contentType,omitempty"`
	// Style is empty if the document gives none of style, explode and
	// allowReserved. Otherwise all three have their defaults filled in.
	Style         Style `json:"style,omitempty"`
	Explode       bool  `json:"explode,omitzero"`
	AllowReserved bool  `json:"allowReserved,omitzero"`
	// PartEncodings applies within a part that is itself multipart.
	PartEncodings
}

// Requirement lists the security schemes that a request uses together.
type Requirement []SchemeUse

// SchemeUse names a security scheme, which the document may have left undefined.
type SchemeUse struct {
	Scheme string   `json:"scheme"`
	Scopes []string `json:"scopes,omitempty"`
}

// SchemeType is the kind of a security scheme.
type SchemeType string

// The kinds of security scheme. Swagger's "basic" is SchemeHTTP.
const (
	SchemeAPIKey    SchemeType = "apiKey"
	SchemeHTTP      SchemeType = "http"
	SchemeOAuth2    SchemeType = "oauth2"
	SchemeOpenID    SchemeType = "openIdConnect"
	SchemeMutualTLS SchemeType = "mutualTLS"
)

// SecurityScheme is a way to give the API credentials.
type SecurityScheme struct {
	// Name is what requirements and --credential call it.
	Name        string     `json:"name"`
	Type        SchemeType `json:"type"`
	Description string     `json:"description,omitempty"`
	// In and Parameter say where an API key goes, and under what name.
	In        Location `json:"in,omitempty"`
	Parameter string   `json:"parameter,omitempty"`
	// HTTPScheme is lower case, such as "basic" or "bearer".
	HTTPScheme string `json:"httpScheme,omitempty"`
	// TokenURL is that of the OAuth2 client-credentials flow, if there is one.
	TokenURL string `json:"tokenUrl,omitempty"`
	// Flows are the OAuth2 flows that act for a user.
	Flows OAuthFlows `json:"flows,omitzero"`
	// MetadataURL is an openIdConnectUrl or an oauth2MetadataUrl.
	MetadataURL string `json:"metadataUrl,omitempty"`
}

// Prompt is a prompt that the source declares. See [Prompt.Render].
type Prompt struct {
	Name        string           `json:"name"`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Arguments   []PromptArgument `json:"arguments,omitempty"`
	Messages    []Message        `json:"messages"`
}

// PromptArgument is a value that {{name}} stands for in a prompt's messages.
type PromptArgument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitzero"`
}

// Message is one turn of a prompt. Role is "user" or "assistant".
type Message struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// Resource is a resource that the source declares. It is binary if Blob is
// not nil, and text otherwise.
type Resource struct {
	URI         string `json:"uri"`
	Name        string `json:"name"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	MIMEType    string `json:"mimeType,omitempty"`
	Text        string `json:"text,omitempty"`
	Blob        []byte `json:"blob,omitzero"`
}

// Warning reports a flaw in the source, and what it cost.
type Warning struct {
	// Where is an operation ("GET /pets") or a place ("#/components/schemas/Pet").
	Where   string `json:"where"`
	Message string `json:"message"`
	// Skipped is set if the flaw cost a whole operation or path.
	Skipped bool `json:"skipped,omitzero"`
}

func (w Warning) String() string { return w.Where + ": " + w.Message }
