package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"yoke/agent/gate"
	"yoke/internal/approval"
	"yoke/internal/port"
	"yoke/launcher"
)

// shortID is how much of a card's id is shown. Any start of it names the card.
const shortID = 6

func approveCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use:   "approve [ID [once|always|deny|never]]",
		Short: "Answer the approvals that other yoke commands are waiting for",
		Long: "At a terminal, shows each waiting card and asks. Otherwise, or with --json, lists them.\n" +
			"With an ID, answers that card; the answer is once unless another is given.",
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, out := cmd.Context(), cmd.OutOrStdout()
			cards := []approval.Waiting{}
			conn, err := launcher.Join(ctx, f.browser())
			if err == nil {
				defer conn.Close()
				cards, err = approval.List(ctx, conn)
			}
			switch {
			case err != nil && !errors.Is(err, launcher.ErrNotRunning):
				return err
			case len(args) > 0:
				return answerByID(ctx, out, conn, cards, args)
			case f.json:
				return printJSON(out, cards)
			case len(cards) == 0:
				_, err := fmt.Fprintln(out, "Nothing is waiting for approval.")
				return err
			case atTerminal():
				return answerEach(ctx, out, conn, cards)
			}
			for _, card := range cards {
				fmt.Fprintf(out, "%s, from %s: %s\n\n", card.ID[:min(shortID, len(card.ID))], card.From, card.Card)
			}
			_, err = fmt.Fprintln(out, "Answer with `yoke approve ID` or `yoke approve ID deny`.")
			return err
		},
	}
}

func answerByID(ctx context.Context, out io.Writer, conn *port.Conn, cards []approval.Waiting, args []string) error {
	answer := gate.Once
	if len(args) > 1 {
		answer = gate.Answer(strings.ToLower(args[1]))
	}
	if !slices.Contains([]gate.Answer{gate.Once, gate.Always, gate.Deny, gate.Never}, answer) {
		return usageErrorf("%q is not an answer: use once, always, deny or never", args[1])
	}
	cards = slices.DeleteFunc(cards, func(card approval.Waiting) bool {
		return args[0] == "" || !strings.HasPrefix(strings.ToLower(card.ID), strings.ToLower(args[0]))
	})
	if len(cards) != 1 {
		return fmt.Errorf("%d waiting approvals have the id %q; `yoke approve --json` lists them", len(cards), args[0])
	}
	if err := approval.Give(ctx, conn, cards[0], answer); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "Answered %s: %s\n", answer, cards[0].Card.Title)
	return err
}

func answerEach(ctx context.Context, out io.Writer, conn *port.Conn, cards []approval.Waiting) error {
	for _, card := range cards {
		fmt.Fprintf(out, "From %s:", card.From)
		answer, err := askAtTerminal(ctx, card.Card)
		if err == nil {
			err = approval.Give(ctx, conn, card, answer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
