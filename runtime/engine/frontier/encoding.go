package frontier

import (
	"math"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// encode returns a page's stored form. New fields go at the end, where Decode passes over their absence.
func (p *QueuedPage) encode() []byte {
	out := make(codec.Encoder, 0, 64+len(p.URL.String())+len(p.Data))
	p.Encode(&out)
	out.Text(p.Handler)
	out.Bytes(p.Data)
	out.Int(int64(math.Float64bits(p.Priority)))
	out.Bool(p.Followed)
	out.Int(int64(p.Depth))
	out.Bool(p.IsStart)
	out.Int(int64(p.Attempts))
	out.Int(int64(p.ExtraRounds))
	out.Bool(p.IsRetried)
	out.Bool(p.HookHasRun)
	out.Int(int64(p.trail.Growth))
	out.Int(int64(p.trail.Steps))
	out.Bool(p.Sitemap != nil)
	if p.Sitemap != nil {
		out.Text(p.Sitemap.Pattern)
		out.Time(p.Sitemap.Since)
		out.Int(int64(p.Sitemap.Nesting))
	}
	out.Int(int64(p.link.ID))
	for _, clues := range [][]uint32{p.link.Clues, p.link.Referrer} {
		out.Int(int64(len(clues)))
		for _, clue := range clues {
			out.Int(int64(clue))
		}
	}
	p.encodeFormat2(&out)
	return out
}

// Decode reads an entry's payload.
func Decode(payload []byte) *QueuedPage {
	if len(payload) == 0 {
		return &QueuedPage{}
	}
	in := codec.NewDecoder(payload)
	p := &QueuedPage{
		Visit: Visit{
			Request: fetch.DecodeRequest(in), Handler: in.Text(), Data: in.Bytes(),
			Priority: math.Float64frombits(uint64(in.Int())), Followed: in.Bool(), Depth: int(in.Int()),
		},
		IsStart: in.Bool(), Attempts: int(in.Int()), ExtraRounds: int(in.Int()), IsRetried: in.Bool(), HookHasRun: in.Bool(),
		trail: trap.Trail{Growth: int(in.Int()), Steps: int(in.Int())},
	}
	if in.Bool() {
		p.Sitemap = &SitemapFilter{Pattern: in.Text(), Since: in.Time(), Nesting: int(in.Int())}
	}
	if in.More() {
		p.link.ID = uint64(in.Int())
		for _, clues := range []*[]uint32{&p.link.Clues, &p.link.Referrer} {
			for range in.Count() {
				*clues = append(*clues, uint32(in.Int()))
			}
		}
	}
	if in.More() {
		p.decodeFormat2(in)
	}
	return p
}

func (p *QueuedPage) encodeFormat2(out *codec.Encoder) {
	out.Text(p.Label)
	out.Texts(p.sessions)
	hasChoices := p.ChoicesID != cache.Key{}
	for _, flag := range []bool{p.MayBeMedia, p.IsMissing, p.IsGone, p.IsSuspect, hasChoices} {
		out.Bool(flag)
	}
	if hasChoices {
		out.Bytes(p.ChoicesID[:])
		out.Bytes(p.After[:])
	}
	out.Int(int64(p.trail.Stale))
	out.Int(int64(len(p.trail.Texts)))
	for _, text := range p.trail.Texts {
		out.Int(int64(text))
	}
	out.Bool(p.HasRaised)
	if p.Referrer != nil {
		out.Text(p.Referrer.String())
	}
}

func (p *QueuedPage) decodeFormat2(in *codec.Decoder) {
	p.Label, p.sessions = in.Text(), in.Texts()
	p.MayBeMedia, p.IsMissing, p.IsGone, p.IsSuspect = in.Bool(), in.Bool(), in.Bool(), in.Bool()
	if in.Bool() {
		p.ChoicesID, p.After = cache.DecodeKey(in), cache.DecodeKey(in)
	}
	p.trail.Stale = int(in.Int())
	for range in.Count() {
		p.trail.Texts = append(p.trail.Texts, uint64(in.Int()))
	}
	p.HasRaised = in.More() && in.Bool()
	if in.More() {
		p.Referrer = weburl.FromSerialized(in.Text())
	}
}
