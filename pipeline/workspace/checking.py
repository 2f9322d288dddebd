"""A quick look at a workspace before a long run."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from dialoom.core.errors import InputError
from pipeline.cli import error_line
from pipeline.release.manifest import require_intact
from pipeline.stages import table
from pipeline.workspace import layout
from pipeline.workspace.params import AbsentInputError, Params, section_model, workspace_stages
from pipeline.workspace.raw_data import provide_inputs, require_imports_to_survive


class Finding(NamedTuple):
    ok: bool
    text: str


def check_workspace(params: Params) -> Iterator[Finding]:
    """Every check runs, so that one pass shows all faults. A fault that two stages meet is shown once."""
    stages = workspace_stages()
    provide_inputs(params)
    sections = [name for name in table.SECTIONS if name in params.values or name in table.sections(stages)]
    looks: list[Callable[[], list[str]]] = [partial(_section, params, name) for name in sections]
    looks.append(partial(_dvc_sees_all, params, stages))
    modules = [import_module(stage.module) for stage in stages]
    looks += [partial(module.describe, params) for module in modules if hasattr(module, "describe")]
    for branch in table.BRANCHES.values():
        if branch.models[0] in stages and branch.freeze not in stages:
            looks.append(partial(_release, branch.freeze.out))
    if table.PROFILES.models[0] in stages:
        looks.append(partial(_profile, params, table.PROFILES.freeze in stages))
    looks.append(partial(_guard, params))
    yield from dict.fromkeys(finding for look in looks for finding in _findings(look))


def _findings(look: Callable[[], list[str]]) -> list[Finding]:
    try:
        return [Finding(True, line) for line in look()]
    except AbsentInputError as absent:
        return [Finding(True, f"{absent} What `dvc pull` fetched takes its place.")]
    except Exception as error:
        if (line := error_line(error)) is None:
            raise
        return [Finding(False, line)]


def _section(params: Params, name: str) -> list[str]:
    if name not in params.values:
        raise InputError(
            f"{params.path}: DVC needs the section '{name}'. Add `{name}: {{}}` for the defaults."
        )
    params.section(name, section_model(name))
    return []


def _dvc_sees_all(params: Params, stages: list[table.Stage]) -> list[str]:
    """The stages read more than DVC does: other encodings, and folders behind symbolic links."""
    try:
        params.path.read_text("utf-8")
    except UnicodeError:
        raise InputError(f"{params.path}: DVC reads no other encoding. Save it as UTF-8.") from None
    for name in sorted({name for stage in stages for name in stage.inputs}):
        params.data(name)
    require_imports_to_survive(params)
    return []


def _profile(params: Params, is_mined_here: bool) -> list[str]:
    from corpus.profiles.spec import ProfileSpec
    from train.profile.profiles import read_profile

    if is_mined_here:
        spec = ProfileSpec.read(params.config_file("profile_spec", None))
    else:
        require_intact(layout.PROFILES_RELEASE)
        spec = ProfileSpec.load(layout.PROFILES_RELEASE)
    path = params.config_file("profile", None)
    values = ", ".join(f"{key} {value}" for key, value in read_profile(path, [], list(spec.keys)).items())
    return [f"{path or 'Built-in profile'}: {values or 'no values'}"]


def _guard(params: Params) -> list[str]:
    from train.guard.guard import Guard

    path = params.config_file("guard", None)
    Guard(path)
    return [f"{path or 'Built-in guard'}: the chatbots' fixed replies"]


def _release(folder: Path) -> list[str]:
    require_intact(folder)
    return [f"{folder}: intact"]
