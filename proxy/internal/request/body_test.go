package request_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/request"
)

const patches = `application/json-patch+json: {schema: {type: object}}, application/merge-patch+json: {schema: {type: object}},
  application/strategic-merge-patch+json: {schema: {type: object}}, application/apply-patch+yaml: {schema: {type: object}}, application/apply-patch+cbor: {}`

func TestKindsOfPatch(t *testing.T) {
	o := withBody(t, "patch", patches)
	o.shows("strategic-merge-patch", "Must be given", `"type":["object","array"]`)
	o.refuses(`{"body":{"a":1}}`, "Content-Type", "merge-patch+json", "apply-patch+yaml", "replaces each list")
	o.refuses(`{"body":"{\"a\":1}"}`, "Content-Type")
	o.refuses(`{"body":{"a":1},"Content-Type":"application/json"}`, "this operation takes")
	o.sends(`{"body":[{"op":"remove","path":"/a"}]}`, `/x application/json-patch+json [{"op":"remove","path":"/a"}]`)
	o.sends(`{"body":{"a":1},"Content-Type":"application/apply-patch+yaml"}`, `/x application/apply-patch+yaml {"a":1}`)

	withBody(t, "patch", "application/json: {}, "+patches).refuses(`{"body":{"a":1}}`, "Content-Type")
	withBody(t, "patch", "application/merge-patch+json: {}, application/apply-patch+yaml: {}").refuses(`{"body":{"a":1}}`, "Content-Type")

	const strategic = "application/strategic-merge-patch+json"
	configured := newTool(t, "paths: {/x: {patch: {requestBody: {content: {"+patches+"}}}}}", map[string]string{"Content-Type": strategic})
	configured.shows("!Content-Type")
	configured.sends(`{"body":{}}`, "/x "+strategic+" {}")
}

func TestMediaTypeIsChosenOrAskedFor(t *testing.T) {
	const images = "image/png: {}, image/jpeg: {}"
	for _, c := range []struct{ content, args, want string }{ // an empty want is a refusal
		{"application/json-patch+json: {}, application/json: {}, text/json: {}, application/*+json: {}", `"body":{}`, "application/json {}"},
		{"application/json-patch+json: {}, application/json: {}", `"body":[1]`, "application/json [1]"},
		{"application/json-patch+json: {}, application/json: {}", `"body":[{"op":"x","path":""}]`, `application/json-patch+json [{"op":"x","path":""}]`},
		{"application/vnd.a.v1+json: {}, application/vnd.a.v2+json: {}", `"body":{}`, ""},
		{"application/json: {}, application/x-www-form-urlencoded: {}", `"body":{"a":1},"Content-Type":"application/x-www-form-urlencoded"`, "application/x-www-form-urlencoded a=1"},
		{"text/csv: {}, text/tab-separated-values: {}", `"body":"a"`, ""},
		{"text/csv: {}, text/tab-separated-values: {}", `"body":"a","Content-Type":"text/csv; header=absent"`, "text/csv; header=absent a"},
		{"text/xml: {}, application/xml: {}, application/yaml: {}", `"body":"<a/>"`, "text/xml <a/>"},
		{"text/xml: {}, application/xml: {}, application/yaml: {}", `"body":"a: 1"`, "application/yaml a: 1"},
		{images, `"body":{"filename":"a.jpg","text":"x"}`, "image/jpeg x"},
		{images, `"body":{"contentType":"image/jpeg","text":"x"}`, "image/jpeg x"},
		{images, `"body":{"text":"x"},"Content-Type":"image/jpeg"`, "image/jpeg x"},
		{images, `"body":{"text":"x"}`, ""},
		{images + ", application/octet-stream: {}", `"body":{"text":"x"}`, "application/octet-stream x"},
		{"text/plain; charset=ISO-8859-1: {}", `"body":"é"`, "text/plain; charset=ISO-8859-1 \xe9"},
		{"application/json-seq: {itemSchema: {}}", `"body":[1,null]`, "application/json-seq \x1e1\n\x1enull\n"},
	} {
		if o := withBody(t, "post", c.content); c.want == "" {
			o.refuses("{"+c.args+"}", "choose one with the argument Content-Type")
		} else {
			o.sends("{"+c.args+"}", "/x "+c.want)
		}
	}
	withBody(t, "post", "text/plain; charset=ISO-8859-1: {}").refuses(`{"body":"€"}`, "charset ISO-8859-1")
	withBody(t, "post", "text/csv: {}").refuses(`{"body":[[1,2]]}`, "must be a string")
	withBody(t, "post", "application/json: {}, text/json: {}, application/*+json: {}").shows("!Content-Type")
	withBody(t, "post", "application/jsonl: {itemSchema: {properties: {level: {}}}}").shows(`"type":"array"`, "level")

	upload := operation(t, "put /x", "parameters: [{name: content-type, in: header}], requestBody: {content: {application/octet-stream: {}}}")
	upload.shows(`"Content-Type":{"type":"string"}`)
	upload.sends(`{"body":{"text":"[1]"},"Content-Type":"application/json"}`, "/x application/json [1]")
}

