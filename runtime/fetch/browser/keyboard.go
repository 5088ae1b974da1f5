package browser

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"scrape/runtime/fetch/browser/devtools"
	"scrape/runtime/suggest"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
)

// The protocol's bits for modifier keys.
const (
	altBit = 1 << iota
	controlBit
	metaBit
	shiftBit
)

var modifierBits = map[string]int64{"alt": altBit, "control": controlBit, "ctrl": controlBit, "meta": metaBit, "shift": shiftBit}

// keystroke is a key with the modifiers that are held.
type keystroke struct {
	kb.Key
	modifiers int64
}

func strokeOf(character rune) keystroke {
	key := kb.Keys[character]
	if key == nil || !key.Print {
		return keystroke{Key: kb.Key{Key: string(character), Text: string(character)}}
	}
	if key.Shift {
		return keystroke{*key, shiftBit}
	}
	return keystroke{Key: *key}
}

// CheckKey returns the fault in the text of a Press, if any.
func CheckKey(text string) error {
	_, err := parseKey(text)
	return err
}

// parseKey reads a character, or a key's name in any letter case, after any modifiers: "a", "Enter", "Control+a".
func parseKey(text string) (stroke keystroke, err error) {
	var modifiers int64
	for {
		name, rest, _ := strings.Cut(text, "+")
		if rest == "" || modifierBits[strings.ToLower(name)] == 0 {
			break
		}
		text, modifiers = rest, modifiers|modifierBits[strings.ToLower(name)]
	}
	if strings.EqualFold(text, "Space") {
		text = " "
	}
	if character, size := utf8.DecodeRuneInString(text); size == len(text) && size > 0 && unicode.IsPrint(character) {
		stroke = strokeOf(character)
		stroke.modifiers |= modifiers
		return stroke, nil
	}
	var names []string
	for _, character := range slices.Sorted(maps.Keys(kb.Keys)) {
		if key := kb.Keys[character]; strings.EqualFold(key.Key, text) {
			return keystroke{*key, modifiers}, nil
		} else if len(key.Key) > 1 {
			names = append(names, key.Key)
		}
	}
	if nearest := suggest.Nearest(text, names); nearest != "" {
		return stroke, fmt.Errorf("%q is no key; did you mean %s?", text, nearest)
	}
	return stroke, fmt.Errorf(`%q is no key; want one such as "Enter", "ArrowDown", "a" or "Control+a"`, text)
}

func (w *window) strike(ctx context.Context, stroke keystroke) error {
	down := input.DispatchKeyEventParams{Type: "rawKeyDown", Modifiers: stroke.modifiers, Key: stroke.Key.Key, Code: stroke.Code, WindowsVirtualKeyCode: stroke.Windows}
	up := down
	up.Type = "keyUp"
	if stroke.Text != "" && (stroke.Print || stroke.Code == "") && stroke.modifiers&^shiftBit == 0 {
		down.Type, down.Text, down.UnmodifiedText = "keyDown", stroke.Text, stroke.Unmodified
	}
	for _, event := range []input.DispatchKeyEventParams{down, up} {
		if _, err := devtools.Call(ctx, w.session, input.DispatchKeyEvent, event); err != nil && !isPassing(err) { // it may close the window
			return err
		}
	}
	return nil
}

func (w *window) strikeNamed(ctx context.Context, name string) error {
	stroke, err := parseKey(name)
	if err != nil {
		return &PageError{Message: err.Error()}
	}
	return w.strike(ctx, stroke)
}

func (t *Tab) press(ctx context.Context, a Action) error {
	f, err := t.ask(ctx, a.Frames, nil, "beginInput")
	if err != nil {
		return err
	}
	return f.window.strikeNamed(ctx, a.Text)
}

// field is what js/elements.js tells of one that it has readied for input.
type field struct {
	// IsReady says that it has been found, and IsSet that it has its value already, since keys cannot give it one.
	IsReady, IsSet, IsSecret bool
	// Obstacle says why it is not ready, or is "".
	Obstacle string
}

func (t *Tab) readyField(ctx context.Context, a Action, function string) (f *frame, found field, err error) {
	f, err = t.until(ctx, a.Frames, fmt.Sprintf("%q, to %s it", a.CSS, a.Verb), func(f *frame) (bool, error) {
		found = field{}
		err := f.call(ctx, &found, function, a.CSS, a.Text)
		if found.Obstacle != "" {
			t.clock.await(fmt.Sprintf("%q, which %s", a.CSS, found.Obstacle))
		}
		return found.IsReady, err
	})
	return f, found, err
}

// fill replaces a field's text. Its end is typed key by key, and the rest of a long text is pasted, as are line breaks,
// which would submit a form. So is all of it, if the page replaces the field meanwhile.
func (t *Tab) fill(ctx context.Context, a Action) (isSecret bool, err error) {
	const mostTyped = 100
	f, found, err := t.readyField(ctx, a, "readyToType")
	if err != nil || found.IsSet {
		return false, err
	}
	w, text := f.window, []rune(a.Text)
	if len(text) == 0 {
		return false, w.strikeNamed(ctx, "Backspace")
	}
	paste := func(part []rune) error {
		_, err := devtools.Call(ctx, w.session, input.InsertText, input.InsertTextParams{Text: string(part)})
		return err
	}
	if pasted := len(text) - mostTyped; pasted > 0 {
		err, text = paste(text[:pasted]), text[pasted:]
	}
	for i := 0; i < len(text) && err == nil; i++ {
		if unicode.IsPrint(text[i]) && text[i] <= 0xffff {
			err = w.strike(ctx, strokeOf(text[i]))
		} else {
			err = paste(text[i : i+1])
		}
	}
	isCutShort := false
	if err == nil && f.call(ctx, &isCutShort, "isCutShort", a.CSS, a.Text) == nil && isCutShort { // the page may be gone
		if _, _, err = t.readyField(ctx, a, "readyToType"); err == nil {
			err = paste([]rune(a.Text))
		}
	}
	return found.IsSecret, err
}

// choose selects an option. The probe selects the one before it, so that an arrow key makes the change.
func (t *Tab) choose(ctx context.Context, a Action) error {
	f, found, err := t.readyField(ctx, a, "readyToChoose")
	if err != nil || found.IsSet {
		return err
	}
	return f.window.strikeNamed(ctx, "ArrowDown")
}
