from corpus.languages.chinese import CUES
from corpus.languages.language import any_of  # noqa: F401

ADVERB, SPEAKER = CUES.fill("adverb"), CUES.fill("speaker")
