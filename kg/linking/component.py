"""The linker as a spaCy component: `nlp.add_pipe("dialoom_linker", config={"folder": ...})`."""

from collections.abc import Iterable
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from kg.linking.linker import Linker


class LinkerComponent:
    """Sets `doc.ents`. A span's label is its kind, `kb_id_` its IRI, and `id_` its catalogue item."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.linker: Linker | None = None

    def __call__(self, doc: Doc) -> Doc:
        spans = []
        for mention in self._loaded().link(doc.text):
            # spaCy's tokens can be wider than a mention, as in "horror/comedy".
            if tokens := doc.char_span(mention.start, mention.end, alignment_mode="expand"):
                names = (mention.kind.upper(), None, None, mention.iri or "", mention.item_id or "")
                spans.append(Span(doc, tokens.start, tokens.end, *names))
        spans = filter_spans(spans)
        taken = {token.i for span in spans for token in span}
        doc.ents = [*spans, *(ent for ent in doc.ents if taken.isdisjoint(range(ent.start, ent.end)))]
        return doc

    def to_disk(self, path: Path, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        self._loaded().lexicon.save(Path(path))

    def from_disk(self, path: Path, exclude: Iterable[str] = ()) -> LinkerComponent:
        self.linker = Linker.load(path)
        return self

    def _loaded(self) -> Linker:
        """Loaded late, because a saved pipeline brings its own copy and `folder` may be gone by then."""
        if self.linker is None:
            self.linker = Linker.load(self.folder)
        return self.linker


@Language.factory("dialoom_linker", assigns=["doc.ents"])
def make_component(nlp: Language, name: str, folder: str) -> LinkerComponent:
    return LinkerComponent(folder)
