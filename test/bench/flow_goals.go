package main

import (
	"math"

	"reseek/test/bench/internal/target"
)

const (
	leastPercentUsed  = 90
	mostRefusalsPer10 = 1

	averagedSeconds = 5
	never           = -1 // as a time to follow a change, since JSON has no infinity
)

func quotaGoals(name string) []goal {
	return []goal{
		{"quota used", atLeast, leastPercentUsed, percent, reseekFigure(name, used)},
		{"refusals for 10 records", atMost, mostRefusalsPer10, "", reseekFigure(name, refusalsPer10)},
		{"references", under, 2000, "", reseekFigure(name, references)},
		{"dead letters", atMost, 0, "", reseekFigure(name, givenUp)},
	}
}

func changeGoals(name string) []goal {
	followed := func(f figure) func(*figureReader) float64 {
		return func(r *figureReader) float64 {
			after := r.reseek(name, f)
			if after == never {
				return math.Inf(1)
			}
			return after
		}
	}
	return []goal{
		{"halving followed in", atMost, 30, " s", followed(halvingFollowed)},
		{"doubling followed in", atMost, 30, " s", followed(doublingFollowed)},
	}
}

func queueGoals(name string) []goal {
	return []goal{{"capacity used", atLeast, 85, percent, reseekFigure(name, used)}}
}

// unpacedGoals compares totals, since a median would hide a slice in which pacing went wrong.
func unpacedGoals(name string, least float64) []goal {
	return []goal{{"records, to `pacing: off`", atLeast, least, percent, func(r *figureReader) float64 {
		return 100 * r.total(name, reseekSink, records) / r.total(name, unpacedSink, records)
	}}}
}

// flowFigures takes a case's figures from its seconds, of which there are c.length.
func flowFigures(c flowCase, timeline []target.Second) map[figure]float64 {
	total := sumSeconds(timeline)
	figures := map[figure]float64{
		seconds:       float64(len(timeline)),
		records:       float64(total.Accepted),
		refused:       float64(total.Refused),
		abandoned:     float64(total.Abandoned),
		rate:          float64(total.Accepted) / float64(len(timeline)),
		refusalsPer10: refusalRatio(total),
	}
	if c.runsAlone() {
		return figures
	}
	steps := c.script.Strain.Quota
	if len(steps) <= 1 {
		figures[used] = percentUsed(total, c.capacity*len(timeline))
		return figures
	}
	offered := 0
	for second := range timeline {
		offered += target.QuotaAt(steps, second)
	}
	figures[used] = percentUsed(total, offered)
	halved, doubled := steps[1], steps[2]
	figures[halvingFollowed] = float64(secondsToFollow(timeline[halved.From:doubled.From], halved.PerSecond))
	figures[doublingFollowed] = float64(secondsToFollow(timeline[doubled.From:], doubled.PerSecond))
	return figures
}

// secondsToFollow returns the first second from which every average meets the goals for a quota, or never.
func secondsToFollow(timeline []target.Second, quota int) int {
	width := min(averagedSeconds, len(timeline))
	followed := never
	for from := len(timeline) - width; from >= 0; from-- {
		total := sumSeconds(timeline[from : from+width])
		if percentUsed(total, quota*width) < leastPercentUsed || refusalRatio(total) > mostRefusalsPer10 {
			break
		}
		followed = from
	}
	return followed
}

func sumSeconds(timeline []target.Second) (total target.Second) {
	for _, second := range timeline {
		total.Accepted += second.Accepted
		total.Refused += second.Refused
		total.Abandoned += second.Abandoned
	}
	return total
}

func percentUsed(total target.Second, offered int) float64 {
	return 100 * float64(total.Accepted) / float64(offered)
}

// refusalRatio returns the refusals for 10 records.
func refusalRatio(total target.Second) float64 {
	return 10 * float64(total.Refused) / float64(max(total.Accepted, 1))
}
