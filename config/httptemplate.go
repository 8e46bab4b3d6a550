package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"reseek/config/internal/parse"
)

// URLTemplate is http.url taken apart. Literal text is kept as typed, and the defaults of placeholders are
// percent-decoded. It is for reseek's own use.
type URLTemplate struct {
	Base        *url.URL // with a stand-in for each placeholder
	Path, Query []TemplatePart
}

var errChoosesHost = errors.New("has a brace in the scheme, user or host, which a record may not choose; use placeholders in the path and query")

// ParseURL reads http.url. An error continues a sentence whose subject is the text, and quotes none of it. It is for
// reseek's own use.
func ParseURL(text string) (URLTemplate, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?")]
	if strings.Contains(scheme+authority, "{") {
		return URLTemplate{}, errChoosesHost
	}
	template, err := ParseTemplate(text)
	if err != nil {
		return URLTemplate{}, err
	}
	for _, spelling := range []string{withoutExpressions(text, template), template.With("x")} {
		if _, err := parse.URL(spelling); err != nil {
			return URLTemplate{}, err
		}
	}
	base, err := url.Parse(template.With("x"))
	if err != nil {
		return URLTemplate{}, errors.New("is not a valid URL")
	}
	template.Parts[0].Text = template.Parts[0].Text[len(scheme+"://"+authority):]
	u := URLTemplate{Base: base}
	err = u.split(template.Parts)
	return u, err
}

// split divides what follows the host at the first literal question mark.
func (u *URLTemplate) split(parts []TemplatePart) (err error) {
	into := &u.Path
	inValue := false // within a query parameter's value, after its =
	for i, part := range parts {
		inQuery := into == &u.Query
		switch path, query, found := strings.Cut(part.Text, "?"); {
		case part.Source == FromJQ && inQuery && !inValue && replacesWholeParameters(parts, i):
		case part.IsPlaceholder() && inQuery && !inValue:
			return errors.New("has a placeholder in a parameter's name, which a record may not choose; write it like ?id={key}")
		case part.IsPlaceholder():
			part.Text, err = url.PathUnescape(part.Text)
			if err != nil {
				return errors.New("has a % in a default that is not followed by two hex digits; write %25")
			}
		case found && !inQuery:
			u.Path = append(u.Path, TemplatePart{Text: path})
			into = &u.Query
			inValue = false
			part.Text = query
		}
		if last := strings.LastIndexAny(part.Text, "&="); last >= 0 && !part.IsPlaceholder() {
			inValue = part.Text[last] == '='
		}
		*into = append(*into, part)
	}
	return nil
}

// replacesWholeParameters reports whether the placeholder at i has only ? or & before it, and only & or the end after it.
func replacesWholeParameters(parts []TemplatePart, i int) bool {
	before := parts[i-1]
	begins := !before.IsPlaceholder() && (strings.HasSuffix(before.Text, "?") || strings.HasSuffix(before.Text, "&"))
	return begins && (i == len(parts)-1 || !parts[i+1].IsPlaceholder() && strings.HasPrefix(parts[i+1].Text, "&"))
}

func parseURLText(text string) (string, error) {
	_, err := ParseURL(text)
	return text, err
}

// ParseMethod accepts a method that reseek sends, in either case. It is for reseek's own use.
func ParseMethod(text string) (string, error) {
	return parse.OneOf("POST", "PUT", "PATCH", "DELETE", "GET")(text)
}

func parseMethodText(text string) (string, error) {
	template, err := ParseTemplate(text)
	if err != nil {
		return "", err
	}
	if _, fixed := template.Fixed(); fixed {
		return ParseMethod(text)
	}
	if only := template.Parts[0]; len(template.Parts) == 1 && only.HasDefault {
		if _, err := ParseMethod(only.Text); err != nil {
			return "", fmt.Errorf("has a default that %w", err)
		}
	}
	return text, nil
}

func parseHeaderText(name, text string) (string, error) {
	template, err := ParseTemplate(text)
	if err != nil {
		return "", err
	}
	if name == "Host" && slices.ContainsFunc(template.Parts, TemplatePart.IsPlaceholder) {
		return "", errChoosesHost
	}
	_, err = parse.HeaderValue(name, withoutExpressions(text, template))
	return text, err
}
