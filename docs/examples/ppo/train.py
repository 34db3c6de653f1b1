"""Trains MaskablePPO on the card duel against random play, and saves it beside policy.py. Needs sb3-contrib."""

import argparse
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from arena_server.adapters import gym_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=50_000)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

torch.set_num_threads(1)  # The network is small, and the game needs the other core.
# With seat=None it learns both seats. In a tournament or a study it will have each.
env = gym_env("card_duel", opponent="random", seat=None)
model = MaskablePPO("MultiInputPolicy", env, n_steps=512, learning_rate=1e-3, seed=options.seed, device="cpu")
model.learn(options.steps)

folder = Path(__file__).parent
model.save(folder / "weights.zip")
env.codec.save(folder / "codec.json")  # The weights mean nothing under another encoding.
print(f"Saved weights.zip and codec.json after {model.num_timesteps:,} steps.")
