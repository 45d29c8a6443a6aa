"""Starts each agent on a browser that already shows the task."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

os.environ |= {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_DISABLE_EXTENSIONS": "true",
    "BROWSER_USE_LOGGING_LEVEL": "result",
}
import browser_use  # noqa: E402  It reads those settings as it loads.

WINDOW = 16384
CHROMIUM_FLAGS = [
    "--headless",
    "--remote-debugging-port=0",
    "--window-size=1280,800",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


@dataclass
class Job:
    task: str
    browser: str  # its debug address
    server: str  # the model's
    model: str
    steps: int
    folder: Path


@asynccontextmanager
async def running(*command: str, env: dict[str, str] | None = None) -> AsyncIterator[asyncio.subprocess.Process]:
    process = await asyncio.create_subprocess_exec(
        *command, env=env, stdin=asyncio.subprocess.DEVNULL, stdout=asyncio.subprocess.DEVNULL, stderr=asyncio.subprocess.DEVNULL
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


@asynccontextmanager
async def chromium(url: str, folder: Path) -> AsyncIterator[str]:
    """Opens url in a new browser, and gives its debug address."""
    async with running(os.environ.get("YOKE_CHROME", "chromium"), *CHROMIUM_FLAGS, f"--user-data-dir={folder}", url):
        port = folder / "DevToolsActivePort"
        async with asyncio.timeout(60):
            while not port.exists() or "\n" not in port.read_text():
                await asyncio.sleep(0.05)
        yield "http://127.0.0.1:" + port.read_text().split()[0]


async def run_yoke(job: Job) -> None:
    flags = ["--attach", job.browser, "--provider", "ollama", "--base-url", job.server, "--model", job.model]
    flags += ["--context", str(WINDOW), "--max-steps", str(job.steps), "--yes"]
    env = os.environ | {"YOKE_HOME": str(job.folder)}
    async with running(os.environ.get("YOKE", "yoke"), "run", *flags, job.task, env=env) as yoke:
        await yoke.wait()


async def run_browser_use(job: Job, flash: bool = False) -> None:
    session = browser_use.BrowserSession(cdp_url=job.browser)
    model = browser_use.ChatOllama(job.model, host=job.server, ollama_options={"num_ctx": WINDOW})
    # Its defaults, but for pictures, a judge after the end, and time limits that a CPU cannot keep.
    agent = browser_use.Agent(
        job.task,
        model,
        browser_session=session,
        flash_mode=flash,
        use_vision=False,
        use_judge=False,
        llm_timeout=900,
        step_timeout=900,
        directly_open_url=False,
        enable_signal_handler=False,
        file_system_path=str(job.folder),
    )
    try:
        await agent.run(max_steps=job.steps)
    finally:
        await session.stop()
