package practice

import (
	"fmt"
	"net/http"
)

func chooseCookies(s *State, r *http.Request) reply {
	s.Cookies = "rejected"
	if r.FormValue("choice") == "accepted" {
		s.Cookies = "accepted"
	}
	return goTo(back(r), "")
}

func sendEnquiry(s *State, r *http.Request) reply {
	f := form{Request: r}
	enquiry := Enquiry{
		Name: f.text("name"), Email: f.email("email"), Topic: f.choice("topic", Topics),
		Priority: f.choice("priority", Priorities), Message: f.text("message"), Copy: f.ticked("copy"),
	}
	if f.problem != "" {
		return show("contact", "Contact us", nil).refused(f.problem)
	}
	s.Enquiries = append(s.Enquiries, enquiry)
	return goTo("/contact", fmt.Sprintf("Your message was sent. Its reference is ENQ-%d.", 300+len(s.Enquiries)))
}

func saveSettings(s *State, r *http.Request) reply {
	f := form{Request: r}
	settings := Settings{
		DisplayName: f.text("name"), Language: f.choice("language", Languages), Digest: f.choice("digest", Digests),
		Newsletter: f.ticked("newsletter"), OrderUpdates: f.ticked("updates"),
	}
	if f.problem != "" {
		return show("settings", "Settings", nil).refused(f.problem)
	}
	s.Settings = settings
	return goTo("/settings", "Your settings were saved.")
}
