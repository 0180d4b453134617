package metatools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/folder"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/excerpt"
)

// saving writes the reply of one call to a file, in place of giving it to the caller.
type saving struct {
	// delivery has the call's filter, and keeps what the file does not hold of a write's reply.
	delivery
	draft *folder.Draft
	// ownsDraft is false for the file of Request.Save, which its maker closes.
	ownsDraft bool
	// isDryRun does all but give the file its name.
	isDryRun bool

	// saved describes the file, once it is whole.
	saved jsontext.Value
	// shape is that of a reply in which the filter found nothing.
	shape jsontext.Value
}

// startSaving sets c.saving if the call asks for a file. It checks the name, and takes the call's filter
// for itself. Close c.saving in the end.
func (l *Layer) startSaving(req *catalog.Request, c *toolCall) error {
	draft := req.Save
	switch {
	case c.save == "" && draft == nil:
		return nil
	case c.save == "":
	case draft != nil:
		return fmt.Errorf("the call already has a file to go to, so leave out %s", saveArgument)
	case l.opts.Files == nil:
		return fmt.Errorf("%s works only on a server that was given a folder with %s", saveArgument, l.settingName("files"))
	default:
		var err error
		draft, err = l.opts.Files.Create(c.save)
		if err != nil {
			return fmt.Errorf("%s: %w", saveArgument, err)
		}
	}
	isWrite := c.entry != nil && !c.entry.Tool.ReadOnly
	c.saving = &saving{
		delivery: delivery{layer: l, req: req, filter: c.filter, budget: l.budget(nil), isWrite: isWrite},
		draft:    draft, ownsDraft: req.Save == nil,
	}
	c.filter = nil
	return nil
}

// close does nothing to a nil saving.
func (s *saving) close() {
	if s != nil && s.ownsDraft {
		s.draft.Close()
	}
}

// invoke makes the call, and saves its reply if that is asked for and the call succeeds.
func (c *toolCall) invoke(ctx context.Context, req *catalog.Request) (catalog.Result, error) {
	s := c.saving
	if s == nil {
		return req.Invoke(ctx, c.entry, c.args)
	}
	inner := *req
	inner.Save = nil
	if s.filter == nil {
		inner.Save = s.draft
	}
	result, err := inner.Invoke(ctx, c.entry, c.args)
	switch {
	case err != nil || result.IsError || result.Type == catalog.InputRequired:
		return result, err
	case result.Reply != nil:
		return s.saveReply(ctx, result, c.entry.Tool.Method), nil
	}
	return s.saveMCP(ctx, result), nil
}

// saveReply changes the result of an API's operation. One that cannot be saved keeps its body, and becomes an error.
func (s *saving) saveReply(ctx context.Context, result catalog.Result, method string) catalog.Result {
	reply := result.Reply
	var whole jsontext.Value
	var err error
	switch {
	case reply.IsSaved:
		err = s.finish(reply.MediaType)
		if err != nil && s.draft.Size() <= jsonrpc.MaxMessageBytes {
			reply.Body, _ = io.ReadAll(s.draft.Content()) // the error that is reported is the first
			reply.Kind = catalog.FileBody
		}
	case reply.Status/100 != 2:
		err = fmt.Errorf("the API answered %d %s", reply.Status, http.StatusText(reply.Status))
	case len(reply.Body) == 0 && (reply.Status != http.StatusOK || method == http.MethodHead):
		err = errors.New("it has no body")
	case reply.Kind == catalog.FileBody:
		err = s.saveFile(file{data: reply.Body, mediaType: reply.MediaType})
	case s.filter == nil:
		err = s.write(reply.Body, "")
	default:
		whole = replyValue(reply)
		err = s.saveValue(ctx, whole)
	}
	e := newEnvelope(reply.Head, false)
	s.report(&e, err)
	if err == nil && s.mayDrop(&e, whole) {
		reply.Body = nil
	}
	reply.Head = slices.Concat(e.head, []byte("}"))
	result.IsError = e.isError
	return result
}

