package importer

import (
	"regexp"
	"slices"
	"strings"
)

// This file has what Confluent's connector does with null values, and where it sends a DELETE.

const nullsKey = "behavior.on.null.values"

func (d *draft) carryConfluentNulls(url string) {
	const key = nullsKey
	e := entry{value: "skip", from: []string{key}}
	switch d.readChoice(key, "ignore", "log", "delete", "fail") {
	case "delete":
		e.value = "delete"
		d.note(differs, "A DELETE goes to http.url, in order with the other records.", key, "deletes.send.in.order")
		switch {
		case namesKeyOrTopic(url):
		case d.canAddKeyToDeletes():
			d.addKeyToDeletes()
		default:
			e.value = ""
			e.needs = "skip; or delete, once http.url names what to delete, as with /{key}"
			d.note(notCarried, "The connector added the key to the URL of a DELETE. Without it, a DELETE could remove all that is at http.url.", key)
		}
	case "fail":
		e.value = "send"
	case "log":
		d.note(differs, "Null values are skipped without a line in the log.", key)
	}
	d.body.onNull = e
}

// namesKeyOrTopic reports whether a DELETE went to url as it is. Otherwise the connector added the key to its path.
func namesKeyOrTopic(url string) bool {
	return strings.Contains(url, "${key}") || strings.Contains(url, "${topic}")
}

func withKeyInPath(url string) string {
	end := strings.IndexAny(url+"?", "?#")
	return strings.TrimSuffix(url[:end], "/") + "/${key}" + url[end:]
}

// lastSegment splits a URL around the last segment of its path, if that is plain text.
var lastSegment = regexp.MustCompile(`^(\w+://[^/?]+(?:/[^?]*)?/)([\w.~-]+)(\?.*)?$`)

// urlEntry returns the entry for http.url, or nil if the input has none.
func (d *draft) urlEntry() *entry {
	at := slices.IndexFunc(d.entries, func(e entry) bool { return slices.Equal(e.path, d.fullPath("http.url")) })
	if at < 0 {
		return nil
	}
	return &d.entries[at]
}

// canAddKeyToDeletes reports whether the URL's template can add the key to a DELETE. A template reads the record before
// it is mapped, so the transforms must change neither the key nor which values are null.
func (d *draft) canAddKeyToDeletes() bool {
	altersNulls := slices.ContainsFunc(d.chain.steps, func(s step) bool { return s.makesNull || s.changesNull })
	return d.urlEntry() != nil && lastSegment.MatchString(d.urlEntry().value) && !altersNulls && d.chain.placeholder("key") == "{key}"
}

func (d *draft) addKeyToDeletes() {
	parts := lastSegment.FindStringSubmatch(d.urlEntry().value)
	segment := jqString(parts[2])
	d.urlEntry().value = parts[1] + "{jq: if " + isNull + " then [" + segment + ", $key] else " + segment + " end}" + parts[3]
	d.note(differs, "As the connector did, http.url adds the key to the path of a DELETE. A tombstone with no key is invalid.", nullsKey)
}
