package port

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

// The Yoke domain. The keeper answers these itself, on the browser session.
var (
	// GetStatus describes the keeper and its browser.
	GetStatus = cdp.Command[cdp.Empty, Status]{Method: "Yoke.getStatus"}
	// Quit closes yoke's own browser, or lets go of an attached one.
	Quit = cdp.Command[cdp.Empty, cdp.Empty]{Method: "Yoke.quit"}

	// GetTabs lists the open tabs, oldest first, without touching any.
	GetTabs = cdp.Command[cdp.Empty, Tabs]{Method: "Yoke.getTabs"}
	// Lease makes this client the tab's one driver, until it releases it or disconnects.
	Lease = cdp.Command[LeaseParams, Tab]{Method: "Yoke.lease"}
	// Release ends this client's lease, if it has one.
	Release = cdp.Command[TabParams, cdp.Empty]{Method: "Yoke.release"}
	// LeaseLost tells a driver that another client took its tab.
	LeaseLost = cdp.Event[Tab]{Method: "Yoke.leaseLost"}
	// SetCurrent records the tab that the next hand-typed command works in.
	SetCurrent = cdp.Command[TabParams, cdp.Empty]{Method: "Yoke.setCurrent"}
	// ReserveRefs hands out numbers that no other element in this browser has had.
	ReserveRefs = cdp.Command[ReserveRefsParams, ReserveRefsResult]{Method: "Yoke.reserveRefs"}
	// AnswerDialog answers a dialog, even one opened under an earlier driver.
	AnswerDialog = cdp.Command[AnswerDialogParams, cdp.Empty]{Method: "Yoke.answerDialog"}

	// WorkerRequested puts a shared worker's paused request, or its response, to a client that
	// leases a tab. It must answer with Fetch.continueRequest or failRequest on its browser session.
	WorkerRequested = cdp.Event[WorkerRequest]{Method: "Yoke.workerRequested"}

	// Watch starts buffering a tab's console and network events.
	Watch = cdp.Command[TabParams, cdp.Empty]{Method: "Yoke.watch"}
	// GetLog returns what Watch has buffered since the tab's last page load.
	GetLog = cdp.Command[TabParams, Log]{Method: "Yoke.getLog"}

	// Ask posts a question. Its reply is the first answer that any client gives.
	Ask = cdp.Command[Question, Answer]{Method: "Yoke.ask"}
	// GetQuestions lists the unanswered questions, oldest first.
	GetQuestions = cdp.Command[cdp.Empty, Questions]{Method: "Yoke.getQuestions"}
	// AnswerQuestion settles a question; an empty Choice withdraws it.
	AnswerQuestion = cdp.Command[Answer, cdp.Empty]{Method: "Yoke.answerQuestion"}
	// Subscribe asks for other clients' Asked, Answered and Published events.
	Subscribe = cdp.Command[SubscribeParams, cdp.Empty]{Method: "Yoke.subscribe"}
	// Asked and Answered follow the list of questions.
	Asked    = cdp.Event[Question]{Method: "Yoke.asked"}
	Answered = cdp.Event[Answer]{Method: "Yoke.answered"}
	// Publish passes a run event to the subscribers, as Published.
	Publish   = cdp.Command[RunEvent, cdp.Empty]{Method: "Yoke.publish"}
	Published = cdp.Event[RunEvent]{Method: "Yoke.published"}
)

// Status describes a keeper and its browser.
type Status struct {
	Epoch     string `json:"epoch"` // differs for each start of a keeper
	PID       int    `json:"pid"`
	Browser   string `json:"browser"`
	Headless  bool   `json:"headless"`
	Attached  string `json:"attached,omitempty"` // the --attach address, without credentials
	DebugPort int    `json:"debug_port"`
	Clients   int    `json:"clients"`
	Answerers int    `json:"answerers"` // other clients with a person to answer questions
}

// Tab is one open tab.
type Tab struct {
	ID       string    `json:"id"` // t1, t2, …; never reused
	TargetID target.ID `json:"targetId"`
	URL      string    `json:"url"`
	Title    string    `json:"title"`
	Context  string    `json:"context,omitempty"` // its browser context, unless that is the default one
	Driver   string    `json:"driver,omitempty"`  // the lease holder's name
	Dialog   *Dialog   `json:"dialog,omitempty"`

	Owner     string `json:"owner,omitempty"`    // the named session that opened it
	Borrower  string `json:"borrower,omitempty"` // the named session that the person lent it to
	TakenOver bool   `json:"takenOver,omitzero"` // see Press
}

// Tabs is the list of open tabs.
type Tabs struct {
	Tabs    []Tab     `json:"tabs"`
	Current target.ID `json:"current,omitempty"`
}

// Dialog is an open alert, confirm, prompt or beforeunload box.
type Dialog struct {
	Type          string `json:"type"`
	Message       string `json:"message"`
	DefaultPrompt string `json:"defaultPrompt,omitempty"`
}

// TabParams names a tab.
type TabParams struct {
	TargetID target.ID `json:"targetId"`
}

// LeaseParams asks for a tab. Without Steal it fails while another client holds it.
type LeaseParams struct {
	TargetID target.ID `json:"targetId"`
	Driver   string    `json:"driver"`
	Steal    bool      `json:"steal,omitzero"`
}

// ReserveRefsParams asks for Count consecutive numbers.
type ReserveRefsParams struct {
	Count int `json:"count"`
}

// ReserveRefsResult is the first of the numbers reserved; they start at 1.
type ReserveRefsResult struct {
	First int `json:"first"`
}

// AnswerDialogParams accepts or dismisses a tab's dialog.
type AnswerDialogParams struct {
	TargetID target.ID `json:"targetId"`
	Accept   bool      `json:"accept"`
	Text     string    `json:"text,omitempty"`
}

// WorkerRequest is a Fetch.requestPaused event, with the address of its worker.
type WorkerRequest struct {
	Worker string       `json:"worker"`
	Paused jsonv2.Value `json:"paused"`
}

// Log holds Runtime, Log and Network events as Chrome sent them, oldest first.
type Log struct {
	Console        []Event `json:"console"`
	Network        []Event `json:"network"`
	ConsoleDropped int     `json:"consoleDropped"`
	NetworkDropped int     `json:"networkDropped"`
}

// Question is an approval that waits for a person. The keeper never reads Card.
type Question struct {
	ID   string       `json:"id"`
	From string       `json:"from"`
	Card jsonv2.Value `json:"card"`
}

// Questions is the list of unanswered questions.
type Questions struct {
	Questions []Question `json:"questions"`
}

// Answer settles the question with this ID.
type Answer struct {
	ID     string `json:"id"`
	Choice string `json:"choice"`
}

// SubscribeParams says whether a person at this client can answer questions.
type SubscribeParams struct {
	Answers bool `json:"answers"`
}

// RunEvent is one event of a client's run. The keeper never reads Event.
type RunEvent struct {
	From  string       `json:"from"`
	Event jsonv2.Value `json:"event"`
}
