"""Where things live, relative to a workspace's root."""

from pathlib import Path

PARAMS = Path("params.yaml")
DVC_YAML = Path("dvc.yaml")
DVC_LOCK = Path("dvc.lock")

DATA = Path("data")
# Stands in a clone's folder in place of raw data that the original workspace has.
ABSENT = ".not-in-this-copy"
PLACEHOLDER = ".gitkeep"  # DVC warns of an empty folder at every run

DIALOGS = Path("artifacts/dialogs")
GRAPH = Path("artifacts/graph")
LINKS = Path("artifacts/links")
ADJACENCY = Path("artifacts/adjacency")
PAIRS = Path("artifacts/pairs")
VECTORS = Path("artifacts/vectors")
MINED = Path("artifacts/mined")
POSITIONS = Path("artifacts/positions")

RELEASE = Path("release")
KNOWLEDGE_RELEASE = RELEASE / "knowledge"
PROFILES_RELEASE = RELEASE / "profiles"
CHECKSUMS = "SHA256SUMS"  # in a release: the hashes of its data, without the files that describe it

RECOMMENDER = Path("models/recommender")
RESPONDER = Path("models/responder")
PROFILE_BOT = Path("models/profile")

KBRD_EVALUATION = Path("reports/kbrd")
PROFILE_EVALUATION = Path("reports/profile")
REPORT = Path("reports/report.html")

# DVC deletes a stage's outputs before it runs, so what must survive a kill lives here.
STATE = Path(".dialoom")
CHECKPOINTS = STATE / "checkpoints"
DOWNLOADS = STATE / "downloads"
ENDPOINT_CACHE = STATE / "endpoint"
BEFORE_UPGRADE = STATE / "before-upgrade"
FINGERPRINTS = Path("artifacts/code")

SAMPLE = Path(__file__).parents[1] / "sample"
