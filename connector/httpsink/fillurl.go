package httpsink

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"reseek/config"
	"reseek/connector/httpsink/internal/percent"
	"reseek/connector/internal/fill"
	"reseek/connector/internal/jq"
)

// literalMask returns what to write for a template's literal text. A preview uses it to hide secrets. beforePlaceholder
// is true unless the text ends the template.
type literalMask func(text string, beforePlaceholder bool) string

func unchanged(text string, _ bool) string { return text }

// fillPath fills the path of a URL. It checks whole segments, since texts that are each harmless can add up to "..".
func fillPath(parts []config.TemplatePart, record *fill.Record, mask literalMask) (string, error) {
	var path string
	var last *config.TemplatePart // the last placeholder in the current segment, or nil
	closeSegment := func(rest string) error {
		if last != nil && isUnsafeSegment(path[strings.LastIndexByte(path, '/')+1:]+rest) {
			return unsafeSegmentError(*last)
		}
		last = nil
		return nil
	}
	for i, part := range parts {
		if !part.IsPlaceholder() {
			if rest, _, ends := strings.Cut(part.Text, "/"); ends {
				if err := closeSegment(rest); err != nil {
					return "", err
				}
			}
			path += mask(part.Text, i < len(parts)-1)
			continue
		}
		text, err := pathText(part, record)
		if err != nil {
			return "", err
		}
		last = &parts[i]
		path += text
	}
	return path, closeSegment("")
}

// pathText returns what a placeholder adds to a path. An expression's array is one segment for each item.
func pathText(part config.TemplatePart, record *fill.Record) (string, error) {
	if part.Source != config.FromJQ {
		text, err := record.Text(part)
		return percent.Encode(text), err
	}
	value, err := record.Evaluate(part)
	if err != nil {
		return "", err
	}
	segments, err := encodeEach(value)
	if err != nil {
		return "", err
	}
	if len(segments) > 1 && slices.ContainsFunc(segments, isUnsafeSegment) {
		return "", unsafeSegmentError(part)
	}
	return strings.Join(segments, "/"), nil
}

// encodeEach percent-encodes each item of an array. Any other value counts as an array of one.
func encodeEach(value jq.Value) ([]string, error) {
	items, isArray := value.([]jq.Value)
	if !isArray {
		items = []jq.Value{value}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if item == nil {
			return nil, errors.New("an expression gave an array with null in it; add a default with //")
		}
		text, err := fill.TextOf(item)
		if err != nil {
			return nil, err
		}
		texts[i] = percent.Encode(text)
	}
	return texts, nil
}

func fillQuery(parts []config.TemplatePart, record *fill.Record, mask literalMask) (string, error) {
	var query strings.Builder
	for i, part := range parts {
		var text string
		var err error
		switch {
		case !part.IsPlaceholder():
			text = mask(part.Text, i < len(parts)-1)
		case part.Source == config.FromJQ && isParameterStart(parts[i-1]):
			text, err = fillParameters(part, record)
		default:
			text, err = record.Text(part)
			text = percent.Encode(text)
		}
		if err != nil {
			return "", err
		}
		query.WriteString(text)
	}
	return query.String(), nil
}

// isParameterStart reports whether a new parameter begins after a part of a query.
func isParameterStart(before config.TemplatePart) bool {
	return !before.IsPlaceholder() && (before.Text == "" || strings.HasSuffix(before.Text, "&"))
}

// fillParameters writes an expression's object as parameters, in name order. It leaves out null, and repeats a name for an array.
func fillParameters(part config.TemplatePart, record *fill.Record) (string, error) {
	value, err := record.Evaluate(part)
	if err != nil {
		return "", err
	}
	members, isObject := value.(map[string]jq.Value)
	if !isObject {
		return "", errors.New(part.Name() + " stands for whole parameters, and gave no object")
	}
	var parameters []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if members[name] == nil {
			continue
		}
		values, err := encodeEach(members[name])
		if err != nil {
			return "", err
		}
		for _, text := range values {
			parameters = append(parameters, percent.Encode(name)+"="+text)
		}
	}
	return strings.Join(parameters, "&"), nil
}

// isUnsafeSegment reports whether a server could resolve an escaped segment to its parent folder or above. Some servers
// decode before they split, take a backslash for a slash, or end a segment at a semicolon or NUL.
func isUnsafeSegment(segment string) bool {
	decoded, err := url.PathUnescape(segment)
	if err != nil {
		return true
	}
	for piece := range strings.SplitSeq(strings.ReplaceAll(decoded, `\`, "/"), "/") {
		if end := strings.IndexAny(piece, ";\x00"); end >= 0 {
			piece = piece[:end]
		}
		if piece == "" || piece == "." || piece == ".." {
			return true
		}
	}
	return false
}

func unsafeSegmentError(placeholder config.TemplatePart) error {
	return errors.New(placeholder.Name() + ` would make a path segment that is empty, "." or ".."`)
}
