package parse

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxName = 249 // Kafka's limit for topics and instance IDs
	// maxConnectorName leaves room for the prefix and suffix of the connector's own topics.
	maxConnectorName = 200
)

var nameSyntax = regexp.MustCompile(`^[\w.-]+$`)

func parseName(text, noun string, limit int) (string, error) {
	switch {
	case !nameSyntax.MatchString(text) || text == "." || text == "..":
		return "", fmt.Errorf("is not a valid %s; use the letters a-z and A-Z, digits, '.', '_' and '-'", noun)
	case len(text) > limit:
		return "", fmt.Errorf("is too long; use at most %d characters", limit)
	}
	return text, nil
}

// Topic accepts a topic's name.
func Topic(text string) (string, error) { return parseName(text, "topic name", maxName) }

// ConnectorName accepts text that can be part of a topic's name.
func ConnectorName(text string) (string, error) {
	return parseName(text, "connector name, which becomes part of topic names", maxConnectorName)
}

// InstanceID accepts a static member's ID.
func InstanceID(text string) (string, error) { return parseName(text, "instance ID", maxName) }

// TopicPattern accepts a topic's name, or a pattern in which * stands for any text.
func TopicPattern(text string) (string, error) {
	// orders.* is a sound pattern for dotted names; .* and orders-.* would silently match nothing.
	if strings.ContainsAny(text, `^$+?|\()[]{}`) || strings.HasPrefix(text, ".*") ||
		strings.Contains(text, "-.*") || strings.Contains(text, "_.*") {
		return "", errors.New(`looks like a regular expression; list names, or patterns in which * alone stands for any text, such as "orders-*"`)
	}
	if _, err := Topic(strings.ReplaceAll(text, "*", "x")); err != nil {
		return "", err
	}
	return text, nil
}

// Group accepts a consumer group's name, which Kafka hardly restricts.
func Group(text string) (string, error) {
	if len(text) > maxName || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf("is not a valid group name; use at most %d printable characters", maxName)
	}
	return text, nil
}

// Label accepts a client ID or a rack.
func Label(text string) (string, error) {
	if _, err := Group(text); err != nil {
		return "", fmt.Errorf("is not a valid name; use at most %d printable characters", maxName)
	}
	return text, nil
}

// SASLText accepts a user's name or password for Kafka.
func SASLText(text string) (string, error) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("has a line break or control character; put it on one line")
	}
	return text, nil
}

// SASLToken accepts a bearer token.
func SASLToken(text string) (string, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("is not a token; give it alone on one line, with no Bearer in front")
	}
	return text, nil
}

var extensionSyntax = regexp.MustCompile(`^([A-Za-z]+) *= *([ -~]+)$`) // RFC 7628, section 3.1

// SASLExtension accepts name=value.
func SASLExtension(text string) (name, value string, err error) {
	match := extensionSyntax.FindStringSubmatch(text)
	if match == nil || match[1] == "auth" {
		return "", "", errors.New("is not an extension; write it like logicalCluster=lkc-1, with a name of letters only, other than auth")
	}
	return match[1], match[2], nil
}

// RecordHeaderName accepts the name of a Kafka record's header, which keeps its case.
func RecordHeaderName(text string) (string, error) {
	if text == "" || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("is not a valid header name; use printable characters")
	}
	return text, nil
}
