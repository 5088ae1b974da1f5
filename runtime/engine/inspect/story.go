package inspect

import (
	"slices"

	"scrape/runtime/engine/pagelog"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// tell answers from the chosen run, or from a later trial that has tried the URL, as one does after an edit.
func (s *Service) tell(q Question, send func(Answer) error) error {
	url := weburl.FromSerialized(q.Patterns[0])
	run, err := s.choose(q)
	if err != nil {
		return err
	}
	q.Trial = true
	if trial, err := s.choose(q); err == nil && !run.Info().Trial && lastActive(trial).After(lastActive(run)) {
		story, err := pagelog.Tell(trial, url)
		if err != nil {
			return err
		} else if slices.ContainsFunc(story.Events, func(e pagelog.Event) bool { return e.Kind != pagelog.Linked }) {
			return s.sendStory(trial, story, send)
		}
	}
	story, err := pagelog.Tell(run, url)
	if err != nil {
		return err
	}
	return s.sendStory(run, story, send)
}

func (s *Service) sendStory(run store.View, story *pagelog.Story, send func(Answer) error) error {
	status, err := s.status(run, false)
	if err != nil {
		return err
	}
	return send(Answer{Status: status, Story: story, Obstacle: s.obstacleIn(story)})
}

// obstacleIn judges the last attempt's page. One that has given the script all it asked for is not in its way.
func (s *Service) obstacleIn(story *pagelog.Story) string {
	hasMiss := slices.ContainsFunc(story.Readings, func(e pagelog.Event) bool { return len(e.Reading.Selectors) > 0 })
	for _, e := range slices.Backward(story.Events) {
		if e.Kind != pagelog.Attempted {
			continue
		} else if e.Reason != "" || (len(story.Readings) > 0 && !hasMiss) {
			return e.Attempt.Advice
		}
		entry, _, _ := s.Cache.Get(e.Attempt.Key) // without it there is only less to say
		if entry == nil {
			return ""
		}
		return fetch.NewResponse(fetch.Get(weburl.FromSerialized(entry.URL)), entry, true).Obstacle()
	}
	return ""
}
