package metatools

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/base64"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	// maxInlineMedia bounds an image or audio, which a client shows as such and not as Base64 text.
	maxInlineMedia = 4 << 20
	// firstRevisionWithLinks is the revision of MCP that added resource links. Older clients reject them.
	firstRevisionWithLinks = "2025-06-18"

	fileFilterError = "the reply is a file, which _jq cannot filter"
)

// file is a reply that is not text.
type file struct {
	data      []byte
	mediaType string
	id        string // of the kept result, if the file is not given inline
}

// mediaKind returns "image" or "audio", or "" for any other file.
func (f file) mediaKind() string {
	if kind, _, _ := strings.Cut(f.mediaType, "/"); kind == "image" || kind == "audio" {
		return kind
	}
	return ""
}

// fits reports whether the file may be given inline, where room bytes of the budget are left.
func (f file) fits(room int) bool {
	const framing = 200 // the file's description and the members of its block
	return f.mediaKind() != "" && len(f.data) <= maxInlineMedia || base64.StdEncoding.EncodedLen(len(f.data))+framing <= room
}

// appendBlock appends the file as an image, audio or embedded resource.
func (f file) appendBlock(dst []byte, uri string) []byte {
	kind := f.mediaKind()
	if kind == "" {
		dst = append(dst, `{"type":"resource","resource":`...)
		return append(f.appendResource(dst, uri), '}')
	}
	dst = rawjson.AppendText(append(dst, '{'), "type", kind)
	return f.appendData(dst, "data")
}

func (f file) appendResource(dst []byte, uri string) []byte {
	dst = rawjson.AppendText(append(dst, '{'), "uri", uri)
	return f.appendData(dst, "blob")
}

// appendData ends an open object with the file's media type and its bytes.
func (f file) appendData(dst []byte, name string) []byte {
	dst = rawjson.AppendText(dst, "mimeType", f.mediaType)
	dst = rawjson.AppendMember(dst, name, []byte(`"`))
	dst = slices.Grow(dst, base64.StdEncoding.EncodedLen(len(f.data))+len(`"}}]}`))
	end := len(dst) + base64.StdEncoding.EncodedLen(len(f.data))
	base64.StdEncoding.Encode(dst[len(dst):end], f.data)
	return append(dst[:end], `"}`...)
}

// describeFile returns the value of a result's "file".
func (l *Layer) describeFile(f file) jsontext.Value {
	return rawjson.Marshal(struct {
		ContentType string `json:"contentType"`
		Bytes       int    `json:"bytes"`
		URI         string `json:"uri,omitempty"`
	}{f.mediaType, len(f.data), l.fileURI(f.id)})
}

// addLink adds a resource link to a kept file, if the caller's revision has them.
func (d *delivery) addLink(e *envelope, f file) {
	if revision := d.req.Caller.Revision; revision != "" && revision < firstRevisionWithLinks {
		return
	}
	link := rawjson.Marshal(struct {
		Type     string `json:"type"`
		URI      string `json:"uri"`
		Name     string `json:"name"`
		MIMEType string `json:"mimeType"`
		Size     int    `json:"size"`
	}{"resource_link", d.layer.fileURI(f.id), f.id, f.mediaType, len(f.data)})
	e.addBlock(link)
	e.linkBytes += len(link)
}

const idPlaceholder = "{id}"

// fileURI returns the resource of a kept result, or "" for no id.
func (l *Layer) fileURI(id string) string {
	if id == "" {
		return ""
	}
	return strings.TrimSuffix(l.files.Name, idPlaceholder) + id
}

// filesTemplate serves kept results as resources. The random host tells its URIs from those of a
// child that is another duckfly-mcp.
func (l *Layer) filesTemplate() *catalog.Entry {
	base := "result://" + strings.ToLower(rand.Text()[:6]) + "/"
	read := func(_ context.Context, req *catalog.Request) (catalog.Result, error) {
		item, err := l.keptItem(req, strings.TrimPrefix(req.Name, base))
		if err != nil {
			return catalog.Result{}, catalog.ResourceNotFound(req.Name, "%v", err)
		}
		if err := req.Reserve(base64.StdEncoding.EncodedLen(len(item.Data))); err != nil {
			return catalog.Result{}, err
		}
		f := file{data: item.Data, mediaType: item.MediaType}
		if f.mediaType == "" {
			f.mediaType = "application/json"
		}
		contents := f.appendResource([]byte(`{"contents":[`), req.Name)
		return catalog.Result{JSON: append(contents, "]}"...)}, nil
	}
	return &catalog.Entry{Name: base + idPlaceholder, Unlisted: true, Definition: catalog.Static(nil), Handle: read}
}
