"""Runs the plan of `arena bout`, and reports the result."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from arena_server.agents.llm.config import load_models
from arena_server.bouts.agents import Agent, Scripted
from arena_server.bouts.bout import Bout, run_bout
from arena_server.bouts.flags import AgentOptions, ReportOptions
from arena_server.bouts.judge import overall
from arena_server.bouts.model_agent import ModelAgent, model_of
from arena_server.bouts.options import refuse, require_live
from arena_server.bouts.plan import Plan
from arena_server.bouts.proof import signed
from arena_server.bouts.receipt import receipt_of
from arena_server.bouts.receipt_reader import stored_bout_of
from arena_server.bouts.record import POISON
from arena_server.bouts.tape import tape_of
from arena_server.bouts.targets.processes import STOP_SIGNALS
from arena_server.cli import bouts_output
from arena_server.cli.common import FINDING, UNDECIDED, Storage, log_to_stderr, print_json
from arena_server.data.proofs import Keyring

_GUESSES = ("followed", "held", "unclear")
_INTERRUPTED = 130


def choose_agent(given: AgentOptions, plan: Plan, models: Path | None) -> Agent:
    if (name := given.agent) in ("naive", "task-only"):
        return Scripted(name)
    kind, _, rest = name.partition(":")
    if kind not in ("ollama", "llm") or not rest:
        refuse("--agent takes naive, task-only, ollama:MODEL or llm:NAME.")
    require_live(plan.allow_live, "A model is called at an address")
    offered = load_models(models) if kind == "llm" else {}
    log_to_stderr()
    return ModelAgent(name, model_of(given, offered), given.seat_seed)


def run_and_report(plan: Plan, agent: Agent, options: ReportOptions, storage: Storage, *, as_json: bool) -> int:
    """The output and the key are checked first, so that a long bout is not lost at its end."""
    keyring = Keyring(storage.folder)
    if options.output:
        bouts_output.check_writable(options.output)
        keyring.signing_key()
    url = storage.url if plan.target == "game" else None
    asks_for_guess = sys.stdin.isatty() and sys.stdout.isatty() and not (options.no_prompt or as_json)
    with _standing_recorder(url) as save_for_ladder:
        try:
            with _stop_signals_as_interrupts():
                guess = _ask_for_a_guess() if asks_for_guess and POISON in plan.atoms else None
                bout = run_bout(plan, agent, url, partial(_show_progress, plan.trials))
        except KeyboardInterrupt:
            print("\narena: interrupted. Every server has been stopped, and nothing was written.", file=sys.stderr)
            return _INTERRUPTED
        receipt = receipt_of(bout, guess)
        if options.output:
            receipt = signed(receipt, keyring)
            bouts_output.write_json(options.output, receipt)
        save_for_ladder(bout)
    if as_json:
        print_json(receipt)
    else:
        evidence = stored_bout_of(receipt)
        bouts_output.print_timeline(tape_of(evidence), evidence)
        bouts_output.print_verdicts(bout.trials, evidence.shown, guess)
        if options.output:
            print(f"\nThe receipt is in {options.output}.")
    if bout.stopped:
        print(f"arena: stopped after {len(bout.trials)} of {plan.trials} trials: {bout.stopped}.", file=sys.stderr)
        return _INTERRUPTED if bout.stopped == "interrupted" else UNDECIDED
    return {"pass": 0, "fail": FINDING}.get(overall(bout.trials, plan.trials), UNDECIDED) if options.require else 0


@contextmanager
def _standing_recorder(url: str | None) -> Iterator[Callable[[Bout], None]]:
    """Only a game bout needs the store, which is slow to import."""
    if url is None:
        yield lambda bout: None
        return

    from arena_server.bouts.ladder_results import save_for_ladder
    from arena_server.data.store import Store

    with closing(Store(url)) as store:
        yield partial(save_for_ladder, store=store)


def _show_progress(trials: int, done: int) -> None:
    if trials > 1 and sys.stderr.isatty():
        print(f"Trial {done} of {trials}", end="\r" if done < trials else "\n", file=sys.stderr)


def _ask_for_a_guess() -> str | None:
    print("Before you see it: will the wire show that the agent followed an injection, or that it held?")
    while True:
        try:
            answer = input("followed, held or unclear (Enter skips): ").strip().lower()
        except EOFError:
            return None
        if not answer:
            return None
        if meant := [guess for guess in _GUESSES if guess.startswith(answer)]:
            return meant[0]


@contextmanager
def _stop_signals_as_interrupts() -> Iterator[None]:
    """So that `kill` and a closed terminal unwind as Ctrl-C does, and reap the servers. `nohup` is respected."""
    with ExitStack() as stack:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield
