package importer

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const isNull = ". == null"

// condition returns jq that is true of the records that a transform applied to, or "" if it applied to all.
func (d *draft) condition(t *plugin) (string, error) {
	negated := strings.EqualFold(t.get("negate"), "true")
	p := t.predicate
	if p == nil {
		return "", nil
	}
	var condition string
	var err error
	switch p.class {
	case transformPackage + "predicates.RecordIsTombstone":
		condition = isNull
	case transformPackage + "predicates.HasHeaderKey":
		condition = "$headers | has(" + jqString(p.get("name")) + ")"
	case transformPackage + "predicates.TopicNameMatches":
		condition, err = topicMatches(p.get("pattern"))
	default:
		err = errors.New("is not one of Kafka's own")
	}
	if err == nil {
		err = p.checkOptions()
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("has a predicate that %w", err)
	case negated:
		return condition + " | not", nil
	}
	return condition, nil
}

// differsFromJava matches syntax that Java and Go both compile, with different meanings: sets within sets, and the flag U.
var differsFromJava = regexp.MustCompile(`&&|\[[^\]]*\[|\(\?[a-z-]*U`)

// topicMatches returns jq that is true if the whole of the topic's name matches a regular expression of Java's.
func topicMatches(pattern string) (string, error) {
	whole := "^(?:" + pattern + ")$"
	_, errAlone := regexp.Compile(pattern)
	_, errWhole := regexp.Compile(whole)
	if pattern == "" || errAlone != nil || errWhole != nil || differsFromJava.MatchString(pattern) {
		return "", errors.New("has a regular expression that jq would not read as Java does")
	}
	return "$topic | test(" + jqString(whole) + ")", nil
}
