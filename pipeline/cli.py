"""The `dialoom` command. A subcommand's module is imported only when it is used."""

import sys
from importlib import import_module

import typer

COMMANDS = {
    "import-dialogs": "stages.import_dialogs",
    "import-graph": "stages.import_graph",
    "link-entities": "stages.link_entities",
    "build-adjacency": "stages.build_adjacency",
    "import-pairs": "stages.import_pairs",
    "embed-words": "stages.embed_words",
    "mine-profiles": "stages.mine_profiles",
    "label-positions": "stages.label_positions",
    "freeze": "stages.freeze",
    "train-recommender": "stages.train_recommender",
    "train-responder": "stages.train_responder",
    "train-profile": "stages.train_profile",
    "evaluate kbrd": "stages.evaluate_kbrd",
    "evaluate profile": "stages.evaluate_profile",
    "report": "stages.report",
    "export-rdf": "commands.export_rdf",
    "annotate entities": "commands.annotate_entities",
    "annotate profiles": "commands.annotate_profiles",
    "recommend": "commands.recommend",
    "chat kbrd": "commands.chat_kbrd",
    "chat profile": "commands.chat_profile",
}


def main() -> None:
    for name, module in COMMANDS.items():
        words = name.split()
        if sys.argv[1 : 1 + len(words)] == words:
            app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
            app.command()(import_module(f"pipeline.{module}").run)
            app(sys.argv[1 + len(words) :], prog_name=f"dialoom {name}")
