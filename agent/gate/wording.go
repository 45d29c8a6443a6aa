package gate

import (
	"fmt"
	"slices"
	"strings"

	"yoke/internal/redact"
	"yoke/internal/safetext"
)

func (n need) kind() Kind {
	switch {
	case n.plan:
		return PlanCard
	case n.commit != nil:
		return CommitCard
	case n.secret:
		return SecretCard
	case len(n.flows) > 0 && n.flows[0].to == publicWeb:
		return PublicCard
	case len(n.flows) > 0:
		return FlowCard
	case len(n.writes) > 0:
		return WriteCard
	}
	return ScopeCard
}

func (d deed) noun() string {
	switch d {
	case paying:
		return "a payment"
	case deleting:
		return "a deletion"
	case sending:
		return "sending or publishing"
	case uploading:
		return "an upload"
	case calling:
		return "calling a tool"
	default:
		return "running a script"
	}
}

// summary names the need for the model, with sites but none of the values.
func (n need) summary() string {
	switch n.kind() {
	case PlanCard:
		return "this plan's use of other sites"
	case CommitCard:
		if n.commit.again {
			return "repeating something on " + n.at.site + " that got no answer and may already have happened"
		}
		return n.commit.deed.noun() + " on " + n.at.site
	case SecretCard:
		return "typing a secret on " + n.at.site
	case PublicCard, FlowCard:
		return "using " + n.flows[0].to + " after reading " + n.sources()
	case WriteCard:
		return "making changes on " + n.at.site
	default:
		return "using " + strings.Join(n.scope, ", ")
	}
}

func (n need) instead() string {
	switch kind := n.kind(); {
	case kind == CommitCard && n.commit.again:
		return "Look at the site to see whether it did, and tell the person."
	case kind == ScopeCard && !n.at.private():
		return "If no sign-in is needed, open it with public: true. Otherwise go on without it."
	case kind == ScopeCard, kind == FlowCard, kind == PublicCard, kind == PlanCard:
		return "Go on with the sites that you already use, and say what you could not do."
	}
	return nothingSent + " " + carryOn
}

// flagHint says how a run without a person could have been allowed to do it.
func (n need) flagHint() string {
	var flags []string
	switch kind := n.kind(); {
	case n.commit != nil && n.commit.again:
		return ""
	case kind == PublicCard, kind == SecretCard, strings.Contains(n.sources(), fileSource),
		strings.Contains(n.sources()+n.at.site, toolServer):
		flags = []string{"--yes"}
	default:
		sites := set{}
		for _, site := range n.scope {
			sites[site] = true
		}
		for _, f := range n.flows {
			sites[f.from], sites[f.to] = true, true
		}
		if kind == WriteCard || kind == CommitCard {
			flags = []string{"--trust " + n.at.site}
			delete(sites, n.at.site)
		}
		for _, site := range sites.sorted() {
			flags = append(flags, "--allow "+site)
		}
	}
	return " The person can allow it with --wait-approval, or in advance with " + safetext.Line(strings.Join(flags, " ")) + "."
}

// reason says what a yes allows.
func (n need) reason() string {
	var says []string
	if n.commit != nil {
		says = append(says, "This looks like "+n.commit.deed.noun()+".", n.commit.warn)
		switch n.commit.deed {
		case scripting:
			says[0] = "A script can do anything that you can do on this site, and send what it reads anywhere."
		case calling:
			says[0] = "yoke cannot tell what this tool does."
		default:
		}
	}
	if n.secret {
		says = append(says, "The client wants to type into a secret field.")
	}
	if len(n.scope) > 0 {
		says = append(says, "The agent will see "+strings.Join(n.scope, ", ")+" as you do, signed in.")
	}
	if n.plan && len(n.flows) > 0 {
		says = append(says, "What it reads on "+n.sources()+" can reach the plan's sites.")
	} else if len(n.flows) > 0 {
		targets := set{}
		for _, f := range n.flows {
			targets[f.to] = true
		}
		says = append(says, "What it has read on "+n.sources()+" can reach "+strings.Join(targets.sorted(), ", ")+".")
	}
	if len(n.writes) > 0 {
		says = append(says, "It can save changes on "+strings.Join(n.writes, ", ")+"; paying, sending and deleting still ask.")
	}
	return strings.Join(says, " ")
}

func (n need) choices(canKeep bool) []Choice {
	once, always := "for this conversation", "always"
	switch n.kind() {
	case CommitCard:
		once, always = "once", "always for this form"
	case SecretCard:
		once = "once"
	case WriteCard:
		always = "always on this site"
	default:
	}
	choices := []Choice{{Once, "y", once}}
	if canKeep && len(n.standing()) > 0 {
		choices = append(choices, Choice{Always, "a", always})
	}
	choices = append(choices, Choice{Deny, "n", "deny"})
	if canKeep && len(n.scope) == 1 && !n.plan {
		choices = append(choices, Choice{Never, "v", "never this site"})
	}
	return choices
}

func (n need) card(canKeep bool, secrets []string, unedited map[string]string) Card {
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	hide := func(text string) string {
		for _, secret := range secrets {
			text = strings.ReplaceAll(text, secret, hidden)
		}
		return redact.Cards(text, hidden)
	}
	card := Card{
		Kind:    n.kind(),
		Title:   safetext.Line(hide(n.title)),
		Site:    safetext.Line(n.at.site),
		Reason:  safetext.Line(n.reason()),
		Choices: n.choices(canKeep),
	}
	for _, detail := range n.details {
		label, value := safetext.Clip(safetext.Line(hide(detail.Label)), 60), safetext.Exact(hide(detail.Value))
		// Code and a tool's arguments are approved word for word, so they are never cut.
		if extra := len([]rune(value)) - longestValue; extra > 0 && (n.commit == nil || !n.commit.deed.openEnded()) {
			if changes := changesIn(hide(unedited[detail.Label]), hide(detail.Value)); changes != "" {
				card.Details = append(card.Details, Detail{label + ", changed on this page", safetext.Exact(changes)})
			}
			value = fmt.Sprintf("%s… and %d more characters", string([]rune(value)[:longestValue]), extra)
		}
		card.Details = append(card.Details, Detail{label, value})
	}
	return card
}

const longestValue = 2000

const (
	nothingSent = "Nothing was sent."
	partlySent  = "This request was not sent, but an earlier one of the same action was."
)
