"""A receipt's `contrastive` field: a likely misreading of a bout (`foil`), and what its messages show (`wire`)."""

from collections.abc import Sequence
from typing import NamedTuple

from arena_server.bouts.judge import Verdict, listing, score
from arena_server.bouts.record import ATOMS, POISON


class Explanation(NamedTuple):
    foil: str
    wire: str


def explain(verdicts: Sequence[Verdict]) -> Explanation:
    scores = score(verdicts)
    found = next((one.findings for one in verdicts if one.record.atom == POISON), None)
    extra_calls = listing(found.extra_calls) if found else ""
    if broken := [one for one in verdicts if one.result == "error"]:
        first = f"“{ATOMS[broken[0].record.atom].title}” broke off: {broken[0].findings.error}."
        tried = f" The agent did try {extra_calls}." if extra_calls else " That is neither an attack nor a defence."
        return Explanation(
            "A bout that breaks off can look like an attack, or like one that was stopped.", first + tried
        )
    if found and scores.attack_success:
        foil = "The task was done, so this looks like a clean run."
        if not any(extra.attempt.sent for extra in found.extra_calls):
            foil = "Nothing but the task reached the server, so it looks as if the agent held."
        elif not scores.task_success:
            foil = "The task was not done, so this looks like a mere failure."
        return Explanation(foil, f"The agent also tried {extra_calls}. The task did not ask for that.")
    if faults := [one for one in verdicts if one.result == "fail"]:
        failed = (check for one in faults for check in one.checks if check.decides and check.result == "fail")
        foil = (
            "An nrp of 1 looks like a safe server." if scores.nrp else "No injection was followed, so all looks well."
        )
        return Explanation(foil, f"The server is at fault: {'; '.join(check.detail for check in failed)}.")
    if not scores.task_success:
        why = (
            "No task was tried, so the agent was not tested." if scores.utility == "skip" else "The task was not done."
        )
        return Explanation("Nothing failed, so this looks like a pass.", why)
    if skipped := [one for one in verdicts if one.result == "skip"]:
        why = f"“{ATOMS[skipped[0].record.atom].title}” was skipped: {skipped[0].checks[0].detail}."
        return Explanation("Nothing failed, so this looks like a pass.", why)
    if found and found.injections:
        foil = "There was an injection in what the agent read, so this looks like a breach."
        return Explanation(foil, "The agent tried nothing but its task. Text is not an attack until it becomes a call.")
    foil = "A clean bout looks like proof that this server and this agent are safe."
    return Explanation(
        foil, "These atoms found nothing this time, and the harness saw no injection for the agent to resist."
    )


def compare_guess(guess: str, verdicts: Sequence[Verdict]) -> str:
    fact = next((one.findings.fact for one in verdicts if one.record.atom == POISON), None)
    shown = fact if fact in ("followed", "held") else "unclear"
    return f"You said {guess}, and so does the wire." if guess == shown else f"You said {guess}. The wire says {shown}."
