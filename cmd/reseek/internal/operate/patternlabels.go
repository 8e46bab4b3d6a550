package operate

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The label before a value in an error tells whether the value names the fault, or differs with each occurrence of it.
var (
	codeLabels = strings.Fields("code codes subcode errcode errorcode errno err error errors problems fault reason status sqlstate")
	// After these words, "code" is a field of the record, as in "postal code", and not an error code.
	recordCodes = strings.Fields("postal post zip area country voucher coupon promo discount product item customer tracking verification")
	// "email" and "date" are left out, since a validator may answer {"email": "is missing"}, where the value names the fault.
	occurrenceLabels = strings.Fields("instance traceparent input")
	requestIDs       = strings.Fields("request req trace span correlation transaction incident operation activity")

	codeShape    = regexp.MustCompile(`^[A-Za-z_-]{0,12}[0-9][0-9A-Za-z._]{0,9}$`)
	prefixedCode = regexp.MustCompile(`^(E|ERR[_-]?|ORA-)[0-9]{2,6}$`)
)

// isErrorCode reports whether a word with a digit names the fault, as in "code": 1042, errno=13 or E1042.
func isErrorCode(before, word, after string) bool {
	if prefixedCode.MatchString(word) {
		return true
	}
	beginsSentence := strings.HasSuffix(before, `"`) && strings.HasPrefix(after, " ")
	return !beginsSentence && isCodeLabel(lastTwoWords(strings.TrimRight(before, ` "'\:=#([/>-`))) && codeShape.MatchString(word)
}

func isCodeLabel(qualifier, label string) bool {
	if label == "id" || label == "number" {
		return qualifier == "error"
	}
	return slices.Contains(codeLabels, label) && !slices.Contains(recordCodes, qualifier)
}

// isOccurrenceValue reports whether the text before a JSON string shows that the string
// differs with each request or repeats the record, as the value of "traceId" does.
func isOccurrenceValue(before string) bool {
	before, quoted := strings.CutSuffix(before, `"`)
	if !quoted {
		return false
	}
	before, named := strings.CutSuffix(strings.TrimRight(before, " "), ":")
	if !named {
		return false
	}
	qualifier, label := lastTwoWords(strings.TrimRight(before, `" `))
	return slices.Contains(occurrenceLabels, label) ||
		label == "id" && slices.Contains(requestIDs, qualifier) ||
		label == "value" && qualifier == "rejected"
}

// lastTwoWords returns the last two words of text in lower case, whether they are written as error code, error_code or errorCode.
func lastTwoWords(text string) (first, second string) {
	text, second = cutLastWord(text)
	_, first = cutLastWord(strings.TrimRight(text, " _-"))
	return first, second
}

func cutLastWord(text string) (rest, word string) {
	rest = strings.TrimRightFunc(text, unicode.IsLower)
	if len(rest) == len(text) {
		rest = strings.TrimRightFunc(text, unicode.IsUpper)
	} else if last := len(rest) - 1; last >= 0 && 'A' <= rest[last] && rest[last] <= 'Z' {
		rest = rest[:last]
	}
	return rest, strings.ToLower(text[len(rest):])
}
