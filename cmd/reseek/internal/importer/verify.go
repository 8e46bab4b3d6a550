package importer

import (
	"errors"
	"slices"
	"strings"

	"reseek/config"
)

var notInShell = strings.NewReplacer("-", "_", ".", "_")

func envSpelling(name string) string { return notInShell.Replace(strings.ToUpper(name)) }

// variable returns the name of the variable that sets e.
func (e entry) variable() string { return "RESEEK_" + envSpelling(strings.Join(e.path, "__")) }

func (e entry) key() string { return e.path[len(e.path)-1] }

func (e entry) isHeader() bool { return len(e.path) == 5 && e.path[3] == "headers" }

func (e entry) isTokenField() bool { return len(e.path) > 3 && e.path[len(e.path)-2] == "fields" }

func (e entry) isProgram() bool { return len(e.path) == 4 && e.path[2] == "mapping" }

// isCertificate reports whether e is a certificate, a key, a store or the password of one.
func (e entry) isCertificate() bool {
	return slices.Contains(e.path, "tls") && (e.needs != "" || strings.HasSuffix(e.key(), "_file"))
}

// standIns are values that the loader accepts for what the user will supply. For other keys, any word does.
var standIns = map[string]string{
	"url": "https://host.invalid", "token_url": "https://host.invalid", "proxy": "http://host.invalid:1",
	"timeout": "5s", "backoff": "5s", "max_backoff": "5s", "session_timeout": "45s", "max_wait": "1s",
	"max_attempts": "2", "max_records": "2", "replication_factor": "1", "max_bytes": "64MiB", "min_bytes": "1",
	"converter": "none", "on_null": "delete",
	"format": "ndjson", "mechanism": "PLAIN", "content_type": "text/plain", "role_arn": "arn:aws:iam::0:role/name",
}

// verify runs the draft through reseek's own loader, so that import never prints a config that reseek would refuse.
func (d *draft) verify() error {
	if len(d.problems) > 0 {
		return errors.Join(d.problems...)
	}
	var environ []string
	for _, e := range d.entries {
		e.path = slices.Clone(e.path)
		if e.path[0] == "connectors" {
			e.path[1] = "name" // with no config file, a __ in the real name would be read as the end of the name
		}
		switch standIn, special := standIns[e.key()]; {
		case e.isCertificate(): // it has no simple stand-in, and its file is on another machine
		case e.isHeader(): // headers were checked as they were read
		case e.needs == "":
			environ = append(environ, e.variable()+"="+marker.ReplaceAllString(e.value, "."))
		case special:
			environ = append(environ, e.variable()+"="+standIn)
		default:
			environ = append(environ, e.variable()+"=supplied")
		}
	}
	_, err := config.Load("", environ)
	if err == nil {
		return nil
	}
	// The loader's errors name variables. Replace those with the input's keys, which the user knows.
	problems := err.Error()
	for _, e := range d.entries {
		if len(e.from) > 0 {
			name := strings.Replace(e.variable(), "CONNECTORS__"+envSpelling(d.name), "CONNECTORS__NAME", 1)
			problems = strings.ReplaceAll(problems, name+":", e.from[0]+":")
		}
	}
	return errors.New(problems)
}
