package runtime

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"scrape/cache/codec"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/store"
)

// The kinds of fact that a run records.
const (
	sourceFacts   = "source"   // a file of the script: its hash
	scopeFacts    = "scope"    // a host that follow may go to
	answeredFacts = "answered" // a host that has answered
	hostPageFacts = "pages"    // a host: its pages so far
	inputFacts    = "input"    // another file that the script has read, or a variable: its hash
	identityFacts = "identity" // who asks
	ownFacts      = "own"      // a pattern of ownHosts
	publicFacts   = "public"   // the script has read a page from a public address
	exampleFacts  = "example"  // a reason to skip: a URL
	absorbedFacts = "absorbed" // the script has dealt with a failed request itself
)

// SourceHash identifies the contents of a script's file.
func SourceHash(source []byte) string {
	sum := sha256.Sum256(source)
	return hex.EncodeToString(sum[:16])
}

// variant identifies the run's arguments.
func (o *Options) variant() string {
	var encoded codec.Encoder
	for _, name := range slices.Sorted(maps.Keys(o.Args)) {
		encoded.Text(name)
		encoded.Text(o.Args[name])
	}
	return string(encoded)
}

// isTrial reports whether the run is to leave state and any unfinished run alone.
func (o *Options) isTrial() bool { return o.Offline || o.Limit > 0 || o.Sample != nil }

// StartState reads the state that a run with these options starts from, for a script that is being loaded.
func (o *Options) StartState(key string) ([]byte, error) {
	if err := o.Site.Open(); err != nil {
		return nil, err
	}
	return o.Site.store.NextState(o.variant(), key, o.isTrial() || o.RetryFailed)
}

// begin starts, resumes or restarts the run, and says which.
func (e *engine) begin() (store.Run, error) {
	now := time.Now()
	info := store.Info{
		Started: now, AsOf: now, CacheRun: rand.Int64(), Plain: e.script.Plain(), Refresh: e.Refresh || e.Changed,
		Trial: e.isTrial(), Args: e.Args, Format: store.FormatVersion, ByDepth: e.settings.MaxDepth >= 0 && e.Sample == nil,
	}
	spec := store.RunSpec{Variant: e.variant(), Trial: e.isTrial(), Info: info, First: e.firstCommit()}
	last, err := e.Site.store.Last(spec.Variant)
	switch {
	case err != nil:
		return nil, err
	case last == nil && e.RetryFailed:
		return nil, errors.New("--retry-failed: there is no earlier run of this script with these arguments")
	case last == nil:
		return e.beginAnew(spec)
	}
	step, err := e.chooseStep(last, &spec)
	if err == nil && step == resuming {
		return last, nil
	}
	if last.Close(); err != nil {
		return nil, err
	}
	if step == startingAnew {
		return e.beginAnew(spec)
	}
	return e.Site.store.Begin(spec)
}

// nextStep is what a command makes of the last run.
type nextStep int

const (
	startingAnew nextStep = iota
	// resuming goes on in the last run itself, and replacing in a new one that takes over from it.
	resuming
	replacing
)

// chooseStep also prepares the last run or the spec for that step.
func (e *engine) chooseStep(last store.Run, spec *store.RunSpec) (nextStep, error) {
	info, totals := last.Info(), last.Totals()
	isUnfinished := info.Finished.IsZero()
	form, formErr := formOf(last)
	verdict, verdictErr := inspect.VerdictOn(last)
	isOther, identityErr := e.hasOtherIdentity(last)
	if err := cmp.Or(formErr, verdictErr, identityErr); err != nil {
		return 0, err
	}
	if spec.LastIsGood = !isUnfinished && info.Verdict == nil && verdict.Withheld == ""; spec.LastIsGood {
		if err := e.adoptBaseline(last); err != nil {
			return 0, err
		}
	}
	change, mayCarryOn := e.change(form), !spec.Trial && !e.Fresh
	if isOther {
		change = "the identity has changed"
	}
	switch {
	case mayCarryOn && (e.RetryFailed || (isUnfinished && (change == "" || e.Resume))):
		return e.carryOn(last, spec, form, change)
	case mayCarryOn && e.Accept && len(verdict.Doubts) > 0 && change == "" && !e.Refresh:
		e.Log.Info("taking the last run as good")
		e.isAccepting = true
		return resuming, nil
	case mayCarryOn && isUnfinished && isOther && !e.Unattended && totals.Pages+totals.Items > 0:
		return 0, errOtherIdentity
	case isUnfinished && !e.Fresh && !e.Refresh:
		spec.Info.AsOf, spec.Info.CacheRun = info.AsOf, info.CacheRun
		if spec.Trial {
			return startingAnew, nil
		}
		e.Log.Info(change + ": starting over on the unfinished run's responses (--resume carries on instead)")
		return replacing, nil
	case isUnfinished && !spec.Trial:
		e.Log.Info("dropping the unfinished run and starting a new one")
		return replacing, e.chooseFreshness(&spec.Info)
	}
	return startingAnew, nil
}

