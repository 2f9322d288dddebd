from pipeline import workspace
from pipeline.options import Out
from pipeline.subcommand import subcommand


@subcommand
def run(out: Out = workspace.FINGERPRINTS) -> None:
    """Record each stage's code, so that DVC reruns the stages whose code changed.

    Example: dialoom fingerprint-code
    """
    from pipeline.dag import stages
    from pipeline.fingerprint import stage_fingerprint

    out.mkdir(parents=True, exist_ok=True)
    for code in {stage.code for stage in stages()}:
        (out / f"{code}.txt").write_bytes(stage_fingerprint(code).encode())
