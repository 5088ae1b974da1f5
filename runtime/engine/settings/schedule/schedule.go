// Package schedule says when a script's next run is due.
package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own

	"github.com/robfig/cron/v3"

	"scrape/runtime/engine/settings/option"
)

// Schedule is a cron line or an interval.
type Schedule struct {
	// Text is how it was written.
	Text string
	// Zone is that of a cron line, and else the machine's.
	Zone *time.Location
	// Every is 0 for a cron line.
	Every time.Duration
	cron  cron.Schedule
}

const examples = `a duration such as "6h", or a cron line such as "30 3 * * *" or "0 8 * * mon-fri Europe/Oslo"`

// Read takes a duration, or a cron line with a zone after it or as CRON_TZ=ZONE before it; false is no schedule.
func Read(v option.Value) (*Schedule, error) {
	if on, err := option.Bool(v); err == nil && !on {
		return nil, nil
	}
	if every, err := option.PositiveDuration(v); err == nil {
		text, err := option.String(v)
		if err != nil {
			text = every.String()
		}
		return &Schedule{Text: "every " + text, Zone: time.Local, Every: every}, nil
	}
	text, _ := option.String(v)
	fields := strings.Fields(text)
	if len(fields) == 0 || (len(fields) < 5 && !strings.Contains(text, "@")) {
		return nil, option.Mismatch(v, examples)
	}
	s, err := readCron(fields)
	if err != nil {
		return nil, fmt.Errorf("%q: %w; want %s", text, err, examples)
	}
	return s, nil
}

func readCron(fields []string) (s *Schedule, err error) {
	s = &Schedule{Text: strings.Join(fields, " "), Zone: time.Local}
	zone, last := "", len(fields)-1
	if _, named, isPrefixed := strings.Cut(fields[0], "TZ="); isPrefixed {
		zone, fields = named, fields[1:]
	} else if last == 5 || (fields[0][0] == '@' && fields[0] != "@every" && last == 1) {
		zone, fields = fields[last], fields[:last]
	}
	if zone != "" {
		if s.Zone, err = time.LoadLocation(zone); err != nil {
			return nil, fmt.Errorf("%s is no time zone, and a cron line has five fields", zone)
		}
	}
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	if slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(field, "TZ=") }) {
		return nil, errors.New("it has two time zones")
	}
	if s.cron, err = cron.ParseStandard(strings.Join(fields, " ")); err != nil {
		return nil, err
	}
	if constant, isConstant := s.cron.(cron.ConstantDelaySchedule); isConstant {
		s.Every, _ = time.ParseDuration(fields[len(fields)-1])
		if s.Every <= 0 || constant.Delay == 0 {
			return nil, errors.New("the interval is not positive")
		}
	} else if s.Next(time.Now()).IsZero() {
		return nil, errors.New("that day never comes")
	}
	return s, nil
}

// sundayAsZero rewrites the 7 that crontabs allow, and the library does not. A part that names it becomes a list of days.
func sundayAsZero(days string) string {
	names := strings.Fields("sun mon tue wed thu fri sat")
	parts := strings.Split(days, ",")
	for i, part := range parts {
		span, stepText, hasStep := strings.Cut(strings.ToLower(part), "/")
		first, last, _ := strings.Cut(span, "-")
		from, err := strconv.Atoi(first)
		if err != nil {
			from = slices.Index(names, first)
		}
		step := 1
		if hasStep {
			step, _ = strconv.Atoi(stepText) // the library says what is wrong with it
		}
		if endsOnSeven := span == "7" || last == "7" || (last == "sun" && from > 0); !endsOnSeven || from < 0 || from > 7 || step < 1 {
			continue
		}
		var list []string
		for day := from; day <= 7; day += min(step, 8) {
			list = append(list, strconv.Itoa(day%7))
		}
		parts[i] = strings.Join(list, ",")
	}
	return strings.Join(parts, ",")
}

// Next returns the first time due after another. When the clocks change, a time that is skipped is due at the change,
// and one that comes twice is due once, unless the line names every hour.
func (s *Schedule) Next(after time.Time) time.Time {
	if s.Every > 0 {
		return after.Add(s.Every)
	}
	const everyHour = 1<<24 - 1
	if spec, isLine := s.cron.(*cron.SpecSchedule); isLine && spec.Hour&everyHour == everyHour {
		return s.cron.Next(after.In(s.Zone))
	}
	for wall := wallClock(after.In(s.Zone)); ; {
		wall = s.cron.Next(wall)
		if wall.IsZero() {
			return wall
		}
		due := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, s.Zone)
		if start, end := due.ZoneBounds(); wallClock(due).After(wall) {
			due = start
		} else if wallClock(due).Before(wall) {
			due = end
		}
		if due.After(after) {
			return due
		}
	}
}

// wallClock returns the time in UTC that reads as t does.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
