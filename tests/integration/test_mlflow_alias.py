"""Against a real MLflow registry on SQLite."""

import pytest
from typer.testing import CliRunner

from cldd_core.client.connection import Connection
from cldd_core.errors import BadInput, Conflict
from cldd_service.cli import app
from tests.support.service import SOUND, quick_standard

pytestmark = pytest.mark.filterwarnings("ignore:::mlflow")


@pytest.fixture
def registry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    from mlflow import MlflowClient

    client = MlflowClient()
    client.create_registered_model("pd")
    for _ in range(4):
        client.create_model_version("pd", str(tmp_path))
    client.set_registered_model_alias("pd", "champion", "1")
    return client


def test_the_alias_moves_only_on_an_eligible_answer(service, registry, monkeypatch):
    service.user("validator").add("standards", quick_standard())
    policy, submitted = service.user().qualify(SOUND)
    renamed, _ = service.user().qualify(SOUND, name="renamed")
    service.http.headers["Authorization"] = f"Bearer {service.user('gate').token}"
    monkeypatch.setattr(Connection, "from_environment", lambda: Connection(service.http))
    monkeypatch.setattr(Connection, "close", lambda _: None)

    def move(policy, version):
        words = ["mlflow-alias", policy, "--standard", "quick", "--model", "pd", "--version", version]
        return CliRunner().invoke(app, words)

    assert move(policy, "2").exit_code == 1
    assert registry.get_model_version_by_alias("pd", "champion").version == 1
    assert registry.get_model_version("pd", "2").tags == {}

    service.work()
    assert move(policy, "2").exit_code == 0
    champion = registry.get_model_version_by_alias("pd", "champion")
    assert (champion.version, champion.tags["cldd_reports"]) == (2, submitted.json()["report_id"])
    assert isinstance(move(renamed, "2").exception, Conflict)
    assert isinstance(move(policy, "5").exception, BadInput)
    assert not any("." in key for key in champion.tags)  # Unity Catalog refuses a dot

    # Release 0.1.0 wrote its tags with a dot.
    registry.set_model_version_tag("pd", "3", "cldd.policy_id", renamed)
    assert isinstance(move(policy, "3").exception, Conflict)
    assert registry.get_model_version_by_alias("pd", "champion").version == 2
    for key, value in {"cldd.policy_id": policy, "cldd.standard": "earlier"}.items():
        registry.set_model_version_tag("pd", "4", key, value)
    assert move(policy, "4").exit_code == 0
    tags = registry.get_model_version("pd", "4").tags
    assert tags["cldd.standard"] == tags["cldd_standard"] == "quick"
