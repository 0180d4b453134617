package proxy_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

const (
	longKey  = "sk_live_canary4eC39HqLyjWD"
	jsonType = "application/json"
)

func withPassword(password string) settings.API {
	return settings.API{Credentials: map[string]string{"basic": "ada:" + password}}
}

// echoing gives back all that a request carried, in the ways that servers escape it.
func echoing(status int, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		text := fmt.Sprint(r.Header, r.RequestURI, r.URL.Query(), " password=", password)
		body, _ := json.Marshal([]string{text, quoted(text), url.QueryEscape(text), html.EscapeString(text)})
		escaped := strings.NewReplacer("/", `\/`, "+", `\u002B`).Replace(string(body))
		answering(status, escaped, "Content-Type", contentType, "Link", "<"+r.RequestURI+`>; rel="next"`, "Location", "http://127.0.0.1:9/?from="+url.QueryEscape(r.RequestURI))(w, r)
	}
}

func TestCredentialsAppearInNoResult(t *testing.T) {
	opts := settings.API{
		Upstream:       "?api_key=canary",
		Headers:        http.Header{"X-Custom": {"a+b/canary=&<1>"}, "Cookie": {"session=canary-2"}, "X-Org": {"acme"}, "X-Tenant-Id": {"0af7651916cd43dd"}},
		Credentials:    map[string]string{"header": "/canary+3", "query": "é canary/4==", "cookie": "canary5", "basic": "user:canary\"6"},
		ForwardHeaders: []string{"X-Mine:X-Token"},
	}
	leaks := []string{"anary", base64.StdEncoding.EncodeToString([]byte("user:canary"))[:12]}
	for _, answer := range []http.HandlerFunc{echoing(200, jsonType), echoing(302, "text/html"), echoing(500, jsonType)} {
		f := newFixture(t, secured(), opts, answer)
		for _, args := range []string{"", `{"_jq":"tostring|ascii_upcase"}`} {
			result := f.send(&catalog.Request{Name: "all", Arguments: []byte(args), Caller: catalog.Caller{Header: http.Header{"X-Mine": {"Bearer canary7"}}}})
			expectParts(t, strings.ToLower(result.Text()), []string{secret.Marker, "acme", "0af7651916cd43dd"}, []string{leaks[0], strings.ToLower(leaks[1])})
		}
		r, err := f.proxy.DryRun("all", nil)
		expectParts(t, fmt.Sprint(r, err), []string{"Basic [hidden]", "key=[hidden]", "acme"}, leaks)
	}
}

func TestAWordThatIsAlsoASecretIsLeftAlone(t *testing.T) {
	for body, opts := range map[string]settings.API{
		`{"role":"admin","is_admin":false}`: withPassword("admin"),
		`[{"id":1233},{"id":1234}]`:         withPassword("1234"),
		`{"env":"production-eu","X-Author":"Jane","project_key":"DEMO","key":"DEMO-1"}`: {
			Headers: http.Header{"X-Environment": {"production-eu"}, "X-Author": {"Jane"}, "X-Project-Key": {"DEMO"}},
		},
	} {
		f := newFixture(t, secured(), opts, answering(200, body, "Content-Type", jsonType))
		result := f.call("all", "")
		expect(t, "body and hint", result.field("body")+result.field("hint"), body)
	}
	f := newFixture(t, secured(), withPassword("1234"), answering(200, `[{"id":1233},{"id":1234}]`, "Content-Type", jsonType))
	expect(t, "length", f.call("all", `{"_jq":"length"}`).field("body"), "2")
}

func zipped(t *testing.T, name, content string, method uint16) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(file, content)
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAFileIsWholeOrWithheld(t *testing.T) {
	file := zipped(t, "admin/index.html", "admin", zip.Store)
	result := newFixture(t, secured(), withPassword("admin"), answering(200, file, "Content-Type", "application/zip")).call("all", "")
	expect(t, "file", string(result.Content[len(result.Content)-1].Resource.Blob), file)

	content := strings.Repeat(" ", 256<<10-5) + longKey // across two parts of the search
	for _, file := range []string{zipped(t, ".env", content, zip.Store), zipped(t, ".env", content, zip.Deflate), gzipped(content)} {
		result = newFixture(t, secured(), withPassword(longKey), answering(200, file, "Content-Type", "application/octet-stream")).call("all", "")
		expect(t, "blocks and isError", fmt.Sprint(len(result.Content), result.IsError), "1 true")
		expectParts(t, result.Text(), []string{"withheld"}, []string{"canary"})
	}
}

