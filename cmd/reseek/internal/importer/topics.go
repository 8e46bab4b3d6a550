package importer

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

func (d *draft) carryTopics() {
	const regexKey = "topics.regex"
	expression := d.text(regexKey)
	switch {
	case (d.text("topics") == "") == (expression == ""):
		d.refuse("topics", "given, or topics.regex in its place")
	case isFromProvider(d.text("topics")):
		d.askUser("topics", provided, "topics")
	case expression == "":
		d.set("topics", strings.Join(splitList(d.text("topics"), ","), ", "), "topics")
	default:
		var e expander
		var patterns []string
		if parsed, err := syntax.Parse(expression, syntax.Perl); err == nil && !isFromProvider(expression) {
			patterns = e.expand(parsed)
		}
		if patterns == nil || slices.ContainsFunc(patterns, func(p string) bool { return !topicPattern.MatchString(p) }) {
			d.askUser("topics", "the topics, as names or patterns with *, since the regular expression has no such form", regexKey)
			return
		}
		d.set("topics", strings.Join(patterns, ", "), regexKey)
		if e.inexact {
			d.note(differs, "A lone . was taken for a dot, and .+ for any text, even none. Compare the topics that reseek check lists.", regexKey)
		}
	}
}

var topicPattern = regexp.MustCompile(`^[\w.*-]+$`)

// expander turns a regular expression into patterns in which * stands for any text.
type expander struct{ inexact bool }

const maxPatterns = 64

// expand returns the patterns that match what re does. It returns nil if there are none, or more than maxPatterns.
func (e *expander) expand(re *syntax.Regexp) (patterns []string) {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpEndText:
		return []string{""}
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 && !slices.Contains(re.Rune, '*') {
			return []string{string(re.Rune)}
		}
	case syntax.OpAnyCharNotNL:
		e.inexact = true
		return []string{"."}
	case syntax.OpStar, syntax.OpPlus:
		if re.Sub[0].Op == syntax.OpAnyCharNotNL {
			e.inexact = e.inexact || re.Op == syntax.OpPlus
			return []string{"*"}
		}
	case syntax.OpCapture:
		return e.expand(re.Sub[0])
	case syntax.OpQuest:
		patterns = e.expand(re.Sub[0])
		if patterns != nil {
			patterns = append(patterns, "")
		}
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := bounds[0]; r <= bounds[1]; r++ {
				patterns = append(patterns, string(r))
				if r == '*' || len(patterns) > maxPatterns {
					return nil
				}
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			some := e.expand(sub)
			patterns = append(patterns, some...)
			if some == nil || len(patterns) > maxPatterns {
				return nil
			}
		}
	case syntax.OpConcat:
		patterns = []string{""}
		for _, sub := range re.Sub {
			starts, ends := patterns, e.expand(sub)
			if len(starts)*len(ends) > maxPatterns {
				return nil
			}
			patterns = nil
			for _, start := range starts {
				for _, end := range ends {
					patterns = append(patterns, start+end)
				}
			}
		}
	}
	return patterns
}
