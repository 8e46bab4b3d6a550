package importer

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/magiconair/properties"
)

// classProperty matches the line that names the connector's class, as no other format writes it.
var classProperty = regexp.MustCompile(`(?m)^[ \t]*connector\.class[ \t]*=`)

// parseProperties returns the one connector in a Java .properties file.
func parseProperties(text string) ([]source, error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(rewriteJavaOnlySyntax(text)))
	if err != nil { // the library's message can quote a value
		return nil, errors.New(`is not JSON or YAML, nor valid as .properties; look for a line with no key, or a \u without four hex digits`)
	}
	settings := parsed.Map()
	switch {
	case settings[classKey] == "":
		return nil, errNoConnector
	case strings.IndexAny(settings[classKey], `"'`) == 0:
		return nil, errors.New("has quotes around its values, which in .properties are part of them; remove the quotes")
	case len(settings) > maxSettings:
		return nil, errTooMany
	}
	for _, key := range parsed.Keys() {
		if strings.ContainsRune(settings[key], utf8.RuneError) {
			return nil, fmt.Errorf(`has half of a character, or a damaged one, in the value of %s; `+
				`type the character itself in place of any \u escapes, and save the file as UTF-8`, shownKey(key, settings[key]))
		}
	}
	return []source{newSource("", settings)}, nil
}

// javaOnly matches what Java reads and the library does not: a line that is continued within its key, and an escaped
// surrogate pair. It also matches comments and escaped backslashes, so that nothing inside them is rewritten.
var javaOnly = regexp.MustCompile(`(?m)^[ \t\f]*[#!].*|\\\\|\\\n[ \t\f]*|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

// rewriteJavaOnlySyntax joins continued lines, and replaces each surrogate pair with its character.
func rewriteJavaOnlySyntax(text string) string {
	return javaOnly.ReplaceAllStringFunc(text+"\n", func(match string) string {
		switch {
		case strings.HasPrefix(match, "\\\n"):
			return ""
		case strings.HasPrefix(match, `\u`):
			high, _ := strconv.ParseInt(match[2:6], 16, 32)
			low, _ := strconv.ParseInt(match[8:], 16, 32)
			return string(utf16.DecodeRune(rune(high), rune(low)))
		}
		return match
	})
}
