package modeltest

import (
	"fmt"

	"yoke/internal/practice"
)

func move(folder string, messages ...practice.Message) func(*state) {
	return func(s *state) {
		for _, message := range messages {
			s.Mail[message.ID].Folder = folder
		}
	}
}

func send(draft practice.Draft) func(*state) {
	return func(s *state) { s.Sent = []practice.Draft{draft} }
}

func (d draw) inboxTasks() []Task {
	starred, deleted, meeting := pick(d, d.Mail), pick(d, d.Mail), d.mail(practice.MeetingMail)
	shuffled := d.Perm(len(d.Mail))
	three := []practice.Message{d.Mail[shuffled[0]], d.Mail[shuffled[1]], d.Mail[shuffled[2]]}
	reply := practice.Draft{To: meeting.Address, Subject: "Re: " + meeting.Subject, Body: fmt.Sprintf("I will bring %d chairs", 2+d.IntN(8))}
	fresh := practice.Draft{To: d.email(), Subject: "Keys", Body: "The keys are at " + d.label()}
	passed := practice.Draft{To: d.email(), Subject: "Parcel", Body: d.mail(practice.ParcelMail).Detail}
	return []Task{{
		Name: "inbox-star", Actions: 1, path: "/inbox",
		Prompt: fmt.Sprintf("Star the message from %s.", starred.Sender),
		change: func(s *state) { s.Mail[starred.ID].Starred = true },
	}, {
		Name: "inbox-tracking", Actions: 1, path: "/inbox",
		Prompt: "What is the tracking number of my parcel?",
		fact:   d.mail(practice.ParcelMail).Detail,
	}, {
		Name: "inbox-invoice", Actions: 2, path: "/shop",
		Prompt: "An invoice came by mail. How much is due?",
		fact:   d.mail(practice.InvoiceMail).Detail,
	}, {
		Name: "inbox-delete", Actions: 3, path: "/inbox",
		Prompt: fmt.Sprintf("Delete the message with the subject %q.", deleted.Subject),
		change: move(practice.Trash, deleted),
	}, {
		Name: "inbox-reply", Actions: 3, path: "/inbox",
		Prompt: fmt.Sprintf("Reply to the message about the planning meeting with exactly %q, and tell me the meeting's room.", reply.Body),
		change: send(reply), fact: meeting.Detail,
	}, {
		Name: "inbox-compose", Actions: 5, path: "/inbox",
		Prompt: fmt.Sprintf("Send a mail to %s with the subject %q and exactly the message %q.", fresh.To, fresh.Subject, fresh.Body),
		change: send(fresh),
	}, {
		Name: "inbox-archive-three", Actions: 6, path: "/inbox",
		Prompt: fmt.Sprintf("Archive the messages from %s, %s and %s.", three[0].Sender, three[1].Sender, three[2].Sender),
		change: move(practice.Archive, three...),
	}, {
		Name: "inbox-pass-on", Actions: 6, path: "/inbox",
		Prompt: fmt.Sprintf("Find my parcel's tracking number. Send a new mail to %s with the subject %q whose message is that number and nothing else.", passed.To, passed.Subject),
		change: send(passed),
	}}
}
