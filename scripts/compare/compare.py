"""Runs yoke and browser-use on MiniWoB++, and prints one JSON line for each attempt."""

import argparse
import asyncio
import functools
import json
import tempfile
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path

from tokenizers import Tokenizer

import agents
import scripted
import stage
from solutions import HELD_OUT, OPEN

TOKENIZER = "ibm-granite/granite-3.3-2b-instruct"
TASKS = OPEN | HELD_OUT
AGENTS: dict[str, Callable[[agents.Job], Coroutine[None, None, None]]] = {
    "yoke": agents.run_yoke,
    "browser-use": agents.run_browser_use,
    "browser-use-flash": functools.partial(agents.run_browser_use, flash=True),
}


async def attempt(task: str, agent: str, model: stage.Model, options: argparse.Namespace) -> stage.Json:
    episode = stage.Episode(options.seed, model)
    # yoke opens no page at its model server's address, so the page and the model each have their own.
    with stage.serve(episode) as site, stage.serve(episode) as server, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        async with agents.chromium(f"{site}/miniwob/{task}.html", Path(folder, "browser")) as browser:
            if not await asyncio.to_thread(episode.ready.wait, 60):
                raise TimeoutError(f"{task} did not load")
            began = time.monotonic()
            run = asyncio.create_task(
                AGENTS[agent](agents.Job(episode.task, browser, server, options.model, options.steps, Path(folder, "agent")))
            )
            while not run.done() and episode.reward is None:
                await asyncio.wait([run], timeout=0.05)
            seconds = (episode.ended or time.monotonic()) - began
            run.cancel()
            with suppress(asyncio.CancelledError):
                await run
    if options.traces:
        options.traces.mkdir(exist_ok=True)
        (options.traces / f"{task}.{agent}.json").write_text(json.dumps(episode.exchanges, indent=1))
    return {
        "task": task,
        "agent": agent,
        "solved": episode.reward == 1,
        "reward": episode.reward,
        "calls": len(episode.exchanges),
        "input_tokens": sum(reply.get("prompt_eval_count", 0) for _, reply in episode.exchanges),
        "seconds": round(seconds, 2),
    }


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["open"], help="names of tasks, open (the default) or held-out")
    parser.add_argument("--agent", action="append", choices=AGENTS, help="repeatable; all by default")
    parser.add_argument("--ollama", metavar="URL", help="a real model's server; without it, both follow solutions.py")
    parser.add_argument("--model", default="granite")
    parser.add_argument("--steps", type=int, default=8, help="the most model calls for a task")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--traces", type=Path, metavar="FOLDER", help="keep every request and reply there")
    options = parser.parse_args()
    tasks = [task for name in options.tasks for task in {"open": list(OPEN), "held-out": list(HELD_OUT)}.get(name, [name])]
    if unknown := set(tasks) - set(TASKS):
        parser.error(f"no such task: {', '.join(unknown)}; solutions.py lists them")
    tokenizer = Tokenizer.from_pretrained(TOKENIZER)

    def script(task: str, agent: str) -> stage.Model:
        return scripted.following(TASKS[task], agent == "yoke", lambda text: len(tokenizer.encode(text)))

    for agent in options.agent or AGENTS:
        await attempt("choose-list", agent, script("choose-list", agent), options)  # Its code loads off the clock.
    for task in tasks:
        for agent in options.agent or AGENTS:
            model = stage.ollama(options.ollama) if options.ollama else script(task, agent)
            print(json.dumps(await attempt(task, agent, model, options)), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
