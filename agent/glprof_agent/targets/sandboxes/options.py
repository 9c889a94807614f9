"""What to add to the command of each kind of sandbox: two paths to read, and the probe's variables."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from glprof_protocol.errors import GlprofError

_BWRAP_MOUNTS = {
    1: "proc dev tmpfs mqueue tmp-overlay ro-overlay",
    2: "bind bind-try dev-bind dev-bind-try ro-bind ro-bind-try bind-fd ro-bind-fd",
    3: "overlay",
}
_BWRAP_OTHERS = {
    1: "args argv0 userns userns2 pidns uid gid hostname chdir unsetenv lock-file sync-fd remount-ro overlay-src "
    "exec-label file-label dir seccomp add-seccomp-fd block-fd userns-block-fd info-fd json-status-fd cap-add "
    "cap-drop perms size",
    2: "setenv file bind-data ro-bind-data symlink chmod",
}
# How many arguments each option takes. The last of a mount's is where it goes.
_MOUNTS, _OTHERS = (
    {f"--{name}": count for count, names in table.items() for name in names.split()}
    for table in (_BWRAP_MOUNTS, _BWRAP_OTHERS)
)
_STEAM_ENTRY_POINTS = ("_v2-entry-point", "pressure-vessel-wrap", "pressure-vessel-unruntime", "umu-run")
_STEAM_PATHS = "PRESSURE_VESSEL_FILESYSTEMS_RO"


@dataclass(frozen=True)
class Entry:
    command: list[str]
    added: str  # In words for the user.
    variables: dict[str, str] = field(default_factory=dict)


# From the paths to show, and the environment, which has the probe's variables.
Opener = Callable[[Sequence[Path], Mapping[str, str]], Entry]


def find_sandbox(command: list[str]) -> Opener | None:
    """It may follow other launchers, such as `env` or Steam's own."""
    for at, word in enumerate(command):
        name, rest = PurePath(word).name, command[at + 1 :]
        if name == "bwrap" and rest and rest[0].startswith("--"):
            return lambda paths, variables: _bwrap(command[: at + 1], rest, paths, variables)
        if name == "flatpak" and next((one for one in rest if not one.startswith("-")), None) == "run":
            return lambda paths, variables: _flatpak(command, command.index("run", at) + 1, paths, variables)
        if name in _STEAM_ENTRY_POINTS or (name == "run" and "SteamLinuxRuntime" in word):
            return lambda paths, variables: _steam(command, paths, variables)
    return None


def _bwrap(launchers: list[str], words: list[str], paths: Sequence[Path], variables: Mapping[str, str]) -> Entry:
    options = list(_bwrap_options(words))
    rest = words[sum(map(len, options)) :]
    if ["--unsetenv", "GLPROF_AGENT"] in options:
        raise GlprofError("the command unsets GLPROF_AGENT")
    # Straight after the mount that would hide them, and so before that is made read-only.
    covering = [
        at
        for at, (name, *values) in enumerate(options)
        if name == "--args" or (name in _MOUNTS and values and any(path.is_relative_to(values[-1]) for path in paths))
    ]
    after = covering[-1] + 1 if covering else 0
    if covering and options[after - 1][0] in ("--ro-bind", "--ro-bind-try"):
        source, place = options[after - 1][1:]
        if not all((source / path.relative_to(place)).exists() for path in paths if path.is_relative_to(place)):
            raise GlprofError(f"its {place} is read-only. Add --tmpfs /tmp to its options")
    binds = [word for path in paths for word in ("--ro-bind", str(path), str(path))]
    settings = []
    for name in ("LD_PRELOAD", "GLPROF_AGENT", "ASAN_OPTIONS"):
        touching = [
            one
            for one in options
            if one[0] in ("--clearenv", "--args") or (one[0].endswith("env") and one[1:2] == [name])
        ]
        if touching:
            own = touching[-1][2:] if name != "GLPROF_AGENT" else []
            settings += ["--setenv", name, ":".join([_own_part(variables, name), *own])]
    before, behind = ([word for option in part for word in option] for part in (options[:after], options[after:]))
    return Entry([*launchers, *before, *binds, *behind, *settings, *rest], f"to bwrap: {shlex.join(binds + settings)}")


def _bwrap_options(words: list[str]) -> Iterator[list[str]]:
    at = 0
    while at < len(words) and words[at].startswith("--") and words[at] != "--":
        option = words[at : at + 1 + (_MOUNTS | _OTHERS).get(words[at], 0)]
        yield option
        at += len(option)


def _flatpak(command: list[str], at: int, paths: Sequence[Path], variables: Mapping[str, str]) -> Entry:
    added = [f"--filesystem={path}:ro" for path in paths]
    added += [f"--env={name}={_own_part(variables, name)}" for name in ("LD_PRELOAD", "GLPROF_AGENT")]
    return Entry([*command[:at], *added, *command[at:]], f"to flatpak run: {shlex.join(added)}")


def _steam(command: list[str], paths: Sequence[Path], variables: Mapping[str, str]) -> Entry:
    """Steam's runtime carries LD_PRELOAD and other variables in by itself."""
    added = os.pathsep.join(map(str, paths))
    value = os.pathsep.join(filter(None, [variables.get(_STEAM_PATHS), added]))
    return Entry(command, f"to {_STEAM_PATHS}: {added}", {_STEAM_PATHS: value})


def _own_part(variables: Mapping[str, str], name: str) -> str:
    """Other preloaded libraries would not have got in."""
    return variables[name].partition(":")[0]
