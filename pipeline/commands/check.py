from pipeline.execution.subcommand import ParamsFile, subcommand


@subcommand
def run(params: ParamsFile = None) -> None:
    """Look quickly at the workspace's parameters and inputs, and say what is there and what is wrong.

    Example: dialoom check
    """
    from dialoom.core.errors import InputError
    from pipeline.workspace.checking import check_workspace
    from pipeline.workspace.params import Params

    faults = 0
    for finding in check_workspace(Params(params)):
        print(f"{'ok   ' if finding.ok else 'WRONG'} {finding.text}", flush=True)
        faults += not finding.ok
    if faults:
        raise InputError(f"{faults} to fix, marked WRONG above, before `dvc repro`.")
    print("Ready for `dvc repro`.")
