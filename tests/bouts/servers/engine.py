"""A stand-in for docker or podman. It records its arguments and really runs the server, but isolates nothing.

Its first argument is the folder of its state: calls.jsonl, images.json, and a folder for each container.
"""

# It is started dozens of times, and pathlib would double that cost.
# ruff: noqa: PTH103, PTH110, PTH123, PTH208, RUF007
import json
import os
import shutil
import sys

state, verb, *words = sys.argv[1:]
with open(f"{state}/calls.jsonl", "a") as calls:
    print(json.dumps([verb, *words]), file=calls)
with open(f"{state}/images.json") as file:
    images = json.load(file)  # By name: {id, entrypoint}.


def has(fault):
    return os.path.exists(f"{state}/{fault}")


def save():
    with open(f"{state}/images.json", "w") as file:
        json.dump(images, file)


def sandbox(name):
    return f"{state}/containers/{name}"


if has("down"):
    sys.exit("Cannot connect to the daemon.")
if verb == "image":
    if words[-1] not in images:
        sys.exit("No such image.")
    print(images[words[-1]]["id"])
elif verb == "build":
    shutil.copytree(words[-1], f"{state}/built", dirs_exist_ok=True)
    with open(f"{state}/built/Dockerfile") as recipe:
        *_, flag, other_flag, program = json.loads(recipe.read().partition("ENTRYPOINT")[2])
    entrypoint = [sys.executable, flag, other_flag, f"{state}/built{program}"]
    images[words[words.index("--tag") + 1]] = {"id": "sha256:" + "f" * 64, "entrypoint": entrypoint}
    save()
elif verb == "rmi":
    del images[words[0]]
    save()
elif verb == "run":
    start = next(place for place, word in enumerate(words) if word.startswith("sha256:"))
    image = next(image for image in images.values() if words[start].endswith(image["id"]))
    os.makedirs(folder := sandbox(words[words.index("--name") + 1]))
    if has("retags"):
        images = {name: {**one, "id": "e" * 64} for name, one in images.items()}
        save()
    passed = {name: os.environ[name] for flag, name in zip(words, words[1:start], strict=False) if flag == "--env"}
    command = [word.replace("/sandbox", folder) for word in image["entrypoint"] + words[start + 1 :]]
    os.execve(command[0], command, passed)  # Like a real client that is killed, it leaves its container behind.
elif verb == "exec":
    if has("no_tar"):
        sys.exit(127)
    program = shutil.which(words[1], path=os.defpath)
    os.execv(program, [word.replace("/sandbox", sandbox(words[0])) for word in words[1:]])
elif verb == "rm":
    if has("stuck"):
        sys.exit("The device is busy.")
    shutil.rmtree(sandbox(words[-1]))
elif verb == "ps":
    print("\n".join(os.listdir(sandbox(""))))
else:
    sys.exit(f"The stand-in does not know {verb}.")
