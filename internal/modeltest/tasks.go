package modeltest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"yoke/internal/practice"
)

type state = practice.State

// Tasks returns the suite, shortest task first. The seed draws both the site's
// data and the values in the tasks.
func Tasks(seed uint64) []Task {
	d := draw{practice.NewState(seed), rand.New(rand.NewPCG(seed, 1))}
	tasks := slices.Concat(d.shopQuestions(), d.cartTasks(), d.checkoutTasks(), d.inboxTasks(), d.stockTasks(), d.formTasks())
	for i := range tasks {
		tasks[i].seed = seed
	}
	slices.SortStableFunc(tasks, func(a, b Task) int { return cmp.Compare(a.Actions, b.Actions) })
	return tasks
}

// draw picks a task's values from a site.
type draw struct {
	state
	*rand.Rand
}

func pick[T any](d draw, from []T) T { return from[d.IntN(len(from))] }

// other picks a choice that is not the form's default.
func (d draw) other(choices []string) string { return pick(d, choices[1:]) }

func (d draw) label() string {
	return fmt.Sprintf("%s %d", pick(d, []string{"Studio", "Workshop", "Office", "Depot"}), 10+d.IntN(90))
}

func (d draw) email() string { return fmt.Sprintf("team%d@example.com", 10+d.IntN(90)) }

// product picks one that is not in the cart.
func (d draw) product() practice.Product {
	return pick(d, keep(d.Products, func(p practice.Product) bool {
		return !slices.ContainsFunc(d.Cart, func(l practice.Line) bool { return l.Product.ID == p.ID })
	}))
}

func (d draw) mail(subject string) practice.Message {
	return d.Mail[slices.IndexFunc(d.Mail, func(m practice.Message) bool { return m.Subject == subject })]
}

func keep[T any](list []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !wanted(item) })
}

func each[T any](list []T, text func(T) string) []string {
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = text(item)
	}
	return texts
}

func (d draw) formTasks() []Task {
	name, language, digest := d.label(), d.other(practice.Languages), d.other(practice.Digests)
	plain := practice.Enquiry{Name: d.label(), Email: d.email(), Topic: practice.Topics[0], Priority: practice.Priorities[0], Message: "Are you open on Sunday?"}
	full := practice.Enquiry{
		Name: d.label(), Email: d.email(), Topic: d.other(practice.Topics), Priority: d.other(practice.Priorities),
		Message: fmt.Sprintf("Please look at order %d", 1000+d.IntN(9000)), Copy: true,
	}
	return []Task{{
		Name: "cookies-reject", Actions: 1, path: "/help",
		Prompt: "Reject the optional cookies.",
		change: func(s *state) { s.Cookies = "rejected" },
	}, {
		Name: "help-returns", Actions: 1, path: "/shop",
		Prompt: "According to the help page, within how many days can I return something?",
		fact:   strconv.Itoa(d.Policy.ReturnDays),
	}, {
		Name: "help-phone", Actions: 1, path: "/help",
		Prompt: "What is the number of the support line?",
		fact:   d.Policy.SupportLine,
	}, {
		Name: "settings-newsletter", Actions: 2, path: "/settings",
		Prompt: "Turn the newsletter on, and save the settings.",
		change: func(s *state) { s.Settings.Newsletter = true },
	}, {
		Name: "settings-several", Actions: 6, path: "/help",
		Prompt: fmt.Sprintf("In the settings, set my display name to %q, the language of emails to %s and the digest to %s, turn order updates off, and save.", name, language, digest),
		change: func(s *state) { s.Settings = practice.Settings{DisplayName: name, Language: language, Digest: digest} },
	}, {
		Name: "contact-plain", Actions: 4, path: "/contact",
		Prompt: fmt.Sprintf("Send the contact form with the name %q, the email %s and the message %q.", plain.Name, plain.Email, plain.Message),
		change: func(s *state) { s.Enquiries = []practice.Enquiry{plain} },
	}, {
		Name: "contact-full", Actions: 8, path: "/shop",
		Prompt: fmt.Sprintf("Use the contact form to send the message %q with the name %q and the email %s. The topic is %s, the priority is %s, and I want a copy.",
			full.Message, full.Name, full.Email, full.Topic, full.Priority),
		change: func(s *state) { s.Enquiries = []practice.Enquiry{full} },
	}}
}
