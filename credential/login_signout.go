package credential

import (
	"cmp"
	"context"

	"github.com/duckfly-mcp/duckfly-mcp/credential/internal/store"
)

// SignOut removes the saved login, even a damaged one, and asks the authorization server to forget its
// tokens. It returns nil if there was none.
func (s *Set) SignOut(ctx context.Context) (*Login, error) {
	l := s.stored
	if l == nil {
		return nil, s.whyNoLogin
	}
	if !l.file.Stamp().Exists() {
		return nil, nil
	}
	login, err := l.remove(ctx)
	if err != nil {
		return nil, err
	}
	described := l.describe(login)
	if token := cmp.Or(login.RefreshToken, login.AccessToken); token != "" && login.RevocationURL != "" {
		described.NotRevoked = l.clientOf(login).Revoke(ctx, token)
	}
	return described, nil
}

// remove holds the lock, so that a refresh in another process cannot bring the login back.
func (l *savedLogin) remove(ctx context.Context) (*store.Login, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	login, _ := l.file.Read() // One that cannot be read has nothing to revoke.
	return cmp.Or(login, &store.Login{}), l.file.Remove()
}