// saveMCP saves a child's first file, or with a filter or no file its body. What is left follows the report.
func (s *saving) saveMCP(ctx context.Context, result catalog.Result) catalog.Result {
	defer result.Buffer.Release()
	parts := splitResult(result.JSON, noLimit)
	blocks := slices.Concat(parts.media, parts.files)
	body := parts.takeBody()
	e := newEnvelope(nil, false)
	e.meta = parts.meta
	var err error
	if s.filter == nil && len(blocks) > 0 {
		var f file
		f, err = decodeBlock(blocks[0])
		if err == nil {
			err = s.saveFile(f)
		}
		if err == nil {
			blocks = blocks[1:]
		}
		s.report(&e, err)
	} else {
		err = s.saveValue(ctx, body)
		s.report(&e, err)
		if err == nil && s.mayDrop(&e, body) {
			body = nil
		}
	}
	for _, block := range blocks {
		e.addBlock(block)
	}
	if other := parts.other(); other != nil {
		e.add("other", other)
	}
	e.body = body
	return e.result()
}

// mayDrop reports whether the caller can do without a body that was saved. If the file has only a
// filter's output, a write's whole body is kept first.
func (s *saving) mayDrop(e *envelope, whole jsontext.Value) bool {
	if !s.isWrite || s.filter == nil {
		return true
	}
	s.resultID = s.keep(whole, "")
	e.addText("result", s.resultID)
	return s.resultID != ""
}

// report adds the outcome to a result.
func (s *saving) report(e *envelope, err error) {
	if err == nil {
		e.add("saved", s.saved)
		return
	}
	text := "The reply was not saved: " + err.Error() + "."
	if s.isWrite {
		text += " The call itself was made, so do not repeat it."
	}
	e.addText("error", text)
	e.isError = true
	if s.shape != nil {
		e.add("shape", s.shape)
	}
}

func (s *saving) saveFile(f file) error {
	if s.filter != nil {
		return errors.New(fileFilterError)
	}
	return s.write(f.data, f.mediaType)
}

// saveValue saves a body, or the filter's output, as jq -r would print it. A single string gets no line break.
func (s *saving) saveValue(ctx context.Context, body jsontext.Value) error {
	if body == nil {
		return errors.New("it has no body")
	}
	if s.filter == nil {
		return s.write(rawOutput(body))
	}
	filter, isBase64 := s.filter.CutBase64()
	output, err := s.layer.jq.Run(ctx, filter, body)
	switch {
	case err != nil:
		return fmt.Errorf("its _jq failed: %w", err)
	case excerpt.HoldsOnlyNulls(output.JSON) && (output.IsSeries || string(output.JSON) != "[]"):
		s.shape = excerpt.Shape(body, s.budget/4)
		return errors.New("its _jq found nothing")
	case isBase64:
		return s.saveBase64(output.JSON)
	case filter.DecodesBase64() && bytes.Contains(output.JSON, []byte("\uFFFD")):
		return errors.New(`@base64d gave bytes that are not text. To save them, end the filter with it, as in ".content | @base64d"`)
	case !output.IsSeries:
		return s.write(rawOutput(output.JSON))
	}
	var lines []byte
	for value := range rawjson.Elements(output.JSON) {
		line, _ := rawOutput(value)
		lines = append(append(lines, line...), '\n')
	}
	return s.write(lines, "")
}

// rawOutput returns a string's text, and any other value as JSON.
func rawOutput(value jsontext.Value) (data []byte, mediaType string) {
	if rawjson.IsString(value) {
		return rawjson.Text(value), ""
	}
	return value, "application/json"
}

func (s *saving) saveBase64(value jsontext.Value) error {
	if !rawjson.IsString(value) {
		return errors.New("@base64d needs one string")
	}
	data, err := rawjson.AppendDecodedBase64(nil, value)
	if err != nil {
		return fmt.Errorf("@base64d got a string that is not Base64 (%w)", err)
	}
	return s.write(data, "")
}

func (s *saving) write(data []byte, mediaType string) error {
	s.draft.Reset()
	if _, err := s.draft.Write(data); err != nil {
		return err
	}
	return s.finish(mediaType)
}

// finish gives the file its name.
func (s *saving) finish(mediaType string) error {
	if !s.isDryRun {
		if err := s.draft.Keep(); err != nil {
			return err
		}
	}
	s.saved = rawjson.Marshal(struct {
		Path        string `json:"path"`
		Bytes       int64  `json:"bytes"`
		ContentType string `json:"contentType,omitempty"`
	}{s.draft.Path(), s.draft.Size(), mediaType})
	return nil
}
