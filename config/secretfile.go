package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"reseek/config/internal/document"
	"reseek/config/internal/keystore"
)

// secretFile keeps a secret equal to the last good content of a file.
type secretFile struct {
	path      string
	connector string // empty outside connectors
	parse     func(text string) (string, error)
	secret    Secret
	problem   string       // the problem that was last reported; empty once the file is good again
	binary    bool         // the file may be a key store
	group     *secretGroup // set if the secret changes only together with others

	// parsed caches the result of parse for the content with this digest. Parsing a key costs far more than reading it.
	digest [sha256.Size]byte
	parsed Secret
}

// openFile fills the setting s at path, or its entry of the given name, from the file that e names.
func (l *loader) openFile(s setting, path []string, name string, e entry) {
	f := &secretFile{
		path:      e.filePath(),
		connector: connectorOf(path),
		binary:    s.fromFile.binary,
		parse:     func(text string) (string, error) { return s.fromFile.parse(name, text) },
	}
	need := l.opts.need(path)
	if need == notNeeded {
		s.fromFile.store(name, unreadSecret(f.path))
		return
	}
	text, err := f.read()
	switch {
	case err != nil && need == useful:
		s.fromFile.store(name, unreadSecret(f.path))
	case err != nil:
		// The path is not shown, since a secret is easily typed where its file belongs.
		l.problems.add(e.Origin, "the file %v", err)
		l.badFiles = append(l.badFiles, f.path)
	default:
		f.secret = NewSecret(text)
		l.files = append(l.files, f)
		s.fromFile.store(name, f.secret)
	}
}

// Opening a pipe would wait for a writer, and it could not be read twice.
var errNotRegular = errors.New("is a pipe or a device; name a regular file")

func isPipeOrDevice(info fs.FileInfo) bool { return info.Mode()&(fs.ModeNamedPipe|fs.ModeDevice) != 0 }

func readSecretBytes(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && isPipeOrDevice(info) {
		return nil, errNotRegular
	}
	return document.ReadBytes(path)
}

// text returns the file's text, or a key store in base64.
func (f *secretFile) text() (string, error) {
	data, err := readSecretBytes(f.path)
	if err != nil {
		return "", err
	}
	isStore := keystore.FormatOf(data) != keystore.Unknown
	switch {
	case isStore && f.binary:
		return base64.StdEncoding.EncodeToString(data), nil
	case isStore:
		return "", errors.New("is a JKS or PKCS#12 store; name it in truststore_file or keystore_file of a tls section")
	}
	text, err := document.Text(data)
	if err != nil && f.binary {
		return "", errNotAStore
	}
	return text, err
}

func (f *secretFile) read() (string, error) {
	text, err := f.text()
	switch {
	case err != nil:
		return "", err
	case text == "":
		return "", errors.New("is empty; write the value to it")
	}
	digest := sha256.Sum256([]byte(text))
	if digest == f.digest {
		return f.parsed.Reveal(), nil
	}
	text, err = f.parse(text)
	if err != nil {
		return "", fmt.Errorf("holds a value that %w", err)
	}
	f.digest = digest
	f.parsed = NewSecret(text)
	return text, nil
}

// Reload reports that a secret's file has changed, has a problem, or is good again.
type Reload struct {
	Path string
	Err  error // why the secret keeps its last value; nil if it has the file's content
}

// ReloadSecrets reads every secret's file again. It reports the files that have changed or recovered, and reports each
// problem once. Only one goroutine may call it, while any may use the secrets. The secrets of a table's rows are
// reloaded by [Destinations.ReloadTable].
func (c *Config) ReloadSecrets() []Reload { return reloadFiles(c.files) }

func reloadFiles(files []*secretFile) []Reload {
	// All files are read before any secret changes, so that a group sees the new content of all its members.
	texts, errs := map[Secret]string{}, map[Secret]error{}
	for _, f := range files {
		if text, err := f.read(); err != nil {
			errs[f.secret] = err
		} else if text != f.secret.Reveal() {
			texts[f.secret] = text
		}
	}
	next := func(s Secret) string { return cmp.Or(texts[s], s.Reveal()) }
	var reloads []Reload
	for _, f := range files {
		text, changed := texts[f.secret]
		err := errs[f.secret]
		if changed && f.group != nil {
			err = f.group.reopen(next)
		}
		switch {
		case err != nil && err.Error() != f.problem:
			f.problem = err.Error()
			reloads = append(reloads, Reload{f.path, fmt.Errorf("the file %w", err)})
		case err == nil && (changed || f.problem != ""):
			if changed {
				f.secret.text.Store(&text)
			}
			f.problem = ""
			reloads = append(reloads, Reload{Path: f.path})
		}
	}
	return reloads
}
