package config

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"reseek/config/internal/document"
)

// rowBase is what a row needs to know of its connector.
type rowBase struct {
	http      HTTP
	hasURL    bool
	toKafka   bool
	onUnknown UnknownAction
	opts      Options // only the fields that say which secrets and targets are needed
}

// rowKeys are the connector's settings, or sections of them, that a row may have too.
var rowKeys = []string{
	"concurrency", "rate_limit", "http.url", "http.headers", "http.header_files", "http.auth", "http.signature", "http.tls", "http.timeout",
}

// rowSettings lists the keys of a row. A key that is in rowKeys itself has no default, so that it stays zero and the
// connector's value applies. Keys inside the login, signature and tls sections keep their defaults.
func (c *Connector) rowSettings() []setting {
	var settings []setting
	for _, s := range c.settings() {
		switch {
		case slices.Contains(rowKeys, s.key):
			s.fallback, s.unless = "", nil
		case !slices.ContainsFunc(rowKeys, func(key string) bool { return strings.HasPrefix(s.key, key+".") }):
			continue
		}
		settings = append(settings, s)
	}
	return settings
}

// rowReader decodes the rows of one table, one after another.
type rowReader struct {
	file     string
	base     *rowBase
	schema   *level
	typed    Connector // the settings store each row's values here
	settings []setting
	sections [][]string // the path of each setting's section
}

func newRowReader(file string, base *rowBase) *rowReader {
	r := &rowReader{file: file, base: base, schema: &level{}}
	r.settings = r.typed.rowSettings()
	r.schema.add(r.settings)
	for _, s := range r.settings {
		path := s.path()
		r.sections = append(r.sections, path[:len(path)-1])
	}
	return r
}

// read decodes one row, and leaves its revision unset. The row is valid only if the returned loader has no problems.
func (r *rowReader) read(field *document.Field) (*row, *loader) {
	l := newLoader(r.file, r.schema)
	l.row = field
	l.opts = r.base.opts
	l.values = l.readSection(r.schema, field.Value, nil, l.inFile(0, nil))
	l.refuseBlanks(r.schema, field.Value, nil)
	if len(l.problems) > 0 {
		return nil, l
	}
	r.typed = Connector{}
	for i, s := range r.settings {
		if l.values.at(r.sections[i]) != nil { // a row leaves out most sections, whose defaults then have no effect
			l.apply(s, nil)
		}
	}
	own := &r.typed.HTTP
	decoded := &row{
		route: Route{Host: hostOf(own.URL), Concurrency: r.typed.Concurrency, RateLimit: r.typed.RateLimit, Timeout: own.Timeout},
		files: l.files,
	}
	l.checkRow(own, r.base)
	if _, given := l.firstGiven(rowHTTPPath); given || len(own.Headers) > 0 {
		decoded.http = l.inherit(own, &r.base.http)
	}
	return decoded, l
}

var rowHTTPPath = []string{"http"}

// refuseBlanks refuses a key with nothing after it, which is how a row looks when it was cut short or a script lacked
// the value. Without this check, a blank URL would send the row's records to the connector's URL.
func (l *loader) refuseBlanks(section *level, node *document.Node, path []string) {
	for _, field := range node.Fields {
		child, value := section.child(field.Key), field.Value
		switch {
		case child == nil: // it is a name in a map, or is reported as unknown
		case value.Kind == document.Null, child.setting != nil && value.Kind == document.Scalar && strings.TrimSpace(value.Text) == "":
			l.problems.add(l.inFile(field.Line, extend(path, field.Key)), "is empty; give a value, or remove it")
		default:
			l.refuseBlanks(child, value, extend(path, field.Key))
		}
	}
}

// rowSets reports whether the row has a value at or below one of the given keys of its http section.
func (l *loader) rowSets(keys ...string) bool {
	_, given := l.firstGiven(rowHTTPPath, keys...)
	return given
}

func (l *loader) checkRow(own *HTTP, base *rowBase) {
	if base.toKafka {
		if at, typed := l.sections[flat(rowHTTPPath)]; typed {
			l.problems.add(at, "has no effect, since kafka.topic makes Kafka the target; keep only concurrency and rate_limit")
		}
		return
	}
	l.checkAccess(own, rowHTTPPath)
	for name := range own.Headers {
		at := l.origin(extend(rowHTTPPath, "headers", name))
		switch {
		case name == "Content-Encoding" && base.http.Compression == Gzip:
			l.problems.add(at, "is set by the connector's http.compression; remove one of them")
		case base.http.CloudEvents.On() && (name == "Content-Type" || strings.HasPrefix(name, "Ce-")):
			l.problems.add(at, "is set by the connector's http.cloudevents; remove it")
		}
	}
	switch {
	case l.rowSets("url"):
	case base.hasURL:
		l.checkRowOnConnectorURL(&base.http)
	case !l.opts.OwnSinks:
		l.reportMissingSecret(rowHTTPPath, l.inFile(0, nil), "has no http.url, and neither has the connector; give one to either")
	}
}

func (l *loader) checkRowOnConnectorURL(base *HTTP) {
	for _, key := range []string{"headers.Host", "tls.server_name"} {
		if at, given := l.firstGiven(rowHTTPPath, key); given {
			l.problems.add(at, "would take the connector's credentials to another host; give this row an http.url of its own")
		}
	}
	if at, given := l.firstGiven(rowHTTPPath, "auth"); given && hasUser(base.URL) {
		l.problems.add(at, "cannot replace the user in the connector's http.url; move that to http.auth.basic, or give this row an http.url of its own")
	}
	if at, given := l.firstGiven(rowHTTPPath, "tls"); given && hasScheme(base.URL, "http") && !hasScheme(base.Access.Proxy, "https") {
		l.problems.add(at, "has no effect, since the connector's URL starts with http://; use https://, or remove it")
	}
}

// hostOf returns the scheme, host and port of a URL, or "" if it is not set.
func hostOf(url Secret) string {
	parsed, err := ParseURL(url.Reveal())
	if err != nil {
		return ""
	}
	port := "80"
	if parsed.Base.Scheme == "https" {
		port = "443"
	}
	return parsed.Base.Scheme + "://" + net.JoinHostPort(strings.ToLower(parsed.Base.Hostname()), cmp.Or(parsed.Base.Port(), port))
}
