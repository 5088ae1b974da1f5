package store

// Record is an entry of a run's journal, which holds what is looked up by key and may be large or many. A replay keeps
// the journal of the run that it replaces.
type Record struct{ Key, Value []byte }

// The first byte of a Record's key, each with what follows it and what the value is.
const (
	// Those of a plain script.
	RequestRecord = 'r' // request key, nth: its outcome
	PauseRecord   = 'p' // nth: when it ends
	LookUpRecord  = 'c' // nth look into the cache, request key: its outcome
	NetworkRecord = 'n' // nth question whether a request needs the network: the answer
	AllowedRecord = 'a' // nth question to robots.txt, request key: the answer
	ProbeRecord   = 'b' // nth look at an open breaker: present if its probe was due
	EffectRecord  = 'e' // present once the script may have noted elsewhere what it has done
	ItemRecord    = 'i' // nth: an item from before the replay; for 0, their count
	CountRecord   = 'q' // how many requests the script has made
	LastRecord    = 'l' // the key of the last request before the script raised

	// Those of either kind of script.
	EndRecord    = 'z' // what the function finish has overwritten in state
	EventsRecord = 'w' // a process, nth commit: what has happened to URLs

	// Those of a crawl.
	ChoicesRecord  = 'h' // an id: the choices that visits inherit
	DepthRecord    = 'd' // a page: the least depth at which it was reached
	DataRecord     = 'v' // a page: the hash of its first visit's data
	GuideRecord    = 'g' // the order and any host: what that has learnt
	ResponseRecord = 'f' // a failed page's URL: what its request got, unless the cache has that
)
