package runtime

import (
	"encoding/json"
	"strings"
	"sync"

	"scrape/runtime/engine/inspect"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
)

// newsLog holds facts that are true whatever becomes of the task that learnt them, until the next commit takes them.
type newsLog struct {
	mu    sync.Mutex
	facts []store.RunMeta
	// noted holds the kinds and names that noteOnce has had.
	noted sync.Map
}

func (l *newsLog) note(facts ...store.RunMeta) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.facts = append(l.facts, facts...)
}

// noteOnce takes only this process's first fact of a kind and name.
func (l *newsLog) noteOnce(kind, name string, value func() string) {
	if _, isNoted := l.noted.LoadOrStore([2]string{kind, name}, nil); !isNoted {
		l.note(store.RunMeta{Kind: kind, Name: name, Value: value()})
	}
}

func (l *newsLog) take() []store.RunMeta {
	l.mu.Lock()
	defer l.mu.Unlock()
	facts := l.facts
	l.facts = nil
	return facts
}

// noteSkip keeps a URL for each reason to skip, for the summary.
func (e *engine) noteSkip(reason, url string) {
	e.news.noteOnce(exampleFacts, reason, func() string { return secret.Mask(url) })
}

// hearScript takes in what the script has read and mentioned since it was last asked. A worker's environment and
// files are its own, and so no part of the run.
func (e *engine) hearScript() {
	e.hearing.Lock()
	defer e.hearing.Unlock()
	inputs, mentions := e.script.TakeNews()
	for name, hash := range inputs {
		if !e.isWorker {
			e.news.note(store.RunMeta{Kind: inputFacts, Name: name, Value: hash})
		}
		if variable, isVariable := strings.CutPrefix(name, VariableInput); isVariable {
			_ = e.Site.store.PutMeta(inspect.VariableNotes, variable, nil) // the next commit meets the same fault
		}
	}
	for _, text := range mentions {
		e.addOwn(hostsIn(text)...)
	}
}

// readFacts returns a run's facts of one kind by their names.
func readFacts(run store.View, kind string) (map[string]string, error) {
	facts := map[string]string{}
	return facts, run.EachMeta(kind, func(name, value string) { facts[name] = value })
}

func asFacts(kind string, values map[string]string) (facts []store.RunMeta) {
	for name, value := range values {
		facts = append(facts, store.RunMeta{Kind: kind, Name: name, Value: value})
	}
	return facts
}

// readNote leaves into as it is if there is no such note.
func readNote[T any](site *Site, kind, name string, into *T) error {
	record, err := site.store.Meta(kind, name)
	if len(record) == 0 || err != nil {
		return err
	}
	return json.Unmarshal(record, into)
}

func putNote[T any](site *Site, kind, name string, value T) error {
	record, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return site.store.PutMeta(kind, name, record)
}
