package plain

import (
	"sync"
	"time"

	"scrape/cache/codec"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// journal commits a plain script's effects as it goes. It implements task.Journal, and is itself the task.Source that
// wraps the live one: each answer is recorded before the script has it, and the nth question of a kind gets the nth
// recorded answer.
type journal struct {
	// live is not embedded, so that a new method of Source does not compile until it is dealt with here.
	live    task.Source
	driver  *Driver
	carrier *carrier
	// receipts are those of the commits that nobody waits for.
	receipts chan (<-chan store.Receipt)

	// asked counts the questions so far, by their kind of record.
	asked map[byte]int64
	// pages counts the requests, and hostPages those to each host.
	pages     int
	hostPages map[string]int
	// isFlushed says that nothing has been emitted since BeforeEffect.
	isFlushed bool

	// mu guards the rest among requests that run side by side.
	mu sync.Mutex
	// failedStep holds the keys of the script's last request or loop, if that failed. --retry-failed makes it anew.
	failedStep codec.Encoder
	// lastRequest is the key of the latest.
	lastRequest []byte
}

func newJournal(d *Driver) (*journal, error) {
	carrier, err := loadCarrier(d)
	return &journal{
		driver: d, carrier: carrier, receipts: make(chan (<-chan store.Receipt), 1024), asked: map[byte]int64{}, hostPages: map[string]int{},
	}, err
}

// awaitReceipts returns once the channel is closed. A commit that fails interrupts the task.
func (j *journal) awaitReceipts(t *task.Task) (failed error) {
	for pending := range j.receipts {
		if receipt := <-pending; receipt.Err != nil {
			failed = t.Interrupt(receipt.Err)
		}
		j.driver.OnItems()
	}
	return failed
}

func (j *journal) Wrap(live task.Source) task.Source {
	j.live = live
	return j
}

func (j *journal) BeginStep() { j.failedStep = nil }

func (j *journal) Flush(t *task.Task) {
	tasks := j.driver.Tasks
	if tasks.Shutdown.IsStopping() && len(t.Pending().Items) > 0 { // a script that only emits must stop too
		_ = t.Interrupt(tasks.Shutdown.Cause())
	}
	if t.MayUndo() {
		return
	}
	c := t.TakePending()
	j.isFlushed = j.isFlushed && len(c.Items) == 0
	c.Items = j.carrier.withoutCarried(c.Items)
	j.receipts <- tasks.Writer.Commit(c)
}

// nthKey returns the key of the nth record of a kind.
func nthKey(kind byte, nth int64) []byte {
	key := codec.Encoder{kind}
	key.Int(nth)
	return key
}

// next counts a question, and returns the key of its answer with what is recorded there.
func (j *journal) next(kind byte, suffix ...byte) (key, record []byte, err error) {
	j.asked[kind]++
	key = append(nthKey(kind, j.asked[kind]), suffix...)
	record, err = j.driver.Tasks.Records.Journal(key)
	return key, record, err
}

// record writes to the journal, and waits: the script may act on the answer at once.
func (j *journal) record(key, value []byte, more ...store.Record) error {
	if !j.driver.IsResumable {
		return nil
	}
	return store.Write(j.driver.Tasks.Writer, &store.Commit{Journal: append(more, store.Record{Key: key, Value: value})})
}

// Pause records when the wait ends, so that a replay waits only for what is left of it.
func (j *journal) Pause(pause task.Pause) error {
	key, record, err := j.next(store.PauseRecord)
	if err != nil {
		return err
	}
	if len(j.failedStep) > 0 {
		j.failedStep.Bytes(key)
	}
	if len(record) > 0 {
		pause.Length, pause.Retry = min(pause.Length, time.Until(codec.NewDecoder(record).Time())), nil
		return j.live.Pause(pause)
	}
	var end codec.Encoder
	end.Time(time.Now().Add(pause.Length))
	if err := j.record(key, end); err != nil {
		return err
	}
	return j.live.Pause(pause)
}

// Breaker makes an open breaker's probe due at the same call in a replay, in which no time passes.
func (j *journal) Breaker(name string) (polite.Circuit, error) {
	circuit, err := j.live.Breaker(name)
	if err != nil {
		return nil, err
	}
	breaker := circuit.(*polite.Breaker) // a plain script runs in one process
	state := breaker.State()
	if !state.Open {
		return breaker, nil
	}
	key, record, err := j.next(store.ProbeRecord)
	switch remaining := time.Until(state.ProbeAt); {
	case err == nil && remaining <= 0:
		err = j.record(key, []byte{1})
	case record != nil:
		breaker.AdvanceClock(remaining)
	}
	return breaker, err
}

// Cached makes a replay see the cache as the script first did, before its own fetches filled it.
func (j *journal) Cached(request *fetch.Request) (*fetch.Response, error) {
	requestKey := request.Key()
	key, record, err := j.next(store.LookUpRecord, requestKey[:]...)
	if err != nil {
		return nil, err
	} else if len(record) > 0 {
		recorded, err := decodeOutcome(request, record)
		return recorded.response, err
	}
	stored, err := j.live.Cached(request)
	if err != nil {
		return nil, err
	}
	return stored, j.record(key, outcome{response: stored}.encode())
}

func (j *journal) NeedsNetwork(call *task.Call) (bool, error) {
	return j.yesOrNo(store.NetworkRecord, call, j.live.NeedsNetwork)
}

func (j *journal) Allowed(call *task.Call) (bool, error) {
	key := call.Key()
	return j.yesOrNo(store.AllowedRecord, call, j.live.Allowed, key[:]...)
}

// yesOrNo gives the recorded answer to a question, or asks it and records that. A failure is not recorded.
func (j *journal) yesOrNo(kind byte, call *task.Call, ask func(*task.Call) (bool, error), suffix ...byte) (bool, error) {
	key, record, err := j.next(kind, suffix...)
	if len(record) > 0 || err != nil {
		return codec.NewDecoder(record).Bool(), err
	}
	answer, err := ask(call)
	if err != nil {
		return false, err
	}
	var encoded codec.Encoder
	encoded.Bool(answer)
	return answer, j.record(key, encoded)
}

func (j *journal) Evict(request *fetch.Request) error { return j.live.Evict(request) }

// State needs no record, since a replay starts from the state that the run did.
func (j *journal) State(key string) ([]byte, error) { return j.live.State(key) }

// BeforeEffect waits until the items so far are stored, and marks the run as one whose replay may leave them out.
func (j *journal) BeforeEffect(isFirstWrite bool) error {
	wasFlushed := j.isFlushed
	j.isFlushed = true
	if wasFlushed && !isFirstWrite {
		return nil
	}
	return j.record([]byte{store.EffectRecord}, []byte{1})
}
