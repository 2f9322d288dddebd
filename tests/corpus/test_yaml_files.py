import pytest

from corpus.errors import InputError
from corpus.profiles.spec import ProfileSpec

KEY = "keys:\n  pet:\n    values: [猫]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (KEY + "    question: [a]", r"keys\.pet\.question: unknown key; did you mean 'questions'"),
        (KEY + "    questions: [a]\n    Negative: [b]", "did you mean 'negatives'"),
        (KEY + "    questions: [你养什么，你有宠物吗]", r"keys\.pet\.questions: .* half-width commas"),
        ("keys:\n  pet:\n    questions：[a]\n    values: [b]", "line 4: .*Line 3 has a full-width colon"),
        (KEY + "    questions: [a]\n---\nb: 2", "expected a single document"),
        ("# to do\n", "the file is empty"),
        ("? [[a]]\n: 1", "Fix the YAML"),
        ("keys: !!bool maybe", "Fix the YAML"),
        ("keys: [" + "a," * 600_000, "over 1,000,000 characters"),
    ],
    ids=range(9),
)
def test_a_mistake_is_named_with_its_fix(tmp_path, text, message):
    (tmp_path / "spec.yaml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        ProfileSpec.read(tmp_path / "spec.yaml")
