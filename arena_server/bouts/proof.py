"""A receipt's signature, which travels inside it as `arena.signature`."""

import json

from arena_server.bouts.evidence import load_receipt
from arena_server.bouts.judge import overall
from arena_server.bouts.record import Json
from arena_server.bouts.review import review
from arena_server.bouts.wire import as_object
from arena_server.errors import ArenaError
from arena_server.proofs import Keyring, ProofRefusedError, digest_of, sign, subjects_of
from arena_server.proofs.checked import Checked, Opened

PREDICATE_TYPE = "urn:arenamcp:bout:v1"


def _digest(receipt: Json) -> str:
    """Of the receipt with a null signature. RFC 8785 knows only doubles, so a server's huge integer is read as one."""
    unsigned = json.dumps({**receipt, "arena": {**as_object(receipt.get("arena")), "signature": None}})
    return digest_of(json.loads(unsigned, parse_int=lambda text: int(text) if abs(int(text)) < 2**53 else float(text)))


def signed(receipt: Json, keyring: Keyring) -> Json:
    ours = receipt["arena"]
    predicate = {"target": ours["target"], "agent": ours["agent"], "scores": receipt["scores"]}
    envelope = sign(keyring, PREDICATE_TYPE, {receipt["bout_id"]: _digest(receipt)}, predicate)
    return {**receipt, "arena": {**ours, "signature": envelope}}


def signature_of(receipt: Json) -> Json:
    if envelope := as_object(as_object(receipt.get("arena")).get("signature")):
        return envelope
    raise ArenaError("invalid_arguments", "This receipt is not signed. `arena receipt` checks it against its own wire.")


def check(opened: Opened) -> Checked:
    receipt = load_receipt(opened.path)
    if list(subjects_of(opened.statement).values()) != [_digest(receipt)]:
        raise ProofRefusedError("wrong_subject", "The receipt has been changed since it was signed.")
    reviewed = review(receipt)
    if reviewed.differences:
        raise ProofRefusedError("inconsistent", f"The receipt is signed, but wrong. {reviewed.differences[0]}.")
    evidence, verdict = reviewed.evidence, overall(reviewed.trials)
    summary = f"A bout of {evidence.agent} against {evidence.target}. Its scores follow from its wire: {verdict}."
    return Checked(summary, verdict, {"scores": receipt["scores"], "rates": receipt["arena"]["rates"]})
