package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"strings"
	"testing"
)

const key = "sk_live_4eC39+HqLy/jWDarj"

func basic(pair string) Redactor {
	return Redactor{}.With("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
}

func TestNames(t *testing.T) {
	for _, name := range strings.Fields(`Authorization X-Api-Key apiKey APIKey key --jwt --cookie --session access appid PGPASSWORD
		GITHUB_TOKEN PHPSESSID session_id Ocp-Apim-Subscription-Key X-Amz-Signature AWS_SECRET_ACCESS_KEY X-User-Key`) {
		if !IsName(name) {
			t.Errorf("%s names a secret", name)
		}
	}
	for _, name := range strings.Fields(`X-Author X-Project-Key Idempotency-Key X-Auth-Email token_type max_tokens X-Environment
		TWILIO_ACCOUNT_SID
		keyword passenger design --token-file`) {
		if IsName(name) {
			t.Errorf("%s names no secret", name)
		}
	}
	for pair, want := range map[[2]string]bool{
		{"X-Custom", "production-eu-west-1"}: false, {"X-Custom", "f3a9c1d07b2e44aa"}: true, {"X-Project-Key", "f3a9c1d07b2e44aa"}: true,
		{"X-Tenant-Id", "f3a9c1d0-7b2e-44aa-9c1d-f3a9c1d07b2e"}: false, {"X-Since", "2024-01-01T10:00:00Z"}: false,
	} {
		if Is(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

func TestData(t *testing.T) {
	word, number, long := basic("ada:admin"), basic("ada:1234"), Redactor{}.With("X-Key", key)
	query := Redactor{}.With("t", "abc")
	for _, c := range []struct {
		r          Redactor
		data, want string // "" for no change, and # for the marker
	}{
		{word, `{"role":"admin","is_admin":false,"admin":["admin"],"key":"admin","token_type":"admin","access":"admin"}`, ""},
		{word, `{"password":"admin panel","path":"/admin/","note":"no password, admin says"}`, ""},
		{word, `<password>x</password>admin password=admin_2 role: admin`, ""},
		{word, `{"password" : "admin", "role":"admin"}`, `{"password" : "#", "role":"admin"}`},
		{word, `{"name":"db_password","value":"admin"}`, `{"name":"db_password","value":"#"}`},
		{word, `{"dsn":"pg://ada:admin@h","h":"Basic YWRhOmFkbWlu"}`, `{"dsn":"pg://#@h","h":"Basic #"}`},
		{word, `{"form":"{\"password\":\"admin\"}"}`, `{"form":"{\"password\":\"#\"}"}`},
		{word, "role=admin&password=admin\n<secret>admin</secret>", "role=admin&password=#\n<secret>#</secret>"},
		{number, `[{"id":1233},{"id":1234,"password":1234}]`, ""},
		{number, "{\"pin\":1234}\ndata: {\"pin\":1234}\n", ""},
		{query, `{"next":"/abc?t=abc&u=abc","t":"abc"}`, `{"next":"/abc?t=#&u=abc","t":"#"}`},
		{query, `?next=x%3Ft%3Dabc`, `?next=x%3Ft%3D#`},
		{Redactor{}.With("Authorization", "Bearer test"), `["test","Bearer test"]`, `["test","Bearer #"]`},
		{basic("admin:admin"), `{"user":"admin"}`, ""},
		{basic("AC4eC39HqLyjWDarjtT1zdp7dc:" + key), `{"sid":"AC4eC39HqLyjWDarjtT1zdp7dc"}`, ""},
		{basic(key + ":"), key, "#"},
		{long, `{"` + key + `":"x` + key + `x","n":1.0}`, `{"#":"x#x","n":1.0}`},
		{long, `["sk_live_4eC39\u002bHqLy\/j\u0057Darj"]`, `["#"]`},
		{Redactor{}.With("", `","abcdefghijklmnop`), `["x","abcdefghijklmnop"]`, ""},
		{Redactor{}.With("", "nabcdefghijklmnop"), `["\nabcdefghijklmnop"]`, ""},
		{long.With("k", "hidden"), "k=" + key, "k=#"},
	} {
		want := strings.ReplaceAll(c.want, "#", Marker)
		if c.want == "" {
			want = c.data
		}
		if got, changed := c.r.Data([]byte(c.data)); string(got) != want || changed != (c.want != "") {
			t.Errorf("%s\n got %s, %v\nwant %s", c.data, got, changed, want)
		}
	}
}

func TestLongSecretIsFoundInEveryFormAndPlace(t *testing.T) {
	for _, value := range []string{key, "4eC39HqLyjWDarjtT1zdp7dc", "pässwörd & <more> \"words\"", "!@#$%^&*()!@#$%^&*()"} {
		r := Redactor{}.With("", value)
		quoted, _ := json.Marshal(value)
		forms := []string{value, url.QueryEscape(value), url.QueryEscape(url.QueryEscape(value)), html.EscapeString(value),
			string(quoted), hex.EncodeToString([]byte(value))}
		for _, before := range []string{"", "a", "ab"} {
			whole := []byte(before + value + "c")
			forms = append(forms, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
		}
		for _, form := range forms {
			for _, padding := range []int{0, 3000, 3001, 3002, 3003, 3004, 3005, 3006, 3007} {
				text := []byte(strings.Repeat(".", padding) + form)
				if got, _ := r.Data(text); strings.Contains(string(got), form) || !HasMarker(got) || !r.Holds(text) {
					t.Fatalf("%q after %d bytes: got %q", form, padding, got[padding:])
				}
			}
		}
	}
}

func TestBase64InLines(t *testing.T) {
	r := Redactor{}.With("", key)
	for before := range 48 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", before) + key + strings.Repeat("y", 48)))
		text := encoded[:60] + "\n" + encoded[60:]
		quoted, _ := json.Marshal(text)
		for _, data := range [][]byte{[]byte(text), quoted} {
			if got, _ := r.Data(data); len(got)-len(Marker) > len(data)-len(key) {
				t.Errorf("after %d bytes: got %s", before, got)
			}
		}
	}
}

func TestMessage(t *testing.T) {
	args := []string{"server.js", "--jwt", "abc", "--cookie=sid=opensesame", "--session", "s3ss", "--root", "/srv/data",
		"-H", "X-Thing: letmein", "pg://ada:hunter2@db/app"}
	r := Redactor{}.WithArguments(args)
	for text, want := range map[string]string{
		strings.Join(args, " "):                   "server.js --jwt # --cookie=# --session # --root /srv/data -H # pg://#@db/app",
		`[ '--jwt', 'abc', '--session', 's3ss' ]`: `[ '--jwt', '#', '--session', '#' ]`,
		"bad cookie opensesame, letmein: abc":     "bad cookie #, #: abc",
	} {
		if got := r.Message(text); got != strings.ReplaceAll(want, "#", Mask) {
			t.Errorf("got %s", got)
		}
	}
}

func TestShowURL(t *testing.T) {
	for text, want := range map[string]string{
		"https://h/a?x=k": "https://h/a?[hidden]", "https://u:p@h/a#k": "https://h/a", "https://u:p p@h": "URL",
		"https://h/bot12:f3a9c1d07b2e44aa/a": "https://h/bot[hidden]/a", "https://h/v2/k9x2mq7p": "https://h/v2/[hidden]",
		"https://h/apis/v1alpha1/2024-01-01/": "https://h/apis/v1alpha1/2024-01-01/", "api.yaml": "api.yaml",
	} {
		if got := ShowURL(text); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
