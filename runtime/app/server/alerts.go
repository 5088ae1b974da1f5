package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"scrape/cache/codec"
	"scrape/runtime/engine/settings"
	"scrape/runtime/web/weburl"
)

// The events besides the outcomes.
const (
	brokenEvent    = "broken"
	recoveredEvent = "recovered"
	changedEvent   = "changed"
)

// Alert is what a webhook is sent.
type Alert struct {
	// ID stays the same when an alert is sent again.
	ID    string    `json:"id"`
	Event string    `json:"event"`
	Site  string    `json:"site"`
	Time  time.Time `json:"time"`
	// Text is for people; Slack and Mattermost show a field of this name.
	Text string `json:"text"`
	// FirstBadRun is the number of the run with which the trouble began.
	FirstBadRun int64 `json:"first_bad_run,omitempty"`
	Run         *Run  `json:"run,omitempty"`
}

// letter is an alert on its way. Delivered holds the hashes of the webhooks that have it.
type letter struct {
	Alert     Alert    `json:"alert"`
	Delivered []string `json:"delivered,omitempty"`
}

const (
	mostLetters                = 20
	firstResend, longestResend = time.Second, 5 * time.Minute
	webhookTimeout, letterLife = 10 * time.Second, 24 * time.Hour
)

// alertOfRun and alert are called under the lock.
func (s *servedSite) alertOfRun(l *ledger, run *Run) {
	event, detail := l.Watch.event(run), strings.Join(run.Problems[:min(len(run.Problems), 3)], "; ")
	switch {
	case event == "":
		return
	case event == recoveredEvent && run.Trigger == ByAccept:
		detail = fmt.Sprint(run.Items, " items, accepted as normal")
	case event == recoveredEvent:
		detail = fmt.Sprint(run.Items, " items")
	}
	s.alert(l, event, detail, run)
}

func (s *servedSite) alert(l *ledger, event, detail string, run *Run) {
	const longestDetail = 1800 // Discord takes 2,000 characters in all
	if len(l.Webhooks) == 0 {
		return
	}
	alert := Alert{ID: rand.Text(), Event: event, Site: s.name, Time: time.Now(), Run: run}
	alert.Text = fmt.Sprintf("%s: %s: %.*s", s.name, strings.ReplaceAll(event, "_", " "), longestDetail, detail)
	if run != nil && l.Watch.FirstBad > 0 && event != changedEvent {
		alert.FirstBadRun = l.Watch.FirstBad
		alert.Text += fmt.Sprintf(" (first bad run: %d)", alert.FirstBadRun)
	}
	l.Outbox = append(l.Outbox[max(0, len(l.Outbox)+1-mostLetters):], letter{Alert: alert})
	signal(s.post)
}

// sendAlerts empties the outbox in order, and tries again while a webhook fails.
func (s *servedSite) sendAlerts(ctx context.Context) {
	for {
		select {
		case <-s.post:
		case <-ctx.Done():
			return
		}
		for pause := firstResend; !s.deliver(ctx) && sleep(ctx, pause); {
			pause = min(2*pause, longestResend)
		}
	}
}

// deliver reports whether nothing is left to send. One webhook's fault does not hold up another's alerts.
func (s *servedSite) deliver(ctx context.Context) (isDone bool) {
	var letters []letter
	var webhooks []string
	s.locked(func() { letters, webhooks = slices.Clone(s.ledger.Outbox), s.ledger.Webhooks })
	if len(letters) == 0 || len(webhooks) == 0 {
		return true
	}
	isDone = true
	for _, webhook := range webhooks {
		url, hash := weburl.FromSerialized(webhook), codec.Hash([]byte(webhook))
		for _, waiting := range letters {
			if slices.Contains(waiting.Delivered, hash) || time.Since(waiting.Alert.Time) > letterLife {
				continue
			}
			if err := post(ctx, url, waiting.Alert); err != nil {
				isDone = false
				if ctx.Err() == nil {
					s.log.Warn("an alert is not delivered yet", "host", url.Host, "error", err.Error())
				}
				break
			}
			s.record(func(l *ledger) {
				if i := slices.IndexFunc(l.Outbox, func(own letter) bool { return own.Alert.ID == waiting.Alert.ID }); i >= 0 {
					l.Outbox[i].Delivered = append(l.Outbox[i].Delivered, hash)
				}
			})
		}
	}
	if isDone {
		s.record(func(l *ledger) {
			l.Outbox = slices.DeleteFunc(l.Outbox, func(own letter) bool {
				return slices.ContainsFunc(letters, func(sent letter) bool { return sent.Alert.ID == own.Alert.ID })
			})
		})
	}
	return isDone
}

// inChat keeps scraped text from mentioning people, or from disguising a link, in a chat service's markup.
var inChat = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "](", "] (")

// bodyOf adds the fields that Discord reads.
func bodyOf(alert Alert) []byte {
	alert.Text = inChat.Replace(alert.Text)
	body, _ := json.Marshal(struct { // text, numbers and times cannot fail
		Alert
		Content  string              `json:"content"`
		Mentions map[string][]string `json:"allowed_mentions"`
	}{alert, fmt.Sprintf("%.2000s", alert.Text), map[string][]string{"parse": {}}})
	return body
}

// post returns an error without the URL.
func post(ctx context.Context, url *weburl.URL, alert Alert) error {
	ctx, cancel := context.WithTimeout(ctx, webhookTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url.String(), bytes.NewReader(bodyOf(alert)))
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header, request.Close = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"scrape/" + settings.Version}}, true
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New("it answers " + response.Status)
	}
	return nil
}
