package config

import (
	"fmt"
	"io"
)

// Secret is text that may contain a credential. It prints and marshals as a
// placeholder; only Reveal gives the text.
type Secret struct {
	text *string // behind a pointer, so that printing an enclosing struct by reflection shows an address
}

const placeholder = "[redacted]"

// NewSecret wraps text.
func NewSecret(text string) Secret { return Secret{text: &text} }

// Reveal returns the text, which is empty for the zero Secret.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// Format prints the placeholder for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, placeholder) }

// MarshalText returns the placeholder.
func (Secret) MarshalText() ([]byte, error) { return []byte(placeholder), nil }
