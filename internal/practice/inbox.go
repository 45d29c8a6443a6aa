package practice

import (
	"net/http"
	"slices"
	"strconv"
)

func listMail(s *State, r *http.Request) reply {
	folder := r.FormValue("folder")
	if folder != Archive && folder != Trash {
		folder = Inbox
	}
	return show("inbox", folder, slices.DeleteFunc(slices.Clone(s.Mail), func(m Message) bool {
		return m.Folder != folder || !matches(r.FormValue("q"), m.Sender, m.Subject, m.Body)
	}))
}

func showMessage(s *State, r *http.Request) reply {
	message := item(s.Mail, r)
	if message == nil {
		return notFound()
	}
	message.Read = true
	return show("message", message.Subject, message)
}

func actOnMessage(s *State, r *http.Request) reply {
	message := item(s.Mail, r)
	if message == nil {
		return notFound()
	}
	switch r.PathValue("action") {
	case "star":
		message.Starred = !message.Starred
		return goTo(back(r), "")
	case "archive":
		message.Folder = Archive
		return goTo("/inbox", "The message was archived.")
	case "delete":
		message.Folder = Trash
		return goTo("/inbox", "The message was moved to Trash.")
	case "restore":
		message.Folder = Inbox
		return goTo("/inbox", "The message is back in your inbox.")
	case "reply":
		f := form{Request: r}
		draft := Draft{To: message.Address, Subject: "Re: " + message.Subject, Body: f.text("message")}
		if f.problem != "" {
			return showMessage(s, r).refused(f.problem)
		}
		s.Sent = append(s.Sent, draft)
		return goTo("/inbox/"+strconv.Itoa(message.ID), "Your reply was sent to "+draft.To+".")
	}
	return notFound()
}

func sendMail(s *State, r *http.Request) reply {
	f := form{Request: r}
	draft := Draft{To: f.email("recipient"), Subject: f.text("subject"), Body: f.text("message")}
	if f.problem != "" {
		return show("compose", "New message", nil).refused(f.problem)
	}
	s.Sent = append(s.Sent, draft)
	return goTo("/inbox/sent", "Your message was sent to "+draft.To+".")
}
