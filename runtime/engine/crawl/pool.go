package crawl

// pool runs functions on goroutines that it keeps: growing a new goroutine's stack to a handler's depth takes a
// twentieth of a cached page's time.
type pool chan func()

// run starts work at once, on an idle goroutine if there is one.
func (p pool) run(work func()) {
	select {
	case p <- work:
	default:
		go func() {
			for more := true; more; work, more = <-p {
				work()
			}
		}()
	}
}

// close ends the goroutines as they fall idle.
func (p pool) close() { close(p) }
