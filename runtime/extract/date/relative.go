package date

import (
	"cmp"
	"math"
	"strconv"
	"time"
)

// term is a length of time, with its own sign or 0.
type term struct {
	count      float64
	unit, sign int
}

var unitSeconds = map[int]float64{seconds: 1, minutes: 60, hours: 3600, days: 86400, weeks: 7 * 86400}

var unitMonths = map[int]float64{months: 1, years: 12, decades: 120}

// relative reads "3 days ago", "yesterday" or "next week". With no direction, a length of time lies in the past.
func relative(tokens []token, opts *Options) (t time.Time, ok bool) {
	var terms []term
	var next term
	move, moves, hasCount, hasDay, hasBareUnit := 0, 0, false, false, false
	for i, token := range tokens {
		switch s := token.senses; {
		case token.digits != "" && hasCount:
			if (token.gap != "." && token.gap != ",") || tokens[i-1].digits == "" || next.count != math.Trunc(next.count) {
				return t, false
			}
			next.count, _ = strconv.ParseFloat(tokens[i-1].digits+"."+token.digits, 64)
		case token.digits != "":
			next, hasCount = term{count: float64(integer(token.digits)), sign: map[string]int{"+": 1, "-": -1}[token.gap]}, true
		case s[unitWord] > 0:
			next.unit = s[unitWord]
			if !hasCount && len(terms) > 0 { // "a day last week" is no sum
				return t, false
			} else if !hasCount {
				next.count, hasBareUnit = 1, true
			}
			terms, next, hasCount = append(terms, next), term{}, false
		case hasCount && s[counterWord] == 0: // "the 1st of last month" is no length of time
			return t, false
		case hasCount:
		case s[numberWord] > 0:
			next.count, hasCount = float64(s[numberWord]), true
		case s[halfWord] > 0:
			next.count, hasCount = 0.5, true
		case s[dayWord] > 0 && !hasDay:
			terms, hasDay = append(terms, term{float64(s[dayWord] - 3), days, 1}), true
		case s[moveWord] > 0 && (move == 0 || move == s[moveWord]):
			move, moves = s[moveWord], moves+1
		case s[fillerWord] == 0:
			return t, false
		}
	}
	if hasCount || len(terms) == 0 || (hasBareUnit && moves != 1) { // nor is "the week before last"
		return t, false
	}
	direction := cmp.Or(int(opts.Prefer), -1)
	if move != 0 {
		direction = move - 2
	}
	return shift(opts.Now, terms, direction)
}

// shift moves by the months first, keeping within the month that it reaches.
func shift(from time.Time, terms []term, direction int) (time.Time, bool) {
	var inMonths, inSeconds float64
	for _, t := range terms {
		signed := t.count * float64(cmp.Or(t.sign, direction))
		inMonths, inSeconds = inMonths+signed*unitMonths[t.unit], inSeconds+signed*unitSeconds[t.unit]
	}
	const mostMonths, monthSeconds = 12 * 10000, 30 * 86400
	if math.Abs(inMonths) > mostMonths || math.Abs(inSeconds) > mostMonths*monthSeconds {
		return from, false
	}
	whole, part := math.Modf(inMonths)
	first := from.AddDate(0, int(whole), 1-from.Day())
	moved := first.AddDate(0, 0, min(from.Day(), first.AddDate(0, 1, -1).Day())-1)
	return time.Unix(moved.Unix()+int64(math.Round(inSeconds+part*monthSeconds)), 0).In(from.Location()), true
}