func TestUndeclaredBody(t *testing.T) {
	o := operation(t, "post /x", "parameters: [{name: force, in: query}]")
	o.shows("!body", "!Content-Type")
	o.sends(`{}`, "/x")
	o.sends(`{"body":"{\"a\":1}"}`, `/x application/json {"a":1}`)
	o.sends(`{"body":"hello"}`, "/x text/plain hello")
	o.sends(`{"body":{"a":1},"Content-Type":"application/x-www-form-urlencoded"}`, "/x application/x-www-form-urlencoded a=1")
	o.sends(`{"body":{"a":1},"Content-Type":"application/merge-patch+json"}`, `/x application/merge-patch+json {"a":1}`)
	o.refuses(`{"body":{"force":true}}`, "give it outside body")
	o.refuses(`{"title":"a"}`, "if it takes one, give it as body")

	operation(t, "delete /x", "").refuses(`{"body":{"ids":[1]}}`, `unknown argument "body"`)
	operation(t, "post /x", "parameters: [{name: body, in: query}]").sends(`{"body":"hi"}`, "/x?body=hi")
}

func TestMultipartWrittenByTheCaller(t *testing.T) {
	for declared, want := range map[string]string{
		"multipart/mixed;boundary=b: {schema: {type: string}}":     "multipart/mixed;boundary=b",
		"multipart/mixed;boundary=other: {schema: {type: string}}": "multipart/mixed; boundary=b",
		"multipart/mixed: {}": "multipart/mixed; boundary=b",
	} {
		o := withBody(t, "post", declared)
		o.sends(`{"body":"--b\r\n\r\nx\r\n--b--"}`, "/x "+want+" --b\r\n\r\nx\r\n--b--")
		o.refuses(`{"body":"x"}`, "--BOUNDARY")
	}
}

// describeParts lists the parts of a body as the standard library reads them.
func describeParts(t *testing.T, contentType string, body []byte) string {
	_, parameters, _ := mime.ParseMediaType(contentType)
	reader := multipart.NewReader(bytes.NewReader(body), parameters["boundary"])
	var parts []string
	for {
		part, err := reader.NextPart()
		if err == io.EOF {
			return strings.Join(parts, " ")
		}
		if err != nil {
			t.Fatal(err)
		}
		data, _ := io.ReadAll(part)
		partType := part.Header.Get("Content-Type")
		if strings.HasPrefix(partType, "multipart/") {
			data = []byte(describeParts(t, partType, data))
			partType, _, _ = strings.Cut(partType, ";")
		}
		parts = append(parts, fmt.Sprintf("(%s|%s|%s|%s)", part.FormName(), part.FileName(), partType, data))
	}
}

func TestParts(t *testing.T) {
	for _, c := range []struct {
		name, content, body, want string
		shows                     []string
	}{
		{
			name:    "fields with no type",
			content: "multipart/form-data: {schema: {properties: {file: {}, more: {type: array, items: {}}, note: {}, meta: {}}}, encoding: {meta: {contentType: application/json}}}",
			body:    `{"file":{"text":"a"},"more":[{"filename":"b.png","base64":"Yg=="}],"note":"n","meta":{"text":"t"}}`,
			want:    `(note|||n) (meta||application/json|{"text":"t"}) (file|file|application/octet-stream|a) (more|b.png|image/png|b)`,
			shows:   []string{`"file":{"type":["object","string"],"properties":{"filename"`, `"more":{"type":"array","items":{"type":["object","string"]`, `"meta":{}`},
		},
		{
			name: "by position",
			content: `multipart/related: {schema: {type: array, prefixItems: [{type: object, xml: {name: m}}, {type: string}], items: {}},
  prefixEncoding: [{contentType: application/xml}, {contentType: text/html}], itemEncoding: {contentType: image/png}}`,
			body:  `[{"a":1},"<p>",{"base64":"Yg=="},{"filename":"c","text":"c"}]`,
			want:  `(||application/xml|<m><a>1</a></m>) (||text/html|<p>) (||image/png|b) (|c|image/png|c)`,
			shows: []string{"base64"},
		},
		{
			name:    "nested",
			content: "multipart/form-data: {encoding: {all: {contentType: multipart/mixed, prefixEncoding: [{contentType: text/csv}]}}}",
			body:    `{"all":["a",{"b":1}]}`,
			want:    `(all||multipart/mixed|(||text/csv|a) (||application/json|{"b":1}))`,
		},
		{name: "a form in order", content: "multipart/form-data: {schema: {type: array}}", body: `[{"a":1},{"b":2},{"a":3}]`, want: `(a|||1) (b|||2) (a|||3)`},
	} {
		o := withBody(t, "post", c.content)
		o.shows(c.shows...)
		r := o.build(`{"body":` + c.body + `}`)
		if got := describeParts(t, r.ContentType, r.Body); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestAFileInBase64ArrivesWhole(t *testing.T) {
	o := withBody(t, "put", "application/octet-stream: {}")
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 1, 400).Draw(t, "data")
		text := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}).Draw(t, "alphabet").EncodeToString(data)
		at := rapid.IntRange(0, len(strings.TrimRight(text, "="))-1).Draw(t, "at")
		build := func(inserted string) (request.Request, error) {
			return o.Build([]byte(`{"body":{"base64":"` + text[:at] + inserted + text[at:] + `"}}`))
		}
		r, err := build(rapid.SampledFrom([]string{"", `\r\n`}).Draw(t, "break"))
		if err != nil || !bytes.Equal(r.Body, data) {
			t.Fatalf("got %x, %v", r.Body, err)
		}
		r.Buffer.Release()
		if _, err := build("!"); !strings.Contains(fmt.Sprint(err), fmt.Sprintf("at input byte %d)", at)) {
			t.Fatalf("got %v", err)
		}
	})
}
