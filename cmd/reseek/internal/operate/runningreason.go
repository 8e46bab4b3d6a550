package operate

import (
	"fmt"
	"regexp"
	"strings"

	"reseek/dlq"
)

var (
	numberPattern = regexp.MustCompile(`[\d.]+`)
	// ownCounts matches the start of a cause in which an instance counts its own destinations and
	// backlogs. A status leaves that out, since it has the counts of all instances from the reference topic.
	ownCounts = regexp.MustCompile(`^an instance has .*?(; also, |$)`)
)

// runningReason says what slows a running connector, or returns "". Each instance gives
// its own cause. Where causes differ only in their numbers, the first is shown for all.
func runningReason(offsets []Offset) string {
	var causes []string
	partitions := map[string]int{} // by cause, without its numbers
	for i := range offsets {
		condition := offsets[i].commit.Condition
		condition.Cause = ownCounts.ReplaceAllString(condition.Cause, "")
		if condition.State != dlq.Running || condition.Cause == "" {
			continue
		}
		wording := numberPattern.ReplaceAllString(condition.Cause, "")
		if partitions[wording] == 0 {
			causes = append(causes, condition.Cause)
		}
		partitions[wording]++
	}
	for i, cause := range causes {
		if n := partitions[numberPattern.ReplaceAllString(cause, "")]; n < len(offsets) {
			causes[i] = fmt.Sprintf("on the owners of %d of %d partitions, %s", n, len(offsets), cause)
		}
	}
	return strings.Join(causes, "; ")
}
