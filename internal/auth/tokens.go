package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"jobsd/internal/disk"
)

const (
	// TokensFile holds the tokens' hashes.
	TokensFile = "tokens.json"
	tokensLock = "tokens.lock"
	// MaxTokens bounds the file.
	MaxTokens   = 1000
	tokenPrefix = "jobsd_"
)

// Token is what is stored of a token.
type Token struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	// Hash needs no salt and no stretching: a token is 128 random bits.
	Hash string `json:"sha256,omitzero"`
}

// Tokens is a directory's tokens. Commands change the file whether or not a
// daemon runs, and the daemon notices at its next request.
type Tokens struct {
	dir    *disk.Dir
	cached atomic.Pointer[tokenSet]
}

type tokenSet struct {
	file   fs.FileInfo
	byHash map[string]Token
}

// OpenTokens returns the tokens of a directory.
func OpenTokens(dir *disk.Dir) *Tokens { return &Tokens{dir: dir} }

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// List returns the tokens, oldest first.
func (t *Tokens) List() (tokens []Token, err error) {
	content, err := fs.ReadFile(t.dir, TokensFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, &tokens); err != nil {
		return nil, fmt.Errorf("%s is damaged, so no token works: restore it, or delete it and create new tokens: %w", TokensFile, err)
	}
	return tokens, nil
}

// Create adds a token and returns its secret, which is not stored.
func (t *Tokens) Create(name string, role Role, now time.Time) (secret string, err error) {
	secret = tokenPrefix + rand.Text()
	return secret, t.change(func(tokens []Token) ([]Token, error) {
		if slices.ContainsFunc(tokens, named(name)) {
			return nil, fmt.Errorf("a token named %q exists: revoke it first, or choose another name", name)
		}
		if len(tokens) >= MaxTokens {
			return nil, fmt.Errorf("there are already %d tokens: revoke some first", MaxTokens)
		}
		return append(tokens, Token{Name: name, Role: role, CreatedAt: now.UTC().Truncate(time.Second), Hash: hashOf(secret)}), nil
	})
}

// Revoke removes a token, which also ends the browser sessions that it began.
func (t *Tokens) Revoke(name string) error {
	return t.change(func(tokens []Token) ([]Token, error) {
		if !slices.ContainsFunc(tokens, named(name)) {
			return nil, fmt.Errorf("no token is named %q: `jobsd token ls` lists them", name)
		}
		return slices.DeleteFunc(tokens, named(name)), nil
	})
}

func named(name string) func(Token) bool { return func(t Token) bool { return t.Name == name } }

func (t *Tokens) change(alter func([]Token) ([]Token, error)) (err error) {
	lock := flock.New(filepath.Join(t.dir.Path(), tokensLock), flock.SetPermissions(disk.FileMode))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	tokens, err := t.List()
	if err != nil {
		return err
	}
	if tokens, err = alter(tokens); err != nil {
		return err
	}
	content, err := json.Marshal(tokens, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return errors.Join(t.dir.MakePrivate(tokensLock), t.dir.Replace(TokensFile, append(content, '\n')), t.dir.SyncDir("."))
}

// find returns the identity of the token with a hash. A file that cannot be read holds no tokens.
func (t *Tokens) find(hash string) (Identity, bool) {
	file, err := os.Stat(filepath.Join(t.dir.Path(), TokensFile))
	if err != nil {
		return Identity{}, false
	}
	set := t.cached.Load()
	if set == nil || !os.SameFile(set.file, file) || !set.file.ModTime().Equal(file.ModTime()) || set.file.Size() != file.Size() {
		tokens, err := t.List()
		if err != nil {
			return Identity{}, false
		}
		set = &tokenSet{file: file, byHash: make(map[string]Token, len(tokens))}
		for _, token := range tokens {
			set.byHash[token.Hash] = token
		}
		t.cached.Store(set)
	}
	token, ok := set.byHash[hash]
	return Identity{Role: token.Role, Token: token.Name, tokenHash: hash}, ok
}

// Check returns the identity of a token's secret.
func (t *Tokens) Check(secret string) (Identity, bool) { return t.find(hashOf(secret)) }
