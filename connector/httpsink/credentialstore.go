package httpsink

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"reseek/config"
)

// A late answer can echo a credential that has since been replaced. These bound how many are remembered.
const (
	rememberedRotations = 16
	rememberedTokens    = 64
)

// credentialStore has a connector's current credentials, and follows them as their files are rotated. It also remembers
// recent ones, so that they can be redacted from answers.
type credentialStore struct {
	settings *config.HTTP
	sources  []config.Secret
	latest   atomic.Pointer[credentialVersion]
	token    atomic.Pointer[string] // the last one noted

	mu        sync.Mutex
	rotations []secrets // oldest first
	tokens    []string  // oldest first
	toRedact  secrets   // rotations and tokens together, or nil until that is next needed
}

// credentialVersion is one version of the credentials.
type credentialVersion struct {
	credentials
	texts []string // what the store's sources held when this version was made
}

func newCredentialStore(settings *config.HTTP) *credentialStore {
	a := &settings.Access
	sources := slices.Concat(
		[]config.Secret{settings.URL, a.Username, a.Password, a.BearerToken, a.APIKey, a.SigningKeys, a.HMAC.Secrets, a.Proxy, a.OAuth2.ClientID, a.OAuth2.ClientSecret},
		slices.Collect(maps.Values(a.HeaderFiles)), slices.Collect(maps.Values(a.OAuth2.Params)))
	k := &credentialStore{settings: settings, sources: slices.DeleteFunc(sources, func(s config.Secret) bool { return !s.IsSet() })}
	k.current()
	return k
}

func (k *credentialStore) isCurrent(latest *credentialVersion) bool {
	return latest != nil && slices.EqualFunc(k.sources, latest.texts, func(s config.Secret, text string) bool { return s.Reveal() == text })
}

// current returns the credentials, and rebuilds them first if a file has been rotated.
func (k *credentialStore) current() *credentials {
	if latest := k.latest.Load(); k.isCurrent(latest) {
		return &latest.credentials
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	// If a file is rotated while a version is being made, that version is already out of date, and the loop makes another.
	for !k.isCurrent(k.latest.Load()) {
		next := new(credentialVersion)
		for _, source := range k.sources {
			next.texts = append(next.texts, source.Reveal())
		}
		next.credentials = newCredentials(&k.settings.Access)
		k.rotations = appendBounded(k.rotations, findSecrets(k.settings, next.header), rememberedRotations)
		k.toRedact = nil
		k.latest.Store(next)
	}
	return &k.latest.Load().credentials
}

func (k *credentialStore) headerNames() []string {
	names := k.current().headerNames()
	if k.settings.Access.OAuth2.IsSet() {
		names = append(names, "Authorization")
	}
	return append(names, k.settings.Access.SigV4.Headers()...)
}

// noteToken adds an access or session token to the texts to redact. It must be called before the target sees the token.
func (k *credentialStore) noteToken(token string) {
	if last := k.token.Load(); last != nil && *last == token {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if !slices.Contains(k.tokens, token) {
		k.tokens = appendBounded(k.tokens, token, rememberedTokens)
		k.toRedact = nil
	}
	k.token.Store(new(token))
}

// secrets returns every text to hide, past and present.
func (k *credentialStore) secrets() secrets {
	k.current()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.toRedact == nil {
		all := slices.Concat(k.rotations...)
		for _, token := range k.tokens {
			all.add(token, minSecret)
		}
		slices.Sort(all)
		k.toRedact = slices.Compact(all)
	}
	return k.toRedact
}

func appendBounded[T any](items []T, item T, limit int) []T {
	return append(items[max(len(items)+1-limit, 0):], item)
}
