import pytest

from train.profile.bot import ProfileBot


@pytest.fixture(scope="package")
def bot(sample_workspace):
    return ProfileBot(sample_workspace / "models/profile")
