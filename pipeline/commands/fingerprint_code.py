from pipeline.execution.subcommand import Out, subcommand
from pipeline.workspace import layout


@subcommand
def run(out: Out = layout.FINGERPRINTS) -> None:
    """Record each stage's code, so that DVC reruns the stages whose code changed.

    In a copy of a workspace, it also provides the input folders that git does not carry.

    Example: dialoom fingerprint-code
    """
    from pipeline.stages.table import stages
    from pipeline.workspace.fingerprint import stage_fingerprint
    from pipeline.workspace.params import Params
    from pipeline.workspace.raw_data import provide_inputs, require_imports_to_survive, unlisted_inputs

    params = Params()
    provide_inputs(params)
    out.mkdir(parents=True, exist_ok=True)
    for code in {stage.code for stage in stages()}:
        inputs = [unlisted_inputs(stage, params) for stage in stages() if stage.code == code]
        (out / f"{code}.txt").write_bytes("".join([stage_fingerprint(code), *inputs]).encode())
    require_imports_to_survive(params)
