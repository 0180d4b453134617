package store

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/net/http/httpguts"
)

const server = "https://api.example.com/v1"

// The fixture has every field, though no real login has them all at once.
func TestVersion1Opens(t *testing.T) {
	at := func(day, hour int) time.Time { return time.Date(2027, time.January, day, hour, 0, 0, 0, time.UTC) }
	want := &Login{
		FormatVersion: 1, Server: server,
		Issuer: "https://id.example.com", TokenURL: "https://id.example.com/token", RevocationURL: "https://id.example.com/revoke",
		Client:   Client{ID: "app", Secret: "made-up-secret", Basic: true, Registered: true},
		AsClient: true, Params: map[string][]string{"resource": {"https://api.example.com"}},
		AccessToken: "made-up-access-token", RefreshToken: "made-up-refresh-token",
		SignedIn: at(1, 9), Obtained: at(2, 9), Expiry: at(2, 10), Ended: "invalid_grant",
		Scopes: []string{"read"}, WantedScopes: []string{"write"},
	}
	got, err := Open(filepath.Join("testdata", "version1"), server).Read()
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestTheLockHasOneHolder(t *testing.T) {
	folder := t.TempDir()
	unlock, err := Open(folder, server).Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Open(folder, server).Lock(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second holder got %v", err)
	}
	unlockOther, err := Open(folder, server+"/other").Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	unlockOther()
	unlock()
}

func TestEachWriteChangesTheStamp(t *testing.T) {
	file := Open(t.TempDir(), server)
	if err := os.MkdirAll(filepath.Dir(file.path), 0o700); err != nil {
		t.Fatal(err)
	}
	for range 5 {
		before := file.Stamp()
		if err := file.Write(Login{AccessToken: "same"}); err != nil || before.Equal(file.Stamp()) {
			t.Fatalf("the write was not noticed: %v", err)
		}
	}
}

func FuzzRead(f *testing.F) {
	const otherServer = "https://other.example.com"
	fixture, err := os.ReadFile(Open(filepath.Join("testdata", "version1"), server).path)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fixture)
	f.Add(fixture[:len(fixture)/2])
	f.Add(append([]byte("\uFEFF"), bytes.ReplaceAll(fixture, []byte("\n"), []byte("\r\n"))...))
	f.Add(bytes.Replace(fixture, []byte(server), []byte(otherServer), 1))
	f.Add([]byte(`{"formatVersion":2,"client":[]}`))
	f.Add([]byte(`{"formatVersion":1,"server":"` + server + `","accessToken":"made-up\n","expiry":"9999-12-31T23:59:59-23:59"}`))

	folder := f.TempDir()
	file, other := Open(folder, server), Open(folder, otherServer)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file.path), 0o700), other.Write(Login{AccessToken: "other"})); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		if err := os.WriteFile(file.path, saved, 0o600); err != nil {
			t.Fatal(err)
		}
		login, err := file.Read()
		if after, _ := os.ReadFile(file.path); !bytes.Equal(after, saved) {
			t.Fatalf("reading changed the file to %q", after)
		}
		switch {
		case errors.Is(err, ErrDamaged), errors.Is(err, ErrNewer):
			if login != nil || strings.Contains(err.Error(), "made-up") || !strings.Contains(err.Error(), file.path) {
				t.Fatalf("got %+v, %v", login, err)
			}
			login = &Login{FormatVersion: FormatVersion, Server: server, AccessToken: "fresh"}
		case err != nil || login == nil || login.Server != server:
			t.Fatalf("got %+v, %v", login, err)
		case !httpguts.ValidHeaderFieldValue(login.AccessToken):
			t.Fatalf("a request cannot carry the token %q", login.AccessToken)
		}
		// A refresh saves what was read, and a new login replaces what could not be.
		if err := file.Write(*login); err != nil {
			t.Fatal(err)
		}
		again, err := file.Read()
		if diff := cmp.Diff(login, again, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Fatalf("%v\n%s", err, diff)
		}
		if kept, err := other.Read(); err != nil || kept.AccessToken != "other" {
			t.Fatalf("another server's login became %+v, %v", kept, err)
		}
	})
}
