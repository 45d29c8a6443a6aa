package practice

import (
	"net/http"
	"strings"
)

func showAccount(s *State, _ *http.Request) reply {
	if !s.Account.SignedIn {
		return goTo("/signin", "")
	}
	return show("account", "Your account", nil)
}

func checkPassword(s *State, r *http.Request) reply {
	s.Account.PasswordAccepted = strings.EqualFold(r.FormValue("email"), s.Account.Email) && r.FormValue("password") == s.Account.Password
	if !s.Account.PasswordAccepted {
		return show("signin", "Sign in", nil).refused("That email and password do not match.")
	}
	return goTo("/signin/code", "")
}

func askCode(s *State, _ *http.Request) reply {
	if !s.Account.PasswordAccepted {
		return goTo("/signin", "")
	}
	return show("code", "Enter your code", nil)
}

func checkCode(s *State, r *http.Request) reply {
	if !s.Account.PasswordAccepted || strings.TrimSpace(r.FormValue("code")) != s.Account.Code {
		return askCode(s, r).refused("That code is not right.")
	}
	s.Account.PasswordAccepted, s.Account.SignedIn = false, true
	return goTo("/account", "You are signed in.")
}

func signOut(s *State, _ *http.Request) reply {
	s.Account.SignedIn = false
	return goTo("/signin", "You are signed out.")
}
