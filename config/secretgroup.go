package config

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// secretGroup holds secrets that work only together, such as a key store and its password. Their files are seldom
// replaced at the same moment, so a new file is used only once it fits the others.
type secretGroup struct {
	subject string // what open's errors are about, such as "the key store"
	given   []Secret
	// open reads each secret in given through text, and returns a text for each secret in opened.
	open   func(text func(Secret) string) ([]string, error)
	opened []Secret

	// These cache the last call of open: a digest of its input, and its error. Opening a store costs far more than reading it.
	digest [sha256.Size]byte
	err    error
}

// openGroup puts what the group opens into fields, or reports why it does not open.
func (l *loader) openGroup(path []string, at origin, g *secretGroup, fields ...*Secret) {
	if i := slices.IndexFunc(g.given, Secret.isUnread); i >= 0 {
		for _, field := range fields {
			*field = g.given[i]
		}
		return
	}
	texts, err := g.open(Secret.Reveal)
	if err != nil {
		l.reportMissingSecret(path, at, "%v", err)
		return
	}
	for i, field := range fields {
		*field = NewSecret(texts[i])
		g.opened = append(g.opened, *field)
	}
	for _, f := range l.files {
		if slices.Contains(g.given, f.secret) {
			f.group = g
		}
	}
}

// reopen updates the opened secrets, if the new texts of the given secrets fit together. next returns a secret's new
// text. An error continues a sentence about the file that has changed.
func (g *secretGroup) reopen(next func(Secret) string) error {
	var all []byte
	for _, secret := range g.given {
		all = appendText(all, next(secret))
	}
	digest := sha256.Sum256(all)
	if digest == g.digest {
		return g.err
	}
	texts, err := g.open(next)
	g.digest = digest
	g.err = nil
	if err != nil {
		g.err = fmt.Errorf("cannot be used yet: %s %w", g.subject, err)
		return g.err
	}
	for i, secret := range g.opened {
		secret.text.Store(&texts[i])
	}
	return nil
}
