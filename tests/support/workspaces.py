"""Rates a call in a scratch workspace, with the client's own looking and no server. Nothing in it is run."""

from dataclasses import replace

from sayso_client._looks import Looks

from risk import Call


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def look_and_judge(policy, call, kinds=("file", "glob")):
    """The verdict, and the facts that it rests on."""
    looks = Looks()
    while True:
        verdict, wanted = policy.judge(call), {}
        for kind, subject in verdict.wanted:
            if kind in kinds:
                wanted.setdefault(kind, []).append(subject)
        if not (wanted and looks.can_go_on):
            return verdict, call.facts
        looks.answer(wanted)
        call = replace(call, facts={**call.facts, "looks": looks.answers})


def call_in(folder, command, tool="Bash", **more):
    return Call(tool, {"command": command}, {"cwd": str(folder), "workspace": str(folder)}, **more)
