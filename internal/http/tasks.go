package http

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"yoke/agent/event"
	"yoke/internal/lend"
)

// keepAlive stops clients from giving up on a stream while a model thinks.
const keepAlive = 15 * time.Second

func (s *server) startTask(w http.ResponseWriter, r *http.Request) {
	var request lend.Request
	if !readBody(w, r, &request) {
		return
	}
	client, err := s.client(request.Session)
	var task *lend.Task
	if err == nil {
		task, err = client.Start(r.Context(), s.Agents, request)
	}
	if err != nil {
		fail(w, statusOf(err), err)
		return
	}
	succeed(w, task.Status())
}

func (s *server) listTasks(w http.ResponseWriter, _ *http.Request) {
	all := []lend.Status{}
	for _, client := range s.allClients() {
		for _, task := range client.Tasks() {
			all = append(all, task.Status())
		}
	}
	succeed(w, all)
}

func (s *server) withTask(handle func(http.ResponseWriter, *http.Request, *lend.Task)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, client := range s.allClients() {
			if task, err := client.Task(r.PathValue("id")); err == nil {
				handle(w, r, task)
				return
			}
		}
		fail(w, http.StatusNotFound, errors.New("there is no such task; GET /tasks lists them"))
	}
}

func showTask(w http.ResponseWriter, r *http.Request, task *lend.Task) {
	if r.URL.Query().Has("wait") {
		task.Await(r.Context(), func(lend.Status) {})
	}
	succeed(w, task.Status())
}

func steerTask(w http.ResponseWriter, r *http.Request, task *lend.Task) {
	var err error
	switch r.PathValue("verb") {
	case "pause":
		err = task.Pause()
	case "resume":
		err = task.Resume()
	case "stop":
		task.Stop()
	case "respond":
		var message struct {
			Text string `json:"text"`
		}
		if !readBody(w, r, &message) {
			return
		}
		err = task.Respond(message.Text)
	default:
		err = lend.Usagef("a task takes pause, resume, stop or respond")
	}
	if err != nil {
		fail(w, statusOf(err), err)
		return
	}
	succeed(w, task.Status())
}

// streamTask sends the events from the start, or after Last-Event-ID, until the task has ended.
func streamTask(w http.ResponseWriter, r *http.Request, task *lend.Task) {
	seen, _ := strconv.Atoi(r.Header.Get("Last-Event-ID")) // Without one, from the start.
	seen = max(seen, 0)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	for {
		status, events, changed := task.Since(seen)
		for _, e := range events {
			seen++
			if encoded, err := event.Marshal(e); err == nil {
				fmt.Fprintf(w, "id: %d\nevent: %s\ndata: %s\n\n", seen, e.Type(), encoded)
			}
		}
		if http.NewResponseController(w).Flush() != nil || status.Ended {
			return
		}
		select {
		case <-changed:
		case <-time.After(keepAlive):
			fmt.Fprint(w, ":\n\n")
		case <-r.Context().Done():
			return
		}
	}
}
