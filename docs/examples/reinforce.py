"""Learns a game by REINFORCE against random play, through the PettingZoo adapter.

python reinforce.py tic_tac_toe
python reinforce.py tic_tac_toe --play http://127.0.0.1:8000
"""

import argparse
import sys

import numpy as np

from arena_server.adapters import aec_env
from arena_server.client import Client

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("game", nargs="?", default="tic_tac_toe", help="an id or a .js file")
parser.add_argument("--episodes", type=int, default=4000, help="to train on")
parser.add_argument("--evaluation", type=int, default=500, help="deals to measure on")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--play", metavar="ADDRESS", help="then play a person: a server, an MCP address or an invite")
args = parser.parse_args()
if args.evaluation < 30:
    parser.error("--evaluation needs at least 30 deals for its interval to hold")

HIDDEN, BATCH, LEARNING_RATE, ENTROPY_BONUS = 64, 32, 0.01, 0.02

rng = np.random.default_rng(args.seed)
env = aec_env(args.game)
codec = env.codec
weights = [
    rng.normal(0, codec.size**-0.5, (codec.size, HIDDEN)),
    np.zeros((HIDDEN, len(codec.actions))),
    np.zeros(len(codec.actions)),
]


def forward(numbers, mask):
    hidden = np.tanh(numbers @ weights[0])
    # Trap: mask before the softmax, and in the update too, or the gradient is for a policy that never played.
    logits = np.where(mask, hidden @ weights[1] + weights[2], -np.inf)
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return hidden, odds / odds.sum(-1, keepdims=True)


def learner(numbers, mask):
    return rng.choice(len(mask), p=forward(numbers, mask)[1])


def at_random(numbers, mask):
    return rng.choice(np.flatnonzero(mask))


def play(policy, number, seed):
    """The policy's decisions, and the rewards before, between and after them. The other seats play at random."""
    # Trap: the first seat often has the edge. Take every seat in turn, in training and in measuring.
    me = env.possible_agents[number % codec.players]
    decisions, rewards = [], []
    env.reset(seed=seed)
    for agent in env.agent_iter():
        view, reward, terminated, truncated, _ = env.last()
        # Trap: this reward is for the agent's previous move. The last one, such as a loss, comes after the end.
        if agent == me:
            rewards.append(reward)
        if terminated or truncated:
            env.step(None)
            continue
        action = (policy if agent == me else at_random)(view["observation"], view["action_mask"])
        if agent == me:
            decisions.append((view["observation"], view["action_mask"], action))
        env.step(action)
    return decisions, rewards


# Train, with Adam.
means, squares = [0 * w for w in weights], [0 * w for w in weights]
for update, first in enumerate(range(0, args.episodes, BATCH), start=1):
    decisions, returns = [], []
    for number in range(first, min(first + BATCH, args.episodes)):
        made, rewards = play(learner, number, f"train {args.seed} {number}")
        decisions += made
        returns += [sum(rewards[place + 1 :]) for place in range(len(made))]
    if not decisions:
        continue
    numbers, masks, actions = map(np.array, zip(*decisions, strict=True))
    advantages = (np.array(returns) - np.mean(returns)) / (np.std(returns) + 1e-8)

    hidden, odds = forward(numbers, masks)
    logs = np.log(np.maximum(odds, 1e-12))
    to_logits = advantages[:, None] * (np.eye(len(codec.actions))[actions] - odds)
    to_logits -= ENTROPY_BONUS * odds * (logs - (odds * logs).sum(1, keepdims=True))
    to_hidden = (to_logits @ weights[1].T) * (1 - hidden**2)
    gradients = [numbers.T @ to_hidden, hidden.T @ to_logits, to_logits.sum(0)]
    for weight, mean, square, gradient in zip(weights, means, squares, gradients, strict=True):
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        weight += LEARNING_RATE * (mean / (1 - 0.9**update)) / (np.sqrt(square / (1 - 0.999**update)) + 1e-8)

# Measure. Trap: use deals that training never saw, and compare with random play on the same ones, not with 0.
ours, theirs = (
    np.array([sum(play(policy, number, f"measure {args.seed} {number}")[1]) for number in range(args.evaluation)])
    for policy in (learner, at_random)
)
gain, margin = np.mean(ours - theirs), 1.96 * np.std(ours - theirs, ddof=1) / np.sqrt(args.evaluation)
print(f"Mean return over {args.evaluation} deals: {ours.mean():+.3f}, and {theirs.mean():+.3f} for random play.")
verdict = "beats random" if gain > margin else "is not shown to beat random"
print(f"The policy {verdict}: {gain:+.3f} ± {margin:.3f} (95% interval).", flush=True)

if args.play:
    with Client(args.play, label="reinforce.py") as client:
        # A table of the script's own has no person yet, so it invites one.
        seats = ["agent", "open" if client.page_url else "human"] + ["random"] * codec.players
        match = client.join() if client.invite else client.start(env.metadata["name"], seats[: codec.players])
        if match.environment != env.metadata["name"]:
            print(f"Warning: trained on {env.metadata['name']}, but seated at {match.environment}.", file=sys.stderr)
        print("Seated.", *(f"Open {invite}" for invite in match.invites), flush=True)
        for turn in match.turns():
            numbers, mask = codec.encode(turn.observation), codec.mask(turn.legal_actions)
            action = learner(numbers, mask)
            turn.act(codec.actions[action], rationale=f"Drawn with probability {forward(numbers, mask)[1][action]:.2f}")
        print(f"Returns: {match.returns} ({match.end_reason})")

sys.exit(0 if gain > margin else 1)
