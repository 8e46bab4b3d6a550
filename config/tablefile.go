package config

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// settleTime is how long a file must stay the same before its writer is taken to have finished.
	settleTime = 500 * time.Millisecond
	// rereadEvery is how often the file is read even if it looks unchanged. cp -p or a coarse clock can keep its size and time.
	rereadEvery = 5 * time.Second
	// filesPerReload bounds how many of the rows' secret files one reload reads.
	filesPerReload = 250
)

// tableFile keeps a table equal to the last valid content of a file. Any goroutine may read current. The other fields
// belong to the goroutine that reloads.
type tableFile struct {
	path    string
	base    rowBase
	current atomic.Pointer[Table]

	revision    uint64
	endsInBreak bool // the last valid content ended with a line break

	// These describe the last reading, good or bad.
	info      fs.FileInfo // nil if the file was missing
	readAt    time.Time
	digest    [sha256.Size]byte
	refusal   error
	badFiles  []string // a change to one of them may make the refused content good
	badDigest [sha256.Size]byte

	unpolled []string // the rows whose files have yet to be read in this round
}

// TableNews is what one call of [Destinations.ReloadTable] found.
type TableNews struct {
	Loaded                  bool // an edit was accepted
	Added, Changed, Removed int  // rows, by that edit
	// Refused says why the last good table stays in use, with a line for each problem and no secrets.
	// It is given once, and again only if it changes.
	Refused error
	Secrets []Reload // of the files that rows name
}

// ReloadTable applies an edit of the table, if there is one. It also rereads some of the secret files that the rows
// name, and later calls read the others. It may wait half a second for a writer to finish. Only one goroutine may call
// it, while any may use the table.
func (d *Destinations) ReloadTable() TableNews {
	if d.source == nil {
		return TableNews{}
	}
	news := d.source.reload()
	news.Secrets = d.source.reloadSecrets()
	return news
}

func openTable(path string, base rowBase) (*tableFile, problems) {
	f := &tableFile{path: path, base: base}
	f.current.Store(newTable(nil, base.onUnknown))
	f.info = f.stat()
	f.readAt = time.Now()
	text, err := f.read()
	found := f.replaceTable(text, err)
	return f, found
}

func (f *tableFile) reload() TableNews {
	info := f.stat()
	edited := !isSameVersion(info, f.info)
	filesChanged := digestFiles(f.badFiles) != f.badDigest
	if !edited && !filesChanged && time.Since(f.readAt) < rereadEvery {
		return TableNews{}
	}
	if edited {
		time.Sleep(settleTime)
	}
	text, err := f.read()
	if !isSameVersion(info, f.stat()) {
		return TableNews{} // it is still being written
	}
	f.info = info
	f.readAt = time.Now()
	if err == nil && !filesChanged && sha256.Sum256(text) == f.digest {
		return TableNews{}
	}

	before := f.current.Load()
	reported := f.refusal
	found := f.replaceTable(text, err)
	f.refusal = found.err()
	switch {
	case f.refusal == nil:
		return compareTables(before, f.current.Load())
	case reported != nil && reported.Error() == f.refusal.Error():
		return TableNews{}
	default:
		return TableNews{Refused: f.refusal}
	}
}

// stat follows symbolic links, so it sees Kubernetes swap one. It returns nil for a file that read will refuse.
func (f *tableFile) stat() fs.FileInfo {
	info, err := os.Stat(f.path)
	if err != nil {
		return nil
	}
	return info
}

func isSameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (f *tableFile) read() ([]byte, error) {
	if info := f.stat(); info != nil && isPipeOrDevice(info) {
		return nil, errNotRegular
	}
	return tableLimits.Load(f.path)
}

var errCutShort = errors.New("no longer ends with a line break, so it may have been cut short; end it with one")

// replaceTable takes the results of read, and makes text the current table unless it has problems.
func (f *tableFile) replaceTable(text []byte, err error) problems {
	f.digest = sha256.Sum256(text)
	trimmed := bytes.TrimRight(text, " \t")
	endsInBreak := bytes.HasSuffix(trimmed, []byte("\n"))
	// YAML that stops in the middle of a URL or a secret is still valid.
	if err == nil && f.endsInBreak && !endsInBreak && len(trimmed) > 0 && !bytes.HasSuffix(trimmed, []byte("}")) {
		err = errCutShort
	}
	var edit tableEdit
	if err != nil {
		edit.problems.add(newLoader(f.path, nil).inFile(lineOf(err), nil), "%v", err)
	} else {
		f.revision++
		edit = readRows(f.path, text, &f.base, f.current.Load().rows, f.revision)
	}
	f.watchBadFiles(edit.badFiles)
	if len(edit.problems) == 0 {
		f.endsInBreak = endsInBreak
		f.current.Store(newTable(edit.rows, f.base.onUnknown))
	}
	return edit.problems
}

// watchBadFiles remembers the secret files that made the table invalid, so that a change to one of them triggers a
// reload. For a new list it forces one more reload, because a file may have been mended between being tried and being
// digested here.
func (f *tableFile) watchBadFiles(paths []string) {
	isNew := len(paths) > 0 && !slices.Equal(paths, f.badFiles)
	f.badFiles = paths
	f.badDigest = digestFiles(paths)
	if isNew {
		f.badDigest = [sha256.Size]byte{}
	}
}

func digestFiles(paths []string) [sha256.Size]byte {
	var all []byte
	for _, path := range paths {
		data, _ := readSecretBytes(path) // one that cannot be read is as bad as an empty one
		all = appendText(all, string(data))
	}
	return sha256.Sum256(all)
}

func compareTables(before, after *Table) TableNews {
	news := TableNews{Loaded: true}
	for name, r := range after.rows {
		switch old := before.rows[name]; {
		case old == nil:
			news.Added++
		case old != r:
			news.Changed++
		}
	}
	news.Removed = before.Len() + news.Added - after.Len()
	return news
}

// reloadSecrets reads the files of the next rows in turn. A row whose secret has changed gets a new revision.
func (f *tableFile) reloadSecrets() []Reload {
	table := f.current.Load()
	if len(f.unpolled) == 0 {
		for name, r := range table.rows {
			if len(r.files) > 0 {
				f.unpolled = append(f.unpolled, name)
			}
		}
		slices.Sort(f.unpolled) // with a fixed order, each row is read again after exactly one round
	}
	var news []Reload
	revised := map[string]*row{}
	for read := 0; read < filesPerReload && len(f.unpolled) > 0; f.unpolled = f.unpolled[1:] {
		name := f.unpolled[0]
		r := table.rows[name]
		if r == nil {
			continue
		}
		read += len(r.files)
		reloads := reloadFiles(r.files)
		news = append(news, reloads...)
		if slices.ContainsFunc(reloads, func(reload Reload) bool { return reload.Err == nil }) {
			revised[name] = f.revise(r)
		}
	}
	if len(revised) > 0 {
		rows := maps.Clone(table.rows)
		maps.Copy(rows, revised)
		f.current.Store(newTable(rows, f.base.onUnknown))
	}
	return news
}

// revise returns a copy of r with a new revision.
func (f *tableFile) revise(r *row) *row {
	f.revision++
	next := *r
	next.route.Revision = f.revision
	if r.http.OwnURL {
		next.route.Host = hostOf(r.http.URL)
	}
	return &next
}
