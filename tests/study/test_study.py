"""Every run of the study, on tiny networks."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from filelock import FileLock

from poke_esc import PokeError
from poke_esc.cli import main
from poke_esc.corpus import write_corpus
from poke_esc.study import conduct as conducting
from poke_esc.study.claims import CLAIMS
from poke_esc.study.report import write_report
from poke_esc.study.runs import RUNS, VARIANTS, finished, settings_of
from poke_esc.training.retrieval import RetrievalTask

CORPUS = tiny.toy_corpus(8)


@pytest.fixture(scope="module")
def settings(pretrained):
    names = {"model.backbone": pretrained("bart")[0], "retriever.encoder": pretrained("bert")[0]}
    return tiny.SETTINGS | names | {"tagger.epochs": 0, "training.learning_rate": 0.02, "decoding.max_tokens": 4}


@pytest.fixture(scope="module")
def study(settings, tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    conducting.conduct(CORPUS, out, settings=settings, precision="fp32")
    return out


def test_each_run_is_a_different_model(study):
    counts = {
        (study / name / "statistics.json").read_text().partition('"counts"')[2] for name in RUNS if name != "k-20"
    }
    assert len(counts) == len(RUNS) - 1  # the toy corpus has too few exemplars to tell k = 20 from k = 15


def test_the_report_rebuilds_from_results_that_hold_no_text(study, tmp_path):
    kept = shutil.copytree(study, tmp_path / "kept", ignore=shutil.ignore_patterns("work"))
    assert not any(word in path.read_text() for path in kept.glob("*/*") for word in ("lonely", "happened", "Week"))
    assert f"{len(RUNS)} of {len(RUNS)} runs" in write_report(kept)
    page = (kept / "results.md").read_text()
    assert all(f"| {name} |" in page for name in RUNS)
    assert all(f"| {claim.text} |" in page for claim in CLAIMS)
    assert "Not run" not in page
    assert len([path for path in kept.glob("*.png") if f"({path.name})" in page]) == 6

    (kept / "results.md").write_text(f"My notes.\n{page}An old row.")
    write_report(kept)
    assert (kept / "results.md").read_text() == f"My notes.\n{page}"


def test_a_study_skips_what_is_finished_and_shares_the_retriever(study, settings, tmp_path, monkeypatch):
    out = shutil.copytree(study, tmp_path / "study")
    for folder in (out / "no-latent", out / "work" / "no-latent", out / "k-5"):
        shutil.rmtree(folder)
    trained, train = [], conducting.train
    monkeypatch.setattr(conducting, "train", lambda *given, **more: trained.append(train(*given, **more).parent.name))
    monkeypatch.delattr(RetrievalTask, "measure")
    conducting.conduct(CORPUS, out, settings=settings, precision="fp32")
    assert trained == ["no-latent"]
    assert all(
        (out / n / "statistics.json").read_text() == (study / n / "statistics.json").read_text() for n in VARIANTS
    )


def test_a_run_that_another_process_holds_is_left_to_it(study, settings, tmp_path):
    out = shutil.copytree(study, tmp_path / "study")
    for name in ("joint", "misc"):
        shutil.rmtree(out / name)
    with FileLock(out / "work" / "joint.lock"):
        conducting.conduct(CORPUS, out, settings=settings, precision="fp32")
    assert set(RUNS) - set(finished(out)) == {"joint"}


def test_results_of_other_settings_or_data_are_not_mixed_in(study, settings):
    for corpus, changes in ((CORPUS, {"training.epochs": 2}), (tiny.toy_corpus(9), {})):
        with pytest.raises(PokeError, match="other data or settings"):
            conducting.conduct(corpus, study, ["joint"], settings | changes)
    assert len(finished(study)) == len(RUNS)


def test_the_published_results_have_the_settings_that_the_command_runs():
    records = finished(Path(__file__).parents[2] / "benchmarks" / "study")
    assert len({record.corpus for record in records.values()}) == 1
    assert [name for name, record in records.items() if record.config != settings_of(name)] == []


def test_a_model_in_another_package_trains_evaluates_and_compares(study, settings, tmp_path, monkeypatch, capsys):
    example, site = Path(__file__).parents[2] / "examples" / "poke-echo", tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, example], check=True)
    data, model, scored, config = (str(tmp_path / name) for name in ("toy.jsonl", "model", "echo", "tiny.json"))
    write_corpus(CORPUS.conversations, data)
    Path(config).write_text(json.dumps(settings | {"training.epochs": 12}))
    with monkeypatch.context() as patch:
        patch.syspath_prepend(site)
        assert main(["train", "--data", data, "--out", model, "--preset", "echo", "--config", config]) == 0
        assert main(["evaluate", "--data", data, "--model", model, "--out", scored]) == 0
    capsys.readouterr()
    assert main(["compare", str(study / "joint"), scored, "--json"]) == 0
    joint, echo = json.loads(capsys.readouterr().out)["runs"]
    assert (echo["name"], echo["figures"]["ppl"] < joint["figures"]["ppl"]) == ("echo", True)
    assert main(["reply", "Hello", "--model", model]) == 2
    assert "Install the package" in capsys.readouterr().err
