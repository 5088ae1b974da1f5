package runtime

// crew runs functions on goroutines that it keeps: growing a new goroutine's stack to a handler's depth took a
// twentieth of a cached page's time.
type crew chan func()

// run starts work at once, on an idle goroutine if there is one.
func (c crew) run(work func()) {
	select {
	case c <- work:
	default:
		go func() {
			for more := true; more; work, more = <-c {
				work()
			}
		}()
	}
}

// dismiss ends the goroutines as they fall idle.
func (c crew) dismiss() { close(c) }
