"""Learns to imitate the players in an export.

arena selfplay tic_tac_toe --seats mcts:easy,mcts:easy --episodes 200 --seed 0 -o bot_play.jsonl
python clone_behaviour.py bot_play.jsonl
python clone_behaviour.py games.jsonl --player-type human --play http://127.0.0.1:8000
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from arena_dataset import batches, transitions
from arena_server.adapters import gym_env
from arena_server.client import Client

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("data", help="an export: a file, a folder or a URL")
parser.add_argument("--environment", help="which game's matches, if the export has several")
parser.add_argument("--game", help="its .js file, if the game is neither shipped nor stored here")
parser.add_argument("--seat", type=int, help="imitate only this seat, and play in it")
parser.add_argument("--player-type", choices=["human", "agent", "bot"], help="imitate only these")
parser.add_argument("--epochs", type=int, default=60)
parser.add_argument("--evaluation", type=int, default=2000, help="deals to measure on")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--play", metavar="ADDRESS", help="then play a person: a server, an MCP address or an invite")
args = parser.parse_args()
if args.evaluation < 30:
    parser.error("--evaluation needs at least 30 deals for its interval to hold")

HIDDEN, BATCH, LEARNING_RATE = 64, 64, 0.01

# Trap: an export can mix games, and good players with random ones. The clone will be their average, so choose.
try:
    seated = {(one["environment"], one["seat"]) for one in transitions(args.data, environment=args.environment)}
except (OSError, ValueError) as error:
    parser.error(str(error))
games = {game for game, _ in seated}
if len(games) != 1:
    parser.error(f"the export has finished matches of {len(games)} games, {sorted(games)}; see --environment")
[game], players = games, 1 + max(seat for _, seat in seated)
chosen = {"environment": game, "seat": args.seat, "player_type": args.player_type}
sources = Counter(f"{one['player_type']} play" for one in transitions(args.data, **chosen) if not one["fallback"])
print(f"Decisions in {game}:", ", ".join(f"{count} of {kind}" for kind, count in sources.items()) or "none")

if not args.game and Path(f"{game}.js").is_file():  # Rows name a game that was played from a file by its stem.
    args.game = f"{game}.js"
env = gym_env(args.game or game, "random", args.seat, players=players)
codec = env.codec


def read(split):
    # Trap: split by match, as the loader does. Rows of one match on both sides would flatter the accuracy.
    found = list(batches(args.data, 4096, actions=codec.actions, encode=codec.encode, split=split, **chosen))
    if not found:
        parser.error(f"no chosen decision is in the {split} split; export more matches")
    # Trap: a fallback was drawn at random for a seat that failed to choose. It is nobody's behaviour.
    return [np.concatenate([batch[name][~batch["fallback"]] for batch in found]) for name in ("obs", "mask", "action")]


rng = np.random.default_rng(args.seed)
weights = [
    rng.normal(0, codec.size**-0.5, (codec.size, HIDDEN)),
    np.zeros((HIDDEN, len(codec.actions))),
    np.zeros(len(codec.actions)),
]


def forward(numbers, mask):
    hidden = np.tanh(numbers @ weights[0])
    # Trap: mask before the softmax, or the model spends itself on learning the rules.
    logits = np.where(mask, hidden @ weights[1] + weights[2], -np.inf)
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return hidden, odds / odds.sum(-1, keepdims=True)


def clone(numbers, mask):
    # Trap: draw, and do not take the likeliest. A poker player who bluffs a third of the time would never bluff.
    return rng.choice(len(mask), p=forward(numbers, mask)[1])


def at_random(numbers, mask):
    return rng.choice(np.flatnonzero(mask))


# Train on the cross-entropy, with Adam.
(numbers, masks, actions), (held_numbers, held_masks, held_actions) = read("train"), read(["validation", "test"])
means, squares, update = [0 * w for w in weights], [0 * w for w in weights], 0
for epoch in range(args.epochs):
    rate = LEARNING_RATE * (1 - epoch / args.epochs)
    for rows in np.array_split(rng.permutation(len(actions)), 1 + len(actions) // BATCH):
        hidden, odds = forward(numbers[rows], masks[rows])
        to_logits = np.eye(len(codec.actions))[actions[rows]] - odds
        to_hidden = (to_logits @ weights[1].T) * (1 - hidden**2)
        gradients = [numbers[rows].T @ to_hidden, hidden.T @ to_logits, to_logits.sum(0)]
        update += 1
        for weight, mean, square, gradient in zip(weights, means, squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            weight += rate * (mean / (1 - 0.9**update)) / (np.sqrt(square / (1 - 0.999**update)) + 1e-8)

accuracy = np.mean(forward(held_numbers, held_masks)[1].argmax(1) == held_actions)
print(f"It predicts {accuracy:.0%} of held-out moves, and a guess {np.mean(1 / held_masks.sum(1)):.0%}.")


def play(policy, seed):
    view, _ = env.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        view, reward, terminated, truncated, _ = env.step(policy(view["observation"], view["action_mask"]))
        total, over = total + reward, terminated or truncated
    return total


# Measure. Trap: accuracy is not strength. Play, and compare with random play on the same deals and seats, not with 0.
deals = rng.integers(2**62, size=args.evaluation).tolist()
ours, theirs = (np.array([play(policy, deal) for deal in deals]) for policy in (clone, at_random))
gain, margin = np.mean(ours - theirs), 1.96 * np.std(ours - theirs, ddof=1) / np.sqrt(args.evaluation)
print(f"Mean return over {args.evaluation} deals: {ours.mean():+.3f}, and {theirs.mean():+.3f} for random play.")
verdict = "beats random" if gain > margin else "is not shown to beat random"
print(f"The policy {verdict}: {gain:+.3f} ± {margin:.3f} (95% interval).", flush=True)

if args.play:
    with Client(args.play, label="clone_behaviour.py") as client:
        # A table of the script's own has no person yet, so it invites one.
        seats = (["open" if client.page_url else "human"] + ["random"] * players)[: players - 1]
        seats.insert(args.seat or 0, "agent")
        match = client.join() if client.invite else client.start(game, seats)
        if match.environment != game:
            print(f"Warning: trained on {game}, but seated at {match.environment}.", file=sys.stderr)
        print("Seated.", *(f"Open {invite}" for invite in match.invites), flush=True)
        for turn in match.turns():
            numbers, mask = codec.encode(turn.observation), codec.mask(turn.legal_actions)
            action = clone(numbers, mask)
            turn.act(codec.actions[action], rationale=f"Drawn with probability {forward(numbers, mask)[1][action]:.2f}")
        print(f"Returns: {match.returns} ({match.end_reason})")

sys.exit(0 if gain > margin else 1)
