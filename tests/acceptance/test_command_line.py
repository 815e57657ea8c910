import stat

import pytest

from cldd_core.errors import BadInput
from cldd_service.cli.spec_files import read_spec
from tests.support.holdout import loans
from tests.support.servers import free_port
from tests.support.service import SOUND, quick_standard


def test_from_spec_to_gate_with_the_promised_exit_statuses(shell):
    shell.serve("--workers", 1)
    assert stat.S_IMODE((shell.folder / "home/admin-token").stat().st_mode) == 0o600
    shell.run("standard", "add", shell.spec("standard.json", quick_standard()))
    shell.env["CLDD_TOKEN"] = shell.run(
        "token", "create", "--role", "developer", "--team", "a"
    ).stdout.strip()
    policy = shell.spec("policy.json", {"name": "[bold]=1+1", "recipe": SOUND})

    assert "hold:no-report" in shell.run("gate", policy, "--standard", "quick", status=1).stdout
    qualified = shell.run("qualify", policy, "--standard", "quick")
    assert "\nPASSED" in qualified.stdout
    assert "/10" in qualified.stderr
    policy_id = shell.json("policy", "add", policy)["id"]
    assert shell.json("gate", policy_id, "--standard", "quick")["eligible"] is True
    assert "[bold]=1+1" in shell.run("policy", "list").stdout

    assert "quick" in shell.run("gate", policy_id, "--standard", "quack", status=2).stderr
    assert shell.json("sweep", shell.spec("bad.json", {"seed": -1}), status=2)["field"] == "seed"
    assert "may not" in shell.run("verify", status=2).stderr


def test_an_unreachable_service_is_not_a_hold(shell):
    url = f"http://127.0.0.1:{free_port()}"
    assert url in shell.run("gate", "policy_0", "--standard", "frontier", status=3, CLDD_URL=url).stderr


def test_the_command_loads_no_numerical_or_server_library_to_start(shell):
    imported = shell.run("--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "typer" in imported
    assert not [name for name in ("numpy", "pydantic", "sqlalchemy", "fastapi") if name in imported]


@pytest.mark.parametrize(
    "content",
    [
        b"name: no\nrate: 1e-3\n",
        b"\xef\xbb\xbfname: no\r\nrate: 0.001\r\n",
        "name: no\nrate: 0.001\n".encode("utf-16"),
        b'{\n\t"name": "no",\n\t"rate": 1e-3\n}',
    ],
)
def test_a_spec_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "spec").write_bytes(content)
    assert read_spec(tmp_path / "spec") == {"name": "no", "rate": 0.001}


@pytest.mark.parametrize("content", [b"seed: 1\nseed: 2\n", b"[1, 2]", b"a: [", b"a: .nan", b"a: \xff"])
def test_a_broken_spec_is_refused(tmp_path, content):
    (tmp_path / "spec").write_bytes(content)
    with pytest.raises(BadInput):
        read_spec(tmp_path / "spec")


def test_a_book_is_named_after_its_file_and_shared_by_a_command(shell):
    (shell.folder / "Spring.csv").write_text(loans(rows=200).to_csv(index=False))
    book = shell.json("book", "add", "Spring.csv", "--outcome", "status", "--bad", "Charged Off")["id"]
    assert shell.json("book", "share", book, "--team", "loans") == {"teams": ["loans"], "everyone": False}
    assert all(said in shell.run("ledger", "--json").stdout for said in ('"name":"Spring"', "book.shared"))
