package request_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

func BenchmarkBuild(b *testing.B) {
	var records []string
	for i := range 5000 {
		records = append(records, fmt.Sprintf(`{"id":%d,"name":"item-%[1]x","url":"https://api.example.com/items/%[1]d","active":true,"price":%[1]d.25,`+
			`"tags":["new","sale"],"owner":{"id":%[1]d,"team":null},"note":"the café owners say \"hello\" twice"}`, i))
	}
	items := `{"items":[` + strings.Join(records, ",") + "]}"
	body := func(content string) string { return "post: {requestBody: {content: {" + content + "}}}" }
	for _, c := range []struct{ name, operation, args string }{
		{"GET", "get: {parameters: [{name: page, in: query}, {name: sort, in: query}]}", `{"id":"a1","page":2,"sort":"name"}`},
		{"JSON", body("application/json: {}"), `{"id":1,"body":` + items + "}"},
		{"form", body("application/x-www-form-urlencoded: {encoding: {items: {style: deepObject}}}"), `{"id":1,"body":` + items + "}"},
		{"XML", body("application/xml: {schema: {type: object, xml: {name: list}}}"), `{"id":1,"body":` + items + "}"},
		{"multipart", body("multipart/form-data: {schema: {properties: {file: {format: binary}}}}"),
			`{"id":1,"body":{"file":{"filename":"a.bin","base64":"` + base64.StdEncoding.EncodeToString([]byte(items)) + `"}}}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			builder, args := newTool(b, "paths: {'/x/{id}': {"+c.operation+"}}", nil), []byte(c.args)
			b.SetBytes(int64(len(args)))
			b.ReportAllocs()
			for b.Loop() {
				r, err := builder.Build(args)
				if err != nil {
					b.Fatal(err)
				}
				r.Buffer.Release()
			}
		})
	}
}
