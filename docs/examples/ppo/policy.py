"""Plays the weights that train.py saved."""

from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from arena_server.adapters import Codec

# Loaded here and not in `act`, so that it counts as loading and both files become part of the version.
codec = Codec.load(Path(__file__).with_name("codec.json"))
model = MaskablePPO.load(Path(__file__).with_name("weights.zip"), device="cpu")


def act(turn):
    torch.manual_seed(turn["seed"])  # So that the same seed and moves give the same match.
    mask = codec.mask(turn["legal_actions"])
    seen = {"observation": codec.encode(turn["observation"]), "action_mask": mask}
    index, _ = model.predict(seen, action_masks=mask)
    return codec.actions[int(index)]