func (e *engine) beginAnew(spec store.RunSpec) (store.Run, error) {
	switch {
	case e.Offline:
		e.Log.Info("starting a new run, offline")
	case e.Sample != nil:
		e.Log.Debug("starting a sample")
	case spec.Trial:
		e.Log.Info("starting a new run, as a trial", "limit", e.Limit)
	default:
		e.Log.Info("starting a new run")
	}
	if err := e.chooseFreshness(&spec.Info); err != nil {
		return nil, err
	}
	return e.Site.store.Begin(spec)
}

// carryOn resumes a crawl, or sets up a plain script's replay. The script as it is now becomes the run's.
func (e *engine) carryOn(run store.Run, spec *store.RunSpec, form scriptForm, change string) (nextStep, error) {
	info, totals := run.Info(), run.Totals()
	if info.Plain != spec.Info.Plain {
		return 0, errors.New("the script has gained or lost all its handlers, so its last run cannot be carried on; run it without --resume or --retry-failed")
	}
	e.reprints = totals.Items > 0
	for name, hash := range form.Inputs {
		if hash != OwnFile && change != "" {
			form.Inputs[name] = e.script.HashInput(name)
		}
	}
	spec.First.Meta = append(spec.First.Meta, asFacts(inputFacts, form.Inputs)...)
	if info.Plain {
		e.Log.Info("resuming the last run by replaying its recorded requests", "items", totals.Items)
		spec.Replay, spec.Info = true, info
		spec.Info.Finished, spec.Info.Verdict = time.Time{}, nil
		return replacing, e.prepareReplay(run, spec.First, form, change != "")
	}
	if e.RetryFailed {
		e.Log.Info("resuming the last run for its failed pages", "failed", totals.Failed, "queued", totals.Queued)
		if err := run.Reopen(); err != nil {
			return 0, err
		}
	} else {
		e.Log.Info("resuming the unfinished run", "pages", totals.Pages, "queued", totals.Queued)
	}
	return resuming, (<-run.Commit(&store.Commit{Meta: spec.First.Meta})).Err
}

func (e *engine) firstCommit() *store.Commit {
	first := &store.Commit{Meta: append(asFacts(sourceFacts, e.script.Sources()), store.RunMeta{Kind: identityFacts, Value: e.identity})}
	if !e.script.Plain() {
		first.Requeue = new((&job{}).entry(true, Breadth))
	}
	return first
}

// MainSource is the script's own path among its Sources, whatever its file is called.
const MainSource = "."

// submit commits c, with the script's files if it has loaded more of them, and any other news.
func (e *engine) submit(c *store.Commit) <-chan store.Receipt {
	if e.lease != nil {
		e.chooseLanes(c.Visits)
	}
	e.submitting.Lock()
	defer e.submitting.Unlock()
	if sources := e.script.Sources(); len(sources) > e.sourcesRecorded {
		c.Meta, e.sourcesRecorded = append(c.Meta, asFacts(sourceFacts, sources)...), len(sources)
	}
	e.hearScript()
	c.Meta = slices.Concat(c.Meta, e.selectors.takeNews(), e.news.take())
	if e.settings.Key != nil {
		e.addKeys(c)
	}
	if e.Sample != nil {
		c.Visits = e.sampler.choose(e.Sample, c.Visits)
	}
	return e.run.Commit(c)
}
