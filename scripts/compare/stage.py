"""Serves an episode on loopback: the MiniWoB++ page, and the model as both agents reach it."""

import functools
import importlib.util
import json
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# A model takes an Ollama route and request, and gives the whole reply.
Model = Callable[[str, Json], Json]

# Seeds the task, lifts its time limit, hides the score board and reports to the stage.
REFEREE = """<script>
addEventListener("load", () => setTimeout(() => {
  const report = (news) => {
    const request = new XMLHttpRequest();
    request.open("POST", "/report", false);
    request.send(JSON.stringify(news));
  };
  core.EPISODE_MAX_TIME = 36e5;
  core.countdownTimer = () => {};
  core.endEpisode = (reward) => report({ reward });
  Math.seedrandom(SEED);
  core.startEpisodeReal();
  for (const id of ["reward-display", "click-canvas"]) document.getElementById(id).style.display = "none";
  report({ task: core.getUtterance() });
}));
</script>"""


@dataclass
class Episode:
    seed: int
    model: Model
    task: str = ""
    reward: float | None = None  # the page's first, before its discount for time
    ended: float = 0
    exchanges: list[tuple[Json, Json]] = field(default_factory=list)
    ready: threading.Event = field(default_factory=threading.Event)


def ollama(url: str) -> Model:
    def ask(route: str, request: Json) -> Json:
        with urllib.request.urlopen(url + route, json.dumps(request | {"stream": False}).encode(), timeout=900) as reply:
            return dict(json.load(reply))

    return ask


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, episode: Episode, *args: Any) -> None:
        self.episode = episode
        package = importlib.util.find_spec("miniwob")
        assert package and package.origin, "install requirements.txt"
        super().__init__(*args, directory=str(Path(package.origin).parent / "html"))

    def handle(self) -> None:
        with suppress(ConnectionError):  # An agent is stopped as soon as the page has judged.
            super().handle()

    def do_GET(self) -> None:
        if not self.path.endswith(".html"):
            return super().do_GET()
        page = Path(self.translate_path(self.path)).read_text()
        self.reply(page.replace("</head>", REFEREE.replace("SEED", str(self.episode.seed)) + "</head>"), "text/html")

    def do_POST(self) -> None:
        episode, body = self.episode, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if episode.reward is not None:
            return self.send_error(410, "the episode is over")
        answer = {}
        if self.path != "/report":
            answer = episode.model(self.path, body)
            if self.path == "/api/chat":
                episode.exchanges.append((body, answer))
        elif "task" in body:
            episode.task = body["task"]
            episode.ready.set()
        else:
            episode.ended, episode.reward = time.monotonic(), body["reward"]
        self.reply(json.dumps(answer) + "\n", "application/json")

    def reply(self, text: str, kind: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind + "; charset=utf-8")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serve(episode: Episode) -> Iterator[str]:
    """Serves an episode on a port of its own, and gives the address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, episode)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
