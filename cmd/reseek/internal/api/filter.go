package api

import (
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"reseek/cmd/reseek/internal/operate"
)

const (
	maxIDs        = 1000
	maxFilterText = 32 << 10
)

// listName says which of a connector's two lists is meant.
type listName string

const (
	referenceList  listName = "references"
	deadLetterList listName = "dead_letters"
)

func (l listName) check() error {
	if l != referenceList && l != deadLetterList {
		return invalid("list is %q; give %s or %s", l, referenceList, deadLetterList)
	}
	return nil
}

// filterTerms are the command line's filters by name, alike in a query and in a body. Commas separate the items of a list.
type filterTerms map[string]string

func (a *API) parseFilter(c *connector, of listName, given filterTerms) (operate.Filter, error) {
	var text operate.FilterText
	texts := map[string]*string{"topic": &text.Topic, "key": &text.Key, "error": &text.Error, "cause": &text.Cause, "since": &text.Since, "until": &text.Until}
	lists := map[string]*[]string{"id": &text.IDs, "reason": &text.Reasons, "status": &text.Statuses}
	if of == referenceList {
		lists["state"] = &text.States
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var err error
		switch value := given[name]; {
		case value == "": // which must not widen the filter to everything
			err = invalid("%s is empty; give a value, or leave it out", name)
		case len(value) > maxFilterText:
			err = invalid("%s is longer than %d KiB", name, maxFilterText>>10)
		// Whether a guess matches would tell what is hidden.
		case a.opts.Config.Admin.NoPayloads && slices.Contains([]string{"key", "key_hex", "error", "cause"}, name):
			err = errPayloadsHidden("a search by " + name)
		case texts[name] != nil:
			*texts[name] = value
		case lists[name] != nil:
			*lists[name] = splitList(value)
		case name == "destination":
			text.Destination = value
			err = requireDestinations(c)
		case name == "partition":
			text.Partitions, err = parsePartitions(value)
		case name == "key_hex":
			text.BinaryKey, err = hex.DecodeString(value)
			if err != nil || text.Key != "" {
				err = invalid("key_hex takes pairs of hex digits, and stands in place of key")
			}
		default:
			err = invalid("%q is not a filter of %s; %s/openapi.yaml lists those that are", name, of, Prefix)
		}
		if err != nil {
			return operate.Filter{}, err
		}
	}
	filter, err := text.Parse("")
	if err != nil {
		return filter, invalid("%s", err)
	}
	return filter, nil
}

func splitList(value string) []string {
	items := strings.Split(value, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

func parsePartitions(value string) (numbers []int32, err error) {
	for _, item := range splitList(value) {
		number, err := strconv.ParseUint(item, 10, 31)
		if err != nil {
			return nil, invalid("partition %q is not a number; give numbers such as 0,3", item)
		}
		numbers = append(numbers, int32(number))
	}
	return numbers, nil
}
