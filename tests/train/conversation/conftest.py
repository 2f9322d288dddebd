import pytest

from tests.train.conversation import books
from train.responder.responder import Responder


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return books.build(tmp_path_factory.mktemp("books"), books.ENGLISH)


@pytest.fixture(scope="session")
def bot(workspace):
    return Responder.load(workspace / "models/responder")


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return Responder.load(books.build(tmp_path_factory.mktemp("shop"), books.SHOP) / "models/responder")


@pytest.fixture(scope="session")
def chinese_bot(tmp_path_factory):
    return Responder.load(books.build(tmp_path_factory.mktemp("书"), books.CHINESE) / "models/responder")
