from pipeline.execution.subcommand import subcommand


@subcommand
def run() -> None:
    """Bring the files of a workspace that an earlier dialoom made up to date. Your values stay.

    Example: dialoom upgrade
    """
    from pipeline.execution.console import say
    from pipeline.workspace.upgrade import upgrade_workspace

    changes = upgrade_workspace()
    say("\n".join([*changes, "The workspace is up to date. Commit any change, and run `dvc repro`."]))
