package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"yoke/internal/lend"
	"yoke/internal/logins"
	"yoke/internal/paths"
	"yoke/internal/safetext"
	"yoke/internal/textfile"
	"yoke/launcher"
)

func sessionCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "session",
		Short: "Move logins to another machine, in an encrypted file",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(exportLoginsCommand(f), importLoginsCommand(f), &cobra.Command{
		Use:   "forget",
		Short: "Forget what verbs run with --agent have read and been granted",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return lend.Forget() },
	})
	return cmd
}

func exportLoginsCommand(f *flags) *cobra.Command {
	var file string
	var keys []string
	cmd := &cobra.Command{
		Use:     "export SITE...",
		Short:   "Write the logins of these sites to an encrypted file",
		Long:    "The passphrase comes from YOKE_PASSPHRASE, the terminal or standard input.",
		Example: "  yoke session export github.com example.com -o logins.age",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, sites []string) error { return f.exportLogins(cmd, sites, file, keys) },
	}
	cmd.Flags().StringVarP(&file, "output", "o", "logins.age", "write this `FILE`, which must not exist")
	cmd.Flags().StringArrayVar(&keys, "recipient", nil, "encrypt to this age public `KEY`, not to a passphrase (repeatable)")
	return cmd
}

func (f *flags) exportLogins(cmd *cobra.Command, sites []string, file string, keys []string) (err error) {
	origins := make([]string, len(sites))
	for i, site := range sites {
		if origins[i], err = logins.Origin(site); err != nil {
			return exitError{exitUsage, err}
		}
	}
	if _, err := os.Lstat(file); err == nil {
		return usageErrorf("%s exists; name another file with --output", file)
	}
	if f.attach == "" {
		if err := launcher.CheckProfile(f.profile); err != nil {
			return exitError{exitUsage, err}
		}
	}
	recipients, err := exportRecipients(cmd, keys)
	if err != nil {
		return exitError{exitUsage, err}
	}
	conn, err := f.connect(cmd.Context())
	if err != nil {
		return err
	}
	defer conn.Close()
	bundle, err := logins.Export(cmd.Context(), conn, origins)
	if err != nil {
		return err
	}
	if len(bundle.Sites()) == 0 {
		return errors.New("this profile holds nothing for those sites; `yoke status` says where it is signed in")
	}
	for i, origin := range origins {
		if !bundle.Has(origin) {
			fmt.Fprintf(cmd.ErrOrStderr(), "This profile holds nothing for %s.\n", sites[i])
		}
	}
	sealed, err := bundle.Seal(recipients...)
	if err == nil {
		err = paths.WritePrivate(file, sealed)
	}
	if err != nil {
		return err
	}
	return f.sayMoved(cmd, bundle, "Exported", "to", file)
}

func exportRecipients(cmd *cobra.Command, keys []string) ([]age.Recipient, error) {
	if len(keys) > 0 {
		recipients, err := age.ParseRecipients(strings.NewReader(strings.Join(keys, "\n")))
		if err != nil {
			return nil, errors.New("--recipient takes an age public key, which starts with age1")
		}
		return recipients, nil
	}
	passphrase, err := readPassphrase(cmd, "Passphrase: ", "The same again: ")
	if err != nil {
		return nil, err
	}
	recipient, err := age.NewScryptRecipient(passphrase)
	return []age.Recipient{recipient}, err
}

func importLoginsCommand(f *flags) *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Sign this profile in with the logins in an exported file",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			sealed, err := logins.ReadSealed(args[0])
			if err != nil {
				return err
			}
			identities, err := importIdentities(cmd, keyFile)
			if err != nil {
				return exitError{exitUsage, err}
			}
			bundle, err := logins.Open(sealed, identities...)
			if err != nil {
				return fmt.Errorf("%w. Nothing was changed", err)
			}
			conn, _, err := launcher.Connect(cmd.Context(), f.browser()) // A new profile's notice would ask for a sign-in.
			if err != nil {
				return err
			}
			defer conn.Close()
			if err := logins.Import(cmd.Context(), conn, bundle); err != nil {
				return err
			}
			return f.sayMoved(cmd, bundle, "Imported", "from", args[0])
		},
	}
	cmd.Flags().StringVar(&keyFile, "identity", "", "decrypt with the age key in this `FILE`, not with a passphrase")
	return cmd
}

func importIdentities(cmd *cobra.Command, keyFile string) ([]age.Identity, error) {
	if keyFile != "" {
		text, _, err := textfile.Read(keyFile)
		if err != nil {
			return nil, err
		}
		identities, err := age.ParseIdentities(strings.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("%s holds no age key; age-keygen makes one", keyFile)
		}
		return identities, nil
	}
	passphrase, err := readPassphrase(cmd, "Passphrase: ")
	if err != nil {
		return nil, err
	}
	identity, err := age.NewScryptIdentity(passphrase)
	return []age.Identity{identity}, err
}

// readPassphrase shows each prompt at a terminal, and wants the same answer to all.
func readPassphrase(cmd *cobra.Command, prompts ...string) (string, error) {
	passphrase := os.Getenv("YOKE_PASSPHRASE")
	switch {
	case passphrase != "":
	case term.IsTerminal(os.Stdin.Fd()):
		for i, prompt := range prompts {
			typed, err := readHidden(cmd, prompt)
			if err != nil {
				return "", err
			} else if i > 0 && typed != passphrase {
				return "", errors.New("the two passphrases differ")
			}
			passphrase = typed
		}
	default:
		const longest = 4096
		piped, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), longest))
		if err != nil {
			return "", err
		}
		passphrase = asTyped(piped)
	}
	if passphrase == "" {
		return "", errors.New("give a passphrase: type it, pipe it in, or set YOKE_PASSPHRASE")
	}
	return passphrase, nil
}

func (f *flags) sayMoved(cmd *cobra.Command, bundle logins.Bundle, did, way, file string) error {
	if f.json {
		return printJSON(cmd.OutOrStdout(), map[string]any{"file": file, "sites": bundle.Sites(), "cookies": len(bundle.Cookies)})
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s the logins of %s %s %s.\n", did, safetext.Line(strings.Join(bundle.Sites(), ", ")), way, file)
	return err
}