func TestLongValueOfAnUnknownHeaderIsHiddenInRefusalsOnly(t *testing.T) {
	for status, isHidden := range map[int]bool{200: false, 403: true} {
		f := newFixture(t, getting(), settings.API{Headers: http.Header{"X-Team": {"platform-engineering"}}}, echoing(status, jsonType))
		expect(t, fmt.Sprint(status, " shows it"), strings.Contains(f.call("op", "").Text(), "platform-engineering"), !isHidden)
	}
}

func TestHeaderThatTheDocumentCallsAKeyIsHidden(t *testing.T) {
	doc := document(`"components":{"securitySchemes":{"k":{"type":"apiKey","in":"header","name":"X-Account"}}},"paths":{"/x":{"get":{"operationId":"op"}}}`)
	f := newFixture(t, doc, settings.API{Headers: http.Header{"X-Account": {"a-long-canary-of-words"}}}, echoing(200, jsonType))
	expectParts(t, f.call("op", "").Text(), []string{secret.Marker}, []string{"canary"})
}

func TestWhatWasHiddenCannotBeWrittenBack(t *testing.T) {
	doc := document(`"paths":{"/x":{"get":{"operationId":"read"},"put":{"operationId":"write","parameters":[{"name":"q","in":"query"},{"name":"X-H","in":"header"}],
		"requestBody":{"content":{"application/json":{}}}},"post":{"operationId":"upload","requestBody":{"content":{"application/zip":{}}}}}}`)
	f := newFixture(t, doc, settings.API{Headers: http.Header{"X-Api-Key": {longKey}}}, answering(200, `{"name":"a","key":"`+longKey+`"}`, "Content-Type", jsonType))
	read := f.call("read", "")
	expectParts(t, read.field("hint"), []string{"was replaced by " + secret.Marker}, nil)
	f.take()
	encoded := quoted(base64.StdEncoding.EncodeToString([]byte(read.field("body"))))
	for _, args := range []string{`{"body":` + read.field("body") + `}`, `{"body":{"content":` + encoded + `}}`, `{"q":"` + secret.Marker + `"}`, `{"X-H":"` + secret.Marker + `"}`} {
		f.refused("write", args, "Leave that field out", "Nothing was sent")
	}
	f.refused("upload", `{"body":{"base64":`+encoded+`}}`, "Leave that field out")
	f.sent("write", `{"body":{"name":"[hidden]"}}`)
}

func TestKeysInTheUpstreamAreNotShown(t *testing.T) {
	for _, c := range []struct {
		opts settings.API
		want string
	}{
		{settings.API{Upstream: "?appid=canary&api-version=2"}, "/x?api-version=2&appid=[hidden]"},
		{settings.API{Upstream: "?k=canary4eC39HqLyjWD&x=1"}, "/x?k=[hidden]&x=[hidden]"},
		{settings.API{Upstream: "/v1/botcanary", Variables: map[string]string{"KEY": "canary", "VERSION": "v1"}}, "/v1/bot[hidden]/x"},
		{settings.API{Upstream: "/bot12:canary4eC39HqLyjWD"}, "/bot[hidden]/x"},
	} {
		f := newFixture(t, getting(), c.opts, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/x") {
				http.Redirect(w, r, "y", http.StatusFound)
			} else {
				http.Error(w, "Cannot GET "+r.RequestURI, http.StatusNotFound)
			}
		})
		upstream, _ := f.proxy.Upstream()
		expectParts(t, f.call("op", "").Text()+upstream, []string{f.server.URL + c.want}, []string{"canary"})
		expectParts(t, f.take()[1].RequestURI, []string{"canary"}, nil)
	}
}

