package config

import (
	"fmt"
	"io"
	"sync/atomic"
)

// Secret is text that may contain a credential. It prints and marshals as a
// placeholder; only Reveal gives the text.
type Secret struct {
	text *atomic.Pointer[string] // behind pointers, so that printing an enclosing struct by reflection shows an address
}

const redacted = "[redacted]"

// NewSecret wraps text.
func NewSecret(text string) Secret {
	s := Secret{text: new(atomic.Pointer[string])}
	s.text.Store(&text)
	return s
}

// Reveal returns the text, which is empty for the zero Secret. [Config.ReloadSecrets] can change the text of a secret
// that comes from a file, so call Reveal at each use.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text.Load()
}

// IsSet reports whether there is any text. Reloading never changes that.
func (s Secret) IsSet() bool { return s.Reveal() != "" }

// Format prints the placeholder for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// MarshalText returns the placeholder.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }
