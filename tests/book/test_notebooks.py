"""What nbval does not check."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from reasoning_cookbook.book.chapters import Chapter, chapters
from reasoning_cookbook.book.refresh import algorithm_cells, algorithm_source, refresh_notebook
from reasoning_cookbook.captures.folders import find_capture

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
START, *CHAPTERS, LARGE_MODELS = NOTEBOOKS
PARADIGMS = [path for path in CHAPTERS if "your_own" not in path.stem]
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
every_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)


def read(path):
    return nbformat.read(path, as_version=4)


def test_each_experiment_has_a_notebook_and_a_capture():
    assert tuple(path.stem[3:] for path in CHAPTERS) == tuple(chapters())
    assert all((find_capture(each.capture) / "calls.jsonl").exists() for each in chapters().values())


def prose_of(path):
    if path.suffix == ".md":
        return path.read_text("utf-8")
    return "\n".join(cell.source for cell in read(path).cells if cell.cell_type == "markdown")


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *NOTEBOOKS], ids=lambda p: p.stem
)
def test_every_link_leads_to_a_file_and_a_heading(path):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose_of(path)):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
            # JupyterLab keeps a heading's case and punctuation in its anchor, and GitHub does not.
            plain = headings if target.suffix == ".ipynb" else [re.sub(r"[^\w -]", "", h.lower()) for h in headings]
            assert anchor in [heading.replace(" ", "-") for heading in plain], f"{file}#{anchor}"


@every_chapter
def test_the_algorithm_cells_are_the_whole_module(path):
    cells = {cell.metadata.origin: cell.source for cell in algorithm_cells(read(path))}
    assert cells == {origin: algorithm_source(origin) for origin in cells}
    file = f"paradigms/{path.stem[3:]}.py"
    if path not in PARADIGMS:
        return
    sections = re.findall(r"^# %% (\w+)", (ROOT / "helpers/reasoning_cookbook" / file).read_text("utf-8"), re.MULTILINE)
    assert sections and {f"{file}:{name}" for name in sections} <= cells.keys()


@every_notebook
def test_a_notebook_is_small_executed_and_compared(path):
    notebook = read(path)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert path.stat().st_size < 400_000 and "widgets" not in notebook.metadata
    assert max(len(cell.source.splitlines()) for cell in code) <= 40
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))  # nbval skips the others.
    assert sum("nbval" in json.dumps(cell.metadata) or "NBVAL" in cell.source for cell in code) <= 1
    assert sum("Explorer(" in cell.source for cell in code) == (path != LARGE_MODELS)  # It has no calls to show.
    assert not re.search(r"/(?:home|root|tmp|work|Users)/\w+/|stderr", path.read_text("utf-8"))


@pytest.mark.parametrize("path", PARADIGMS, ids=lambda path: path.stem)
def test_a_diagram_is_narrow_enough_not_to_wrap(path):
    diagrams = re.findall(r"```text\n(.*?)```", prose_of(path), re.DOTALL)
    assert max(len(line) for diagram in diagrams for line in diagram.splitlines()) <= 80


@pytest.mark.parametrize("path", PARADIGMS, ids=lambda path: path.stem)
def test_the_your_question_cell_runs_live_on_its_own(path, api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (cell,) = [cell for cell in read(path).cells if "your-question" in cell.metadata.get("tags", [])]
    name = "claude-haiku-5-5" if path.stem[3:] == "thinking" else "local"
    source = cell.source.replace("MODEL = None", f'MODEL = "{name}"', 1).replace("URL = None", f'URL = "{api.url}"')
    subprocess.run([sys.executable, "-c", source], check=True)
    (recorded,) = tmp_path.glob(f"runs/{name}/*/calls.jsonl")
    assert len(recorded.read_text("utf-8").splitlines()) == len(api.requests) > 0


def test_the_cell_for_claude_reruns_the_published_experiment(api, tmp_path):
    cells = read(ROOT / "notebooks" / "12_thinking.ipynb").cells
    (cell,) = [cell for cell in cells if "on-claude" in cell.metadata.get("tags", [])]
    source = cell.source.replace("= None, 1.0", '= "claude-haiku-5-5", 1.0').replace("= None", '= "claude-sonnet-5-5"')
    source = source.replace("max_cost=", f'base_url="{api.url}", api_key="dummy-key", max_cost=')
    imports = cells[1].source.partition("\nmodel = ")[0]
    program = f"from IPython.display import display\n{imports}\n{chapters()['thinking'].code('algorithm')}\n{source}"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "Forecast" in printed and "thinking (xhigh)" in printed and "claude-sonnet-5-5" in printed
    efforts = {(sent["model"], sent["output_config"]["effort"]) for sent in api.requests if "output_config" in sent}
    assert len(efforts) == 5 and ("claude-sonnet-5-5", "medium") in efforts


def nbval(path):
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-xq", "-p", "no:cacheprovider", path]
    return subprocess.run(command, capture_output=True, text=True, cwd=path.parent)


def test_nbval_fails_on_a_changed_answer_in_a_capture(tmp_path, monkeypatch):
    shutil.copytree(find_capture("smollm3-3b/rewoo"), tmp_path / "rewoo")
    calls = tmp_path / "rewoo" / "calls.jsonl"
    original = calls.read_text("utf-8")
    calls.write_text(original.replace('"text": "Answer: ', '"text": "Answer: 9', 1), "utf-8")
    assert calls.read_text("utf-8") != original
    monkeypatch.setenv("COOKBOOK_CAPTURES", str(tmp_path))
    result = nbval(Path(shutil.copy(ROOT / "notebooks" / "05_rewoo.ipynb", tmp_path)))
    assert result.returncode == 1 and "Cell outputs differ" in result.stdout


def test_nbval_fails_on_a_broken_algorithm_cell(tmp_path):
    notebook = read(ROOT / "notebooks" / "03_plan_and_solve.ipynb")
    (cell,) = [cell for cell in algorithm_cells(notebook) if cell.metadata.origin.endswith(":plan_and_solve")]
    cell.source = cell.source.replace("if plus else", "if not plus else")
    nbformat.write(notebook, tmp_path / "broken.ipynb")
    result = nbval(tmp_path / "broken.ipynb")
    assert result.returncode == 1 and "Cell outputs differ" in result.stdout


def test_refresh_rewrites_algorithm_cells_once(tmp_path):
    origin = {"tags": ["algorithm"], "origin": "paradigms/plan_and_solve.py:triggers"}
    cells = [nbformat.v4.new_code_cell("PS = 'stale'", metadata=origin), nbformat.v4.new_code_cell("PS[:11]")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path := tmp_path / "stale.ipynb")
    assert [refresh_notebook(path), refresh_notebook(path)] == [True, False]
    assert "Let's first" in read(path).cells[1].outputs[0].data["text/plain"]


def test_the_manuals_example_runs(api, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "live-runs.md").read_text("utf-8"), re.DOTALL)
    plan = "#E1 = stock[bolts]\n#E2 = stock[nuts]\n#E3 = calculator[#E1 - #E2]"
    api.respond = lambda request: plan if request["system"].startswith("Plan") else "Answer: 45"
    example = example.replace("max_cost=", f'base_url="{api.url}", api_key="dummy-key", max_cost=')
    assert "correct=True" in subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert "Evidence: 45" in api.last_turn(1)


def test_the_example_for_your_own_tasks_runs(api, tmp_path):
    page = (ROOT / "docs" / "your-own-tasks.md").read_text("utf-8")
    example = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    (tmp_path / "questions.csv").write_text("question,answer\nHow many?,1\n")
    example = example.replace("max_cost=", f'base_url="{api.url}", api_key="dummy-key", max_cost=')
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert "Forecast" in printed and "too few tasks" in printed and (tmp_path / "report.html").exists()


def test_the_notebooks_import_from_few_places_and_reach_inside_only_two():
    code = "\n".join(Chapter(path).code() for path in NOTEBOOKS)
    modules = {
        tuple(name.split(".")[1:]) for name in re.findall(r"^ *(?:from|import) (reasoning_cookbook\S*)", code, re.M)
    }
    assert len({module[:1] for module in modules}) <= 8
    assert {module[0] for module in modules if len(module) > 1} == {"paradigms", "book"}


def test_importing_the_package_or_the_command_loads_none_of_the_book():
    program = "import sys, reasoning_cookbook.cli; print([name for name in sys.modules if 'cookbook.book' in name])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