func TestAKeyInThePathIsHiddenInASuccessAndAnIDIsNot(t *testing.T) {
	const generated, marker = "f3a9c1d07b2e44aa", secret.Marker
	t.Setenv("SHOP_TOKEN", "c4n4ry9d07b2e44aa")
	t.Setenv("TWILIO_ACCOUNT_SID", generated)
	for _, c := range []struct {
		upstream   string
		variables  map[string]string
		body, want string // want is empty for no change
	}{
		{"/bot12:" + generated, nil, `["/bot12:` + generated + `/x","12"]`, `["/bot` + marker + `/x","12"]`},
		{"/apikey/" + generated, nil, `["` + generated + `"]`, `["` + marker + `"]`},
		{"/v3/c4n4ry9d07b2e44aa", nil, `["c4n4ry9d07b2e44aa"]`, `["` + marker + `"]`},
		{"/botduck", map[string]string{"KEY": "duck"}, `["/botduck/x","duck"]`, `["/` + marker + `/x","duck"]`},
		{"/v1/duck", map[string]string{"KEY": "duck"}, `["/v1/duck/x","/pets/duck"]`, `["/` + marker + `/x","/pets/duck"]`},
		{"/v3/" + generated, nil, `["` + generated + `","/v3/` + generated + `/x"]`, ""},
		{"/bots/bot_" + generated, nil, `["bot_` + generated + `"]`, ""},
		{"/Accounts/" + generated, map[string]string{"TWILIO_ACCOUNT_SID": generated}, `["` + generated + `"]`, ""},
	} {
		opts := settings.API{Upstream: c.upstream, Variables: c.variables}
		result := newFixture(t, getting(), opts, answering(200, c.body, "Content-Type", jsonType)).call("op", "")
		expect(t, c.upstream, result.field("body"), cmp.Or(c.want, c.body))
	}
}

// words are both the passwords and the data of the property tests.
var words = strings.Fields(`admin root test guest 1234 12345678 0 true null user password secret key token id role name status
	production-eu Jane DEMO administrator postgres hidden a é e-mail 1.5 pass1 letmein changeme`)

func pick(r *rand.Rand, list []string) string { return list[r.IntN(len(list))] }

// record is JSON made of words, in which none stands as a credential. extra is one more of its strings.
func record(r *rand.Rand, depth int, extra string) string {
	fields := strings.Fields("admin role name id key status user is_admin 1234 token_type project_key access")
	members := []string{quoted(pick(r, fields)+"_note") + ":" + quoted(extra)}
	for _, i := range r.Perm(len(fields))[:r.IntN(6)] {
		values := []string{
			quoted(pick(r, words)), quoted(pick(r, words) + pick(r, []string{" ", "/", "_", "\n", ", "}) + pick(r, words)),
			"1234", "12345678", "0", "1.50", "true", "null", "[" + quoted(pick(r, words)) + ",1234]",
		}
		if depth > 0 {
			values = append(values, record(r, depth-1, ""))
		}
		members = append(members, quoted(fields[i])+":"+pick(r, values))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestReplyWithoutACredentialComesBackByteForByte(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	headers := strings.Fields("X-Environment X-Author X-Project-Key X-Api-Key X-Session X-Custom Authorization")
	for range 150 {
		opts := withPassword(pick(r, words))
		opts.Headers = http.Header{pick(r, headers): {pick(r, words)}, pick(r, headers): {pick(r, words)}}
		var records []string
		for range 1 + r.IntN(40) {
			records = append(records, record(r, 2, ""))
		}
		body := "[" + strings.Join(records, ",") + "]"
		f := newFixture(t, secured(), opts, answering(200+r.IntN(2)*200, body, "Content-Type", jsonType))
		if result := f.call("all", ""); result.field("body") != body || result.field("hint") != "" {
			t.Fatalf("%v %v:\n got %s\nwant %s", opts.Credentials, opts.Headers, result.Text(), body)
		}
		f.server.Close()
	}
}

func TestLongCredentialNeverShows(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	part := func() (text string) {
		for range 5 + r.IntN(8) {
			text += pick(r, strings.Split(`aZ9/+=_-.&<"%é:\`, ""))
		}
		return text
	}
	forms := []func(string) string{
		func(s string) string { return s }, quoted, url.QueryEscape, url.PathEscape, html.EscapeString,
		func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	}
	for range 150 {
		key := part() + "canary" + part()
		opts := []settings.API{withPassword(key), {Credentials: map[string]string{"query": key}}, {Headers: http.Header{"X-Token": {key}}}}[r.IntN(3)]
		form := forms[r.IntN(len(forms))](key)
		around := strings.Repeat(record(r, 1, "")+",", r.IntN(60))
		f := newFixture(t, secured(), opts, answering(200, "["+around+record(r, 0, pick(r, words)+form+pick(r, words))+"]", "Content-Type", jsonType))
		result := f.call("all", "")
		body := result.field("body")
		if strings.Contains(result.raw, "canary") || strings.Contains(body, form) || !strings.HasPrefix(body, "["+around) || result.field("hint") == "" {
			t.Fatalf("%q as %q: %s", key, form, result.Text())
		}
		f.server.Close()
	}
}
