package core

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/snapshot"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Config says what a [Server] publishes.
type Config struct {
	// Dir holds 1.yaml, 2.json and so on: OpenAPI documents or snapshots.
	Dir   string
	Token string
	// Main is the main version, or 0 for the highest.
	Main int
}

// Server is an [http.Handler] that serves the Core contract, and /health.
type Server struct {
	application Application
	// bodies holds the answer to each path of the contract.
	bodies    map[string][]byte
	tokenHash [sha256.Size]byte
}

// NewServer reads every version in the folder, once.
func NewServer(ctx context.Context, cfg Config) (*Server, error) {
	token := strings.TrimSpace(cfg.Token)
	if !validToken(token) {
		return nil, errors.New("a token is needed, on one line; give it with --token")
	}
	files, err := versionFiles(cfg.Dir)
	if err != nil {
		return nil, err
	}
	numbers := slices.Sorted(maps.Keys(files))
	s := &Server{bodies: map[string][]byte{}, tokenHash: sha256.Sum256([]byte(token))}
	s.application.MainVersion = cmp.Or(cfg.Main, slices.Max(numbers))
	var baseURLs []string
	for _, number := range numbers {
		api, err := load(ctx, files[number])
		if err != nil {
			return nil, err
		}
		s.bodies[versionsPath+strconv.Itoa(number)], err = snapshot.Encode(api)
		if err != nil {
			return nil, fmt.Errorf("cannot publish %s: %w", files[number], err)
		}
		s.application.Versions = append(s.application.Versions, Version{Number: number, Label: api.Version})
		if number == s.application.MainVersion {
			s.application.Name = api.Title
		}
		baseURLs = append(baseURLs, firstServer(api))
	}
	if files[s.application.MainVersion] == "" {
		return nil, fmt.Errorf("%w %d: %s has %s; choose one with --main", ErrUnknownVersion, cfg.Main, cfg.Dir, s.application.numbers())
	}
	// Clients put the application's URL before a version's own, so it must suit every version.
	baseURLs = slices.Compact(baseURLs)
	if len(baseURLs) == 1 && strings.Contains(baseURLs[0], "://") {
		s.application.URL = baseURLs[0]
	}
	s.bodies[applicationPath], err = json.Marshal(s.application)
	return s, err
}

// versionFiles finds the path of each version. Other files may be there for references.
func versionFiles(dir string) (map[int]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder of versions: %w; check --dir", err)
	}
	files := map[int]string{}
	for _, entry := range entries {
		stem, extension, _ := strings.Cut(strings.ToLower(entry.Name()), ".")
		number, err := strconv.Atoi(stem)
		if err != nil || number < 1 || !slices.Contains([]string{"json", "yaml", "yml"}, extension) {
			continue
		}
		if other := files[number]; other != "" {
			return nil, fmt.Errorf("both %s and %s are version %d; remove or renumber one", other, entry.Name(), number)
		}
		files[number] = filepath.Join(dir, entry.Name())
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no versions; name its documents or snapshots 1.yaml, 2.json and so on", dir)
	}
	return files, nil
}

func load(ctx context.Context, path string) (*spec.API, error) {
	api, err := spec.Load(ctx, path, spec.Options{})
	if errors.Is(err, spec.ErrSnapshot) {
		return snapshot.Read(path)
	}
	return api, err
}

func firstServer(api *spec.API) string {
	if len(api.Servers) == 0 {
		return ""
	}
	return api.Servers[0].URL
}

func validToken(token string) bool { return token != "" && httpguts.ValidHeaderFieldValue(token) }

// Application returns what the server publishes.
func (s *Server) Application() Application { return s.application }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, found := s.bodies[r.URL.Path]
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		refuse(w, http.StatusMethodNotAllowed, "only GET is served")
	case r.URL.Path == "/health":
		reply(w, http.StatusOK, []byte(`{"ok":true}`))
	case !s.admits(r):
		w.Header().Set("WWW-Authenticate", `Bearer realm="core"`)
		refuse(w, http.StatusUnauthorized, "the token is missing or wrong")
	case found:
		reply(w, http.StatusOK, body)
	default:
		refuse(w, http.StatusNotFound, "not found; "+applicationPath+" lists the versions")
	}
}

// admits compares hashes, so that its time tells nothing of the token or its length.
func (s *Server) admits(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hash := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(hash[:], s.tokenHash[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, append(rawjson.AppendString([]byte(`{"error":`), message), '}'))
}

func reply(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}
