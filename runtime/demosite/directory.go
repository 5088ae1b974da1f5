package demosite

import (
	"fmt"
	"net/http"
)

// businesses are made up, with numbers from the range that is kept for fiction. Each has a host of its own and lays its
// details out in its own way.
var businesses = []struct{ host, name, path, label, details string }{
	{"bindery", "Millrace Bindery", "/contact", "Contact", `<address>Millrace Bindery<br>418 Foundry Street<br>Lowell, MA 01852</address>
<p>Phone: (978) 555-0114<br>Fax: (978) 555-0115</p><p><a href="mailto:shop@bindery.example">shop@bindery.example</a></p>`},
	{"paper", "Two Rivers Paper Co.", "/about/reach-us.html", "Get in touch", `<table><tr><th>Address</th><td>77 Canal Road, Appleton, WI 54911</td></tr>
<tr><th>Telephone</th><td>920-555-0172</td></tr><tr><th>Hours</th><td>Monday - Friday 8am - 5pm</td></tr></table>`},
	{"ink", "Lampblack Ink Works", "/visit", "Find us", `<p>You are welcome at our workshop at 1250 Juniper Avenue in Boise, Idaho 83702.
Please call us at 208.555.0139 before you come, or write to hello@ink.example.</p>`},
	{"type", "Pica Type Foundry", "/p/7", "Contact us", `<dl><dt>Mail</dt><dd>P.O. Box 311</dd><dd>Santa Fe, NM 87504</dd><dt>Tel</dt><dd>+1 505 555 0148</dd></dl>`},
	{"maps", "Meridian Map Store", "/store-info", "Location and hours", `<div class="c1"><span>9 Harbor Lane</span> | <span>Portland</span>, <span>ME</span>
<span>04101</span> | <b>(207) 555-0163</b></div><div class="c2">Open Tue-Sat 10:00 am - 6:00 pm</div>`},
	{"press", "Quoin Press", "/imprint", "About", `<ul><li>Quoin Press, LLC</li><li>2600 Alder Blvd, Suite 210</li><li>Eugene, OR 97405</li>
<li>Toll free: 1-800-555-0190</li><li>Email: orders@press.example</li></ul>`},
}

func addDirectory(mux *http.ServeMux) {
	list := ""
	for _, b := range businesses {
		host := b.host + "." + Host
		list += fmt.Sprintf("<li><a href=\"http://%s/\">%s</a></li>\n", host, b.name)
		mux.HandleFunc("GET "+host+"/{$}", func(w http.ResponseWriter, r *http.Request) {
			writePage(w, r, b.name, fmt.Sprintf(`<p>Welcome.</p><p><a href="%s">%s</a></p>`, b.path, b.label))
		})
		mux.HandleFunc("GET "+host+b.path, func(w http.ResponseWriter, r *http.Request) { writePage(w, r, b.name, b.details) })
	}
	mux.HandleFunc("GET /directory/", func(w http.ResponseWriter, r *http.Request) {
		writePage(w, r, "Directory", "<ul>\n"+list+"</ul>")
	})
}
