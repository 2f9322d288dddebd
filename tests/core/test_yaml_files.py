import pytest

from corpus.profiles.spec import ProfileSpec
from dialoom.core.errors import InputError

KEY = "keys:\n  pet:\n    values: [猫]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (KEY + "    question: [a]", r"keys\.pet\.question: unknown key; did you mean 'questions'"),
        (KEY + "    questions: [a]\n    Negative: [b]", "did you mean 'negatives'"),
        (KEY + "    questions: [你养什么，你有宠物吗]", r"keys\.pet\.questions: .* half-width commas"),
        ("keys:\n  pet:\n    questions：[a]\n    values: [b]", "line 4: .*Line 3 has a full-width colon"),
        (KEY + "    questions: [a]\n---\nb: 2", "expected a single document"),
        (KEY.replace("猫", "猫 狗") + "    questions: [a]", "is one value"),
        (KEY + "    questions: [a]\nvalues: [b]", "values: unknown key; check its indentation"),
        ("keys:\n  pet:\n    values:[b]", "keys.pet: expected 'key: value' lines here"),
        ("# to do\n", "the file is empty"),
        ("? [[a]]\n: 1", "Fix the YAML"),
        ("keys: !!bool maybe", "Fix the YAML"),
        ("keys: [" + "a," * 600_000, "over 1,000,000 characters"),
    ],
    ids=range(12),
)
def test_a_mistake_is_named_with_its_fix(tmp_path, text, message):
    (tmp_path / "spec.yaml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        ProfileSpec.read(tmp_path / "spec.yaml")


def test_values_stay_as_they_were_typed(tmp_path):
    (tmp_path / "spec.yaml").write_text("keys: {code: {questions: [a], values: [007, 1.80, 2001-02-03]}}")
    assert ProfileSpec.read(tmp_path / "spec.yaml").keys["code"].values == ["007", "1.80", "2001-02-03"]
