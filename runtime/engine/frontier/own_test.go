package frontier

import (
	"testing"

	"scrape/runtime/engine/settings"
	"scrape/runtime/store"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/weburl"
)

func TestWhichHostsATextMakesOwn(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"https://shop.test/a", "https://www.shop.test/"}: true, {"https://www.shop.test", "https://shop.test/"}: true,
		{"http://shop.test/", "https://shop.test/"}: true, {"shop.test", "https://shop.test:8443/"}: true,
		{"see https://a.test, https://b.test/x", "https://b.test/"}: true, {"http://localhost:", "http://localhost:81/"}: true,
		{"https://me:pw@shop.test/%s", "https://shop.test/"}: true,

		{"https://shop.test/", "http://shop.test/"}: false, {"https://shop.test/", "https://cdn.shop.test/"}: false,
		{"https://shop.test/", "https://shop.test:8443/"}: false, {"https://shop.test/", "https://shop.test.evil.test/"}: false,
		{"a.link", "https://a.link/"}: false, {"*", "https://shop.test/"}: false, {"https://", "https://shop.test/"}: false,
	} {
		own := NewOwnHosts(nil, settings.Default(""), &store.MetaQueue{})
		own.AddMentioned(pair[0])
		Equal(t, pair[0]+" and "+pair[1], own.Contains(weburl.FromSerialized(pair[1])), want)
	}
}
