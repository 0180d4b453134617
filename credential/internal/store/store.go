// Package store keeps logins on disk, where the processes of one user share them.
//
// Each login has a file of its own, so that damage to one costs no other. A file is replaced whole, and
// may be read at any time. Whoever changes it holds its lock.
package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
)

// FormatVersion is the newest format that is read and written. The JSON names below, and the names of
// the files, are part of it.
const FormatVersion = 1

// The faults of a file. Neither quotes it.
var (
	ErrDamaged = errors.New("is damaged")
	ErrNewer   = errors.New("was saved by a newer release")
)

// Login is a user's grant for one server, with all that is needed to renew it.
type Login struct {
	FormatVersion int `json:"formatVersion"`
	// Server is the only URL that the tokens are for.
	Server string `json:"server"`

	Issuer        string `json:"issuer,omitempty"`
	TokenURL      string `json:"tokenUrl"`
	RevocationURL string `json:"revocationUrl,omitempty"`
	Client        Client `json:"client"`
	// AsClient is set if the client signed in as itself, and can do so again.
	AsClient bool `json:"asClient,omitzero"`
	// Params go with each token request, as "resource" does.
	Params map[string][]string `json:"params,omitempty"`

	// AccessToken is empty once the login has ended.
	AccessToken  string `json:"accessToken,omitempty"`
	RefreshToken string `json:"refreshToken,omitempty"`
	// SignedIn is when the user signed in, and Obtained when the access token came. Expiry is zero if
	// that token's lifetime is unknown.
	SignedIn time.Time `json:"signedIn,omitzero"`
	Obtained time.Time `json:"obtained,omitzero"`
	Expiry   time.Time `json:"expiry,omitzero"`
	// Ended is the authorization server's reason for refusing the refresh token.
	Ended string `json:"ended,omitempty"`

	// Scopes were asked for at the login. WantedScopes are those that the server has demanded since.
	Scopes       []string `json:"scopes,omitempty"`
	WantedScopes []string `json:"wantedScopes,omitempty"`
}

// Client is the OAuth client that the tokens were issued to.
type Client struct {
	ID     string `json:"id"`
	Secret string `json:"secret,omitempty"`
	// Basic is set if the secret goes in the Authorization header, and not in the form.
	Basic bool `json:"basic,omitzero"`
	// Registered is set if the client was registered for this login alone.
	Registered bool `json:"registered,omitzero"`
}

// CanRenew reports whether a new access token can be had without the user.
func (l *Login) CanRenew() bool { return l.RefreshToken != "" || l.AsClient }

// isWhole reports whether the login has a token that a request can carry, or says why it has none.
func (l *Login) isWhole() bool {
	return httpguts.ValidHeaderFieldValue(l.AccessToken) && (l.AccessToken != "" || l.Ended != "")
}

// File is the place of one server's login.
type File struct{ path, server string }

// Open returns the place of a server's login under the state folder. It touches no file.
func Open(stateDir, server string) *File {
	name := fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(server)))
	return &File{path: filepath.Join(stateDir, "logins", name), server: server}
}

// Read returns nil if there is no login.
func (f *File) Read() (*Login, error) {
	saved, err := atomicfile.Read(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the saved login cannot be read: %w", err)
	}
	data := textfile.Decode(saved)
	var head struct {
		FormatVersion int `json:"formatVersion"`
	}
	if json.Unmarshal(data, &head) == nil && head.FormatVersion > FormatVersion {
		return nil, fmt.Errorf("the login in %s %w (format %d)", f.path, ErrNewer, head.FormatVersion)
	}
	var login Login
	err = json.Unmarshal(data, &login)
	if err != nil || login.FormatVersion < 1 || login.Server != f.server || !login.isWhole() {
		return nil, fmt.Errorf("the login in %s %w", f.path, ErrDamaged)
	}
	return &login, nil
}

// Lock waits until no other process or goroutine holds the file's lock, and takes it. A process that
// dies gives it up.
func (f *File) Lock(ctx context.Context) (unlock func(), err error) {
	const retryDelay = 10 * time.Millisecond
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(f.lockPath())
	if _, err := lock.TryLockContext(ctx, retryDelay); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, nil
}

func (f *File) lockPath() string { return f.path + ".lock" }

// WasUsed reports whether a login was ever begun for the server, even if there is none now.
func (f *File) WasUsed() bool {
	_, err := os.Stat(f.lockPath())
	return err == nil
}

// Write replaces the login. Only the user can read the file.
func (f *File) Write(login Login) error {
	login.FormatVersion, login.Server = FormatVersion, f.server
	data, err := json.Marshal(login, jsontext.Multiline(true), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		return err
	}
	return atomicfile.WriteSecret(f.path, append(data, '\n'))
}

// Remove deletes the login. The lock's file stays, since another process may be waiting on it.
func (f *File) Remove() error {
	atomicfile.RemoveLeftovers(f.path)
	if err := os.Remove(f.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Stamp identifies one state of a file. The zero Stamp is that of a file that is not there.
type Stamp struct{ info fs.FileInfo }

// Stamp costs much less than Read.
func (f *File) Stamp() Stamp {
	info, _ := os.Stat(f.path) // Read reports any fault.
	return Stamp{info}
}

// Exists reports whether there was a file.
func (s Stamp) Exists() bool { return s.info != nil }

// Equal reports whether the file did not change between two stamps.
func (s Stamp) Equal(other Stamp) bool {
	a, b := s.info, other.info
	if a == nil || b == nil {
		return a == b
	}
	return a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode() && os.SameFile(a, b)
}
