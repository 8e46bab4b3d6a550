// Package console holds the web page for triage and reprocessing. It is plain files
// that hold no data: all that the page shows or does goes through package api.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"
)

// Prefix is where the page's scripts and styles are served.
const Prefix = "/console/"

// Policy lets a page load only this server's files, and lets no script turn text into markup.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

var (
	//go:embed index.html
	page []byte
	//go:embed assets
	assets embed.FS
)

// contentTypes takes the place of the system's table, which can be wrong. A browser runs no module that has the wrong type.
var contentTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}

// Page answers with the page, which asks for a token if it needs one.
func Page(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(page) // it fails only if the client has gone
}

// Asset serves a file below Prefix.
func Asset(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path[len(Prefix):]
	content, err := fs.ReadFile(assets, "assets/"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	w.Header().Set("Cache-Control", "no-cache") // so that an upgrade never mixes two releases' scripts
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
