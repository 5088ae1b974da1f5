package entity

import "sync"

// places adds to the lexicon, whose own entries are fixed by the models that users have trained.
var places = sync.OnceValue(func() map[string]string {
	return phrasesOf(map[string]string{
		"country": lexicon["country"] + ` afghanistan albania algeria andorra angola armenia aruba azerbaijan bahamas bahrain bangladesh barbados belarus
			belize benin bermuda bhutan bolivia bosnia bosnia_and_herzegovina botswana brasil brunei bulgaria burkina_faso burundi cambodia cameroon
			cayman_islands congo costa_rica croatia cuba cyprus czechia deutschland dominican_republic ecuador el_salvador eritrea españa estonia ethiopia
			fiji gabon gambia ghana great_britain guatemala guinea guyana haiti holland honduras iceland iran iraq italia ivory_coast jamaica jordan kazakhstan
			kosovo kuwait kyrgyzstan laos latvia lebanon liberia libya liechtenstein lithuania luxembourg macau macedonia madagascar malawi maldives mali malta
			mauritania mauritius méxico moldova monaco mongolia montenegro morocco mozambique myanmar namibia nepal nicaragua niger northern_ireland oman
			palestine panama papua_new_guinea paraguay qatar republic_of_korea russian_federation rwanda senegal serbia seychelles sierra_leone slovakia
			slovak_republic slovenia somalia sri_lanka sudan suriname syria tajikistan tanzania the_netherlands togo trinidad trinidad_and_tobago tunisia
			turkmenistan u_._k uganda uruguay uzbekistan venezuela viet_nam yemen zambia zimbabwe`,
		"state": lexicon["state"] + ` d_._c new_brunswick newfoundland new_south_wales queensland tasmania western_australia south_australia`,
		"city": lexicon["city"] + ` new_york_city abilene akron albany alexandria allentown amarillo anaheim anchorage ann_arbor annapolis arlington asheville
			athens atlantic_city augusta aurora bakersfield baton_rouge beaumont bellevue berkeley bethesda beverly_hills billings birmingham bismarck
			bloomington boca_raton boise boulder bridgeport bronx buffalo burbank burlington cambridge canton carlsbad cary cedar_rapids champaign chandler
			chapel_hill charleston charlottesville chattanooga chesapeake cheyenne chula_vista clearwater colorado_springs columbia concord corpus_christi
			costa_mesa cupertino dayton daytona_beach dearborn des_moines dover duluth durham el_paso el_segundo erie eugene evanston evansville everett fairfax
			fairfield fargo fayetteville flagstaff flint fort_collins fort_lauderdale fort_myers fort_wayne fremont frisco fullerton gainesville garland glendale
			grand_rapids green_bay greensboro greenville harrisburg hartford hayward henderson hialeah hoboken hollywood huntington_beach huntsville iowa_city
			irvine irving ithaca jackson jersey_city joliet juneau kalamazoo knoxville lafayette lakeland lakewood lancaster lansing laredo lexington lincoln
			little_rock long_beach lowell lubbock macon madison manchester manhattan marietta mclean menlo_park mesa miami_beach modesto montgomery
			mountain_view naperville naples new_haven newark newport_beach newport_news norfolk oceanside ogden oklahoma_city olympia overland_park oxnard
			palm_beach palm_springs palo_alto pasadena pensacola peoria plano princeton providence provo queens redmond redwood_city reno reston richmond
			riverside roanoke rochester rockford rockville saint_louis saint_paul salem san_bernardino san_juan san_mateo santa_ana santa_barbara santa_clara
			santa_cruz santa_fe santa_monica santa_rosa sarasota savannah scottsdale scranton shreveport silver_spring sioux_falls south_bend spokane
			springfield st_._louis st_._paul st_._petersburg stamford staten_island stockton sunnyvale syracuse tacoma tallahassee tempe toledo topeka torrance
			trenton ventura virginia_beach waco waltham west_palm_beach white_plains wichita wilmington winston_-_salem worcester yonkers
			abu_dhabi adelaide amsterdam ankara antwerp auckland bangalore bangkok barcelona basel belfast belgrade bogota bratislava brisbane bristol brussels
			bucharest budapest buenos_aires cairo calgary canberra cape_town caracas cardiff chennai cologne copenhagen delhi doha dubai dublin düsseldorf
			edinburgh edmonton frankfurt geneva glasgow guangzhou halifax hamburg hanoi helsinki hyderabad istanbul jakarta johannesburg karachi kiev
			kuala_lumpur kyiv lagos leeds lima lisbon liverpool lyon madrid manila melbourne mexico_city milan mississauga moscow mumbai munich nairobi
			new_delhi osaka oslo ottawa oxford perth prague pune rio_de_janeiro riyadh rome rotterdam santiago sao_paulo são_paulo seoul shenzhen sofia
			stockholm stuttgart taipei tel_aviv vienna warsaw wellington winnipeg zurich`,
		"region": `europe asia africa america americas north_america south_america latin_america asia_pacific middle_east emea apac midwest northeast
			southeast northwest southwest new_england worldwide global`,
		"trade": lexicon["trade"] + " " + lexicon["company"] + ` academy airlines alliance bakery bureau cafe capital care chamber commission communications
			construction consulting coalition dental electric engineering entertainment equipment farm farms federation financial firm fund gallery grill
			healthcare inn laboratories labs league manufacturing market marketing media medical ministries motors network organization pharmacy
			photography productions properties realty records resort salon shop software spa supply technology theatre travel trust union ventures works`,
		"section": `contact contacts about home us our your menu search login directions map email address location locations office offices headquarters
			department sales support customer service mailing general information info privacy policy terms careers news events blog faq attn welcome`,
	})
})
