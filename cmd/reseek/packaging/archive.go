package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"path"
	"slices"
	"strings"
	"time"
)

type file struct {
	path string
	mode int64
	data []byte
}

func archive(r *release, c contents, folder string) ([]byte, error) {
	return tarball("", r.date, []file{
		{folder + "/reseek", 0o755, c.binary},
		{folder + "/README.md", 0o644, r.readme},
		{folder + "/LICENSE", 0o644, r.license},
		{folder + "/" + noticesName, 0o644, c.notices},
		{folder + "/completions/reseek.bash", 0o644, r.completions["bash"]},
		{folder + "/completions/_reseek", 0o644, r.completions["zsh"]},
		{folder + "/completions/reseek.fish", 0o644, r.completions["fish"]},
	})
}

// tarball packs files and their folders, with prefix before each name. Nothing in it comes from
// the builder: not the owner, the umask, the clock or the order of a directory.
func tarball(prefix string, date time.Time, files []file) ([]byte, error) {
	entries := slices.Clone(files)
	for _, f := range files {
		for dir := path.Dir(f.path); dir != "."; dir = path.Dir(dir) {
			entries = append(entries, file{dir + "/", 0o755, nil})
		}
	}
	slices.SortFunc(entries, func(a, b file) int { return strings.Compare(a.path, b.path) })
	entries = slices.CompactFunc(entries, func(a, b file) bool { return a.path == b.path })

	var plain bytes.Buffer
	w := tar.NewWriter(&plain)
	for _, f := range entries {
		// dpkg cannot read the PAX format, which a long name would otherwise bring.
		header := tar.Header{Name: prefix + f.path, Mode: f.mode, Size: int64(len(f.data)), ModTime: date, Uname: "root", Gname: "root", Format: tar.FormatGNU}
		if err := w.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return compress(plain.Bytes(), gzip.DefaultCompression)
}

func compress(data []byte, level int) ([]byte, error) {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, level)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}
