package webstruct

import (
	"fmt"
	"hash/fnv"
	"slices"
	"testing"

	"scrape/runtime/extract/entity"
	"scrape/runtime/extract/extracttest"
	"scrape/runtime/testenv"
)

// TestUnseenSites is the built-in model's training, which takes minutes; the small one has only the contact pages, in two folds.
func TestUnseenSites(t *testing.T) {
	training, err := Training(testenv.Corpus(t, "ner"))
	testenv.Must(t, err)
	floor := 0.79
	if !testenv.Long() {
		training.Samples = slices.DeleteFunc(training.Samples, func(s *entity.Sample) bool { return !s.IsScored })
		for _, s := range training.Samples {
			s.Repeats = 1
		}
		training.Folds, floor = 2, 0.7
	}
	_, scores, err := training.Run(t.Context())
	testenv.Must(t, err)
	testenv.Score(t, "entities", scores.Total().F1(), floor, "\n"+scores.String())
}

// TestUnseenSitesHeldOut scores only the half of the contact sites on which no feature or constant may be chosen.
func TestUnseenSitesHeldOut(t *testing.T) {
	if !testenv.Long() {
		t.Skip("it takes a minute; set SCRAPE_LONG=1")
	}
	training, err := Training(testenv.Corpus(t, "ner"))
	testenv.Must(t, err)
	for _, s := range training.Samples {
		hash := fnv.New64a()
		hash.Write([]byte(s.Site))
		s.IsScored = s.IsScored && hash.Sum64()>>20%2 == 1
	}
	_, scores, err := training.Run(t.Context())
	testenv.Must(t, err)
	testenv.Score(t, "entities of the held-out sites", scores.Total().F1(), 0.77, "\n"+scores.String())
}

// TestBuiltInModelFitsTheFeatures fails when the features change and the model is not trained anew.
func TestBuiltInModelFitsTheFeatures(t *testing.T) {
	folder := testenv.Corpus(t, "ner")
	cases, err := Cases(folder)
	testenv.Must(t, err)
	model, err := entity.Contacts()
	testenv.Must(t, err)
	scores := entity.Scores{}
	var clock testenv.Tally
	for _, c := range cases {
		if !c.IsContactPage() {
			continue
		}
		marked, err := c.Marked(folder)
		testenv.Must(t, err)
		page := extracttest.Page(t, "ner", c.File, "http://a.test/")
		scores.Add(testenv.Timed(&clock, func() []entity.Entity { return model.Find(page) }), entity.NewSample(marked, c.Group).Entities())
	}
	testenv.Score(t, "entities of its own training pages", scores.Total().F1(), 0.9, fmt.Sprint(clock.Each(), " each"))
}
