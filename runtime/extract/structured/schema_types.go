package structured

import "strings"

// parents holds the common subtypes whose names do not end in their parent's.
var parents = map[string]string{
	"SocialMediaPosting": "Article", "BlogPosting": "SocialMediaPosting", "LiveBlogPosting": "BlogPosting", "Report": "Article",
	"DiscussionForumPosting": "SocialMediaPosting", "APIReference": "TechArticle", "Recipe": "HowTo",
	"ProductGroup": "Product", "ProductModel": "Product", "SomeProducts": "Product", "Vehicle": "Product", "Car": "Vehicle",
	"Motorcycle": "Vehicle", "Festival": "Event", "Hackathon": "Event", "CourseInstance": "Event", "BreadcrumbList": "ItemList",
	"LocalBusiness": "Organization", "Corporation": "Organization", "NGO": "Organization", "Airline": "Organization",
	"OnlineStore": "Organization", "Store": "LocalBusiness", "FoodEstablishment": "LocalBusiness", "LodgingBusiness": "LocalBusiness",
	"Dentist": "LocalBusiness", "RealEstateAgent": "LocalBusiness", "ProfessionalService": "LocalBusiness",
	"Restaurant": "FoodEstablishment", "Bakery": "FoodEstablishment", "CafeOrCoffeeShop": "FoodEstablishment",
	"BarOrPub": "FoodEstablishment", "Hotel": "LodgingBusiness", "Hostel": "LodgingBusiness", "Motel": "LodgingBusiness",
	"MobileApplication": "SoftwareApplication", "WebApplication": "SoftwareApplication", "Audiobook": "Book",
	"ItemPage": "WebPage", "FAQPage": "WebPage", "QAPage": "WebPage", "AboutPage": "WebPage", "ProfilePage": "WebPage",
	"CollectionPage": "WebPage", "ContactPage": "WebPage", "SearchResultsPage": "WebPage",
}

// families are the types whose subtypes are named after them, as NewsArticle and MusicEvent are.
var families = []string{"NewsArticle", "Article", "Event", "Organization", "Store", "Offer", "Product", "Review", "Rating", "Restaurant"}

func isKindOf(own, wanted string) bool {
	for own != "" && !strings.EqualFold(own, wanted) {
		own = parentOf(own)
	}
	return own != "" || wanted == "Thing"
}

func parentOf(kind string) string {
	if parent, isListed := parents[kind]; isListed {
		return parent
	}
	for _, family := range families {
		if kind != family && strings.HasSuffix(kind, family) {
			return family
		}
	}
	return ""
}
