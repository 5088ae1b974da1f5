package teach

// history holds the states of something that is never changed in place.
type history[T any] struct {
	now            T
	earlier, later []T
}

func (h *history[T]) set(next T) { h.now, h.earlier, h.later = next, append(h.earlier, h.now), nil }

// step carries out undo or redo, and reports whether the action is one of them.
func (h *history[T]) step(action string) bool {
	from, to := &h.earlier, &h.later
	if action == "redo" {
		from, to = to, from
	} else if action != "undo" {
		return false
	}
	if last := len(*from) - 1; last >= 0 {
		h.now, *from, *to = (*from)[last], (*from)[:last], append(*to, h.now)
	}
	return true
}

// steps says what can be undone, for the page.
type steps struct {
	CanUndo bool `json:"undo"`
	CanRedo bool `json:"redo"`
}

func (h *history[T]) steps() steps { return steps{len(h.earlier) > 0, len(h.later) > 0} }
