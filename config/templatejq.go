package config

import (
	"strings"

	"reseek/config/internal/parse"
)

const jqOpening = "{jq:"

// readExpression reads the placeholder {jq: …} at the start of text. An expression can have braces of its own, so the
// placeholder ends at the first } that follows a complete expression.
func readExpression(text string) (part TemplatePart, length int, problem string) {
	const mostBraces = 100
	for end, tried := 0, 0; tried < mostBraces; tried++ {
		next := strings.IndexByte(text[end:], '}')
		if next < 0 {
			break
		}
		end += next + 1
		expression := strings.TrimSpace(text[len(jqOpening) : end-1])
		if !parse.IsCompleteJQ(expression) {
			continue
		}
		if _, err := parse.JQ(MappingVariables()...)(expression); err != nil {
			problem = err.Error()
		}
		return TemplatePart{Source: FromJQ, Path: []string{expression}}, end, problem
	}
	return TemplatePart{}, len(text), "is not a jq expression followed by }; try the expression with the jq command"
}

// withoutExpressions replaces each jq placeholder in text with a letter. An expression's own characters are never sent,
// so they need not be valid in a URL or a header.
func withoutExpressions(text string, t Template) string {
	for _, part := range t.Parts {
		if part.Source != FromJQ {
			continue
		}
		before, rest, _ := strings.Cut(text, jqOpening)
		_, length, _ := readExpression(jqOpening + rest)
		text = before + "x" + rest[length-len(jqOpening):]
	}
	return text
}
