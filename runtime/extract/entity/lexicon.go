package entity

import (
	"strings"
	"sync"
)

// lexicon lists common knowledge that a few hundred pages cannot teach. An underscore joins the words of a phrase.
var lexicon = map[string]string{
	"state": `alabama alaska arizona arkansas california colorado connecticut delaware florida georgia hawaii idaho illinois indiana iowa kansas
		kentucky louisiana maine maryland massachusetts michigan minnesota mississippi missouri montana nebraska nevada new_hampshire new_jersey
		new_mexico new_york north_carolina north_dakota ohio oklahoma oregon pennsylvania rhode_island south_carolina south_dakota tennessee texas
		utah vermont virginia washington west_virginia wisconsin wyoming puerto_rico district_of_columbia ontario quebec british_columbia alberta
		manitoba saskatchewan nova_scotia calif`,
	"code": `AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY NC ND OH OK OR PA RI SC SD TN TX UT VT
		VA WA WV WI WY PR ON QC BC AB MB SK NS NSW`,
	"country": `usa US u_._s_._a u_._s united_states united_states_of_america canada mexico brazil argentina chile colombia peru uk united_kingdom england
		scotland wales ireland france germany italy spain portugal netherlands belgium switzerland austria sweden norway denmark finland poland
		czech_republic hungary romania greece turkey russia ukraine israel egypt south_africa nigeria kenya uae united_arab_emirates saudi_arabia india
		pakistan china hong_kong taiwan japan korea south_korea singapore malaysia thailand vietnam indonesia philippines australia new_zealand`,
	"city": `los_angeles chicago houston phoenix philadelphia san_antonio san_diego dallas san_jose austin jacksonville fort_worth columbus charlotte
		san_francisco indianapolis seattle denver boston nashville detroit portland las_vegas memphis louisville baltimore milwaukee albuquerque tucson
		fresno sacramento kansas_city atlanta omaha raleigh miami oakland minneapolis tulsa tampa new_orleans cleveland honolulu pittsburgh cincinnati
		orlando salt_lake_city brooklyn nyc toronto vancouver montreal london paris berlin tokyo sydney shanghai beijing`,
	"street": `street st avenue ave road rd boulevard blvd drive dr lane ln way court ct place pl circle cir parkway pkwy highway hwy terrace trail plaza
		square sq broadway pike turnpike route rte loop expressway freeway`,
	"unit":    `suite ste floor fl unit apt room building bldg box pobox po p_._o mailstop`,
	"compass": `N S E W NE NW SE SW north south east west`,
	"company": `inc llc ltd llp corp corporation company co incorporated limited gmbh plc pllc group associates partners holdings enterprises industries`,
	"trade": `university college school institute association society foundation center centre museum library hospital church bank restaurant hotel
		agency department services systems technologies solutions studio studios club council clinic international press publishing insurance`,
	"day": `monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun weekdays weekends daily mondays
		saturdays sundays`,
	"time":      `am pm a_._m p_._m noon midnight est pst cst mst edt pdt cdt et pt eastern pacific central mountain`,
	"phone":     `phone telephone tel ph call toll mobile cell voice main direct`,
	"fax":       `fax facsimile fx`,
	"hours":     `hours open closed`,
	"copyright": `copyright ©`,
	"vendor":    `powered designed design hosted developed`,
}

var phrases = sync.OnceValue(func() map[string]string { return phrasesOf(lexicon) })

// phrasesOf returns the kind of each entry, and "" for what is only the start of one.
func phrasesOf(lexicon map[string]string) map[string]string {
	kinds := map[string]string{}
	for kind, entries := range lexicon {
		for entry := range strings.FieldsSeq(entries) {
			words := strings.Split(entry, "_")
			for count := 1; count < len(words); count++ {
				kinds[strings.Join(words[:count], "_")] += ""
			}
			if known := kinds[entry]; known == "" || kind < known {
				kinds[entry] = kind
			}
		}
	}
	return kinds
}

// kindsIn gives each token the kind of the longest entry that it is part of, or "". Capitals are looked up as they are, first.
// goesOn is set for an entry's later words, within a line.
func (p *page) kindsIn(phrases map[string]string, lower []string) (kinds []string, goesOn []bool) {
	kinds, goesOn = make([]string, len(lower)), make([]bool, len(lower))
	for i := 0; i < len(lower); i++ {
		kinds[i] = phrases[p.word(i)]
		if kinds[i] != "" && p.word(i) != lower[i] {
			continue
		}
		start, phrase := i, lower[i]
		for end := i; ; end++ {
			kind, isKnown := phrases[phrase]
			for j := start; j <= end && kind != ""; j++ {
				kinds[j], goesOn[j], i = kind, j > start && p.tokens[j].gap < lineGap, j
			}
			if !isKnown || end+1 == len(lower) {
				break
			}
			phrase += "_" + lower[end+1]
		}
	}
	return kinds, goesOn
}
