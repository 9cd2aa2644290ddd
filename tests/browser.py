"""What a reader does in JupyterLab. It needs Chromium or Chrome, so only `make test-browser` runs it."""

import posixpath
import re
import shutil
import threading
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from fake_api import Reply
from lab import (
    CURRENT,
    PATIENCE_MS,
    browser_page,
    jupyter_lab,
    open_notebook,
    run_all_cells,
    start,
    try_all_cells,
    wait_until_run,
)

ROOT = Path(__file__).parents[1]
NOTEBOOKS = ROOT / "notebooks"
WAYS_TO_START = "\n".join((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/live-runs.md", "Makefile"))
(AS_THE_README_SAYS,) = set(re.findall(r"jupyter lab ([^\s`]+)", WAYS_TO_START))


@pytest.fixture(params=["checkout", "written out"])
def book(request, tmp_path, command):
    """The notebooks' paths under `tmp_path`, and the server's options."""
    if request.param == "checkout":
        for folder in ("notebooks", "docs"):
            shutil.copytree(ROOT / folder, tmp_path / folder)
        shutil.copy(ROOT / "lab.json", tmp_path)
    else:
        assert command("notebooks", tmp_path) == 0
    paths = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("[0-9]*.ipynb"))
    return paths, [AS_THE_README_SAYS] if request.param == "checkout" else []


def links_in(path):
    """Those in its prose, and those in the tables that it draws."""
    cells = nbformat.read(path, as_version=4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    drawn = "\n".join(out.get("data", {}).get("text/html", "") for cell in cells for out in cell.get("outputs", []))
    written = re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)", prose)
    return written + re.findall(r'href="(?!https:)([^"#]+)#?([^"]*)', drawn)


def show(page, path):
    page.evaluate("path => void jupyterapp.commands.execute('docmanager:open', {path})", path)
    wait_until_shown(page, path)


def wait_until_shown(page, path):
    page.wait_for_function(f"path => {CURRENT}?.context?.path == path && {CURRENT}.context.isReady", arg=path)


def shown(page):
    """A tab that is behind another still counts as visible, so this goes by its ID."""
    return page.locator(f"[id='{page.evaluate(f'{CURRENT}.id')}']")


def follow(page, target, section):
    ending = f"[href$='#{section}']" if section else ""
    links = shown(page).locator(f".jp-Cell a[href*='/{target}']{ending}")
    links.first.dispatch_event("click")  # It may be inside a folded answer.
    wait_until_shown(page, target)
    if section:
        words = r"\W+".join(re.findall(r"\w+", section))
        heading = re.compile(rf"^\W*{words}\W*$", re.IGNORECASE)
        expect(shown(page).locator("h2, h3", has_text=heading)).to_be_in_viewport()


def check_and_close(page, path):
    if path.endswith(".ipynb"):
        page.evaluate(f"async () => {{ await {CURRENT}.sessionContext.ready }}")
        page.evaluate(f"async () => {{ await {CURRENT}.sessionContext.session.kernel.info }}")
        # Two prices in one paragraph are typeset as a formula, unless each sign is <span>&#36;</span>.
        expect(shown(page).locator("mjx-container")).to_have_count(0)
    assert not page.evaluate(f"{CURRENT}.context.model.dirty"), path
    page.evaluate(f"async () => {{ const shown = {CURRENT}; await shown.sessionContext?.shutdown(); shown.dispose() }}")


def test_links_open_at_their_section_and_no_notebook_is_changed_by_being_opened(book, tmp_path):
    """It follows one link to each page, to a section if any does. A plain test checks that the other headings exist."""
    paths, options = book
    chosen = {}
    for path in paths:
        for written, section in links_in(tmp_path / path):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), written))
            if target != path and (target not in chosen or (section and not chosen[target][1])):
                chosen[target] = path, section
    assert chosen.keys() >= set(paths[1:])
    assert {Path(target).suffix for target, (_, section) in chosen.items() if section} == {".md", ".ipynb"}
    if not options:  # Writing out changes only the links to the manual.
        chosen = {target: link for target, link in chosen.items() if target.endswith(".md") or target == paths[1]}

    with jupyter_lab(tmp_path, *options, draws_every_cell=False) as url_of, browser_page() as page:
        open_notebook(page, url_of(paths[0]))
        for target, (path, section) in chosen.items():
            show(page, path)
            follow(page, target, section)
            check_and_close(page, target)
        show(page, paths[0])
        check_and_close(page, paths[0])


def test_a_notebook_runs_in_jupyterlab_and_its_widgets_respond(tmp_path):
    name = Path(shutil.copy(NOTEBOOKS / "02_self_consistency.ipynb", tmp_path)).name
    with jupyter_lab(tmp_path) as url_of, browser_page() as page:
        open_notebook(page, url_of(name))
        expect(page.get_by_text("The run so far")).to_be_visible()  # The explorer's still form.
        expect(page.locator(".jupyter-widgets")).to_have_count(0)
        run_all_cells(page)

        chart = page.locator(".widget-html img")
        before = chart.get_attribute("alt")
        page.locator(".widget-slider", has_text="steps").locator(".noUi-handle").press("ArrowRight")
        expect(chart).not_to_have_attribute("alt", before)

        call = page.locator(".widget-html", has_text="The run so far")
        before = call.inner_text()
        page.get_by_role("button", name="Next", exact=True).click()
        expect(call).not_to_have_text(before, use_inner_text=True)
        page.get_by_label("experiment", exact=True).select_option(label="rewoo (smollm3-3b)")
        expect(call).to_contain_text("planner")

        page.evaluate(f"{CURRENT}.context.save()")
        page.evaluate(f"{CURRENT}.sessionContext.shutdown()")
        open_notebook(page, url_of(name))
        expect(page.get_by_text("The run so far")).to_be_visible()
        expect(page.get_by_text("For its controls, Run All first").last).to_be_visible()
        expect(page.get_by_text("model not found").locator("visible=true")).to_have_count(0)


def test_a_models_latex_is_shown_as_it_was_written(tmp_path):
    reply = r"\(6 \times 7\) or \[42\] or $4 and $2 or \begin{matrix} 42 \end{matrix}"
    source = f"from reasoning_cookbook import views\nviews.table([dict(reply={reply!r})], 'a reply')"
    typeset = "from IPython.display import HTML\nHTML('$x$')"  # To know that MathJax has run.
    cells = [nbformat.v4.new_code_cell(each) for each in (source, typeset)]
    metadata = nbformat.read(NOTEBOOKS / "00_start_here.ipynb", as_version=4).metadata
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), tmp_path / "latex.ipynb")
    with jupyter_lab(tmp_path) as url_of, browser_page() as page:
        open_notebook(page, url_of("latex.ipynb"))
        run_all_cells(page)
        expect(page.locator(".jp-RenderedHTML").last.locator("mjx-container")).to_have_count(1)
        expect(page.locator(".jp-RenderedHTML td")).to_have_text(reply)


def edit(page, old, new):
    """Selects the first code cell that holds `old`, and changes it. Gives its output."""
    page.evaluate(
        f"""([old, replacement]) => {{
            const notebook = {CURRENT}.content;
            const holds = cell => cell.model.type == "code" && cell.model.sharedModel.getSource().includes(old);
            const at = notebook.widgets.findIndex(holds);
            if (at < 0) throw new Error(`No cell holds ${{old}}`);
            notebook.deselectAll();
            notebook.activeCellIndex = at;
            const cell = notebook.activeCell.model.sharedModel;
            cell.setSource(cell.getSource().replace(old, () => replacement));
        }}""",
        [old, new],
    )
    return page.locator(".jp-NotebookPanel:visible .jp-Cell.jp-mod-active .jp-OutputArea")


def edit_and_run(page, old, new=None):
    output = edit(page, old, old if new is None else new)
    start(page, "notebook:run-cell")
    wait_until_run(page)
    return output


def expect_a_short_message(output, *parts):
    for part in parts:
        expect(output).to_contain_text(part)
    assert len(output.inner_text().splitlines()) < 20 and "Traceback" not in output.inner_text()


def test_an_edited_prompt_is_explained_in_replay_and_takes_effect_live(tmp_path, api):
    name = Path(shutil.copy(NOTEBOOKS / "01_chain_of_thought.ipynb", tmp_path)).name
    api.respond = lambda request: "Floor eight"
    with jupyter_lab(tmp_path) as url_of, browser_page() as page:
        open_notebook(page, url_of(name))
        run_all_cells(page)
        edit_and_run(page, "Let's think step by step.", "Take a deep breath.")

        output = edit_and_run(page, "LIVE_MODEL = None")
        expect_a_short_message(output, "Take a deep breath.", "undo the edit")
        assert not api.requests

        edit_and_run(page, "BASE_URL = None", f'BASE_URL = "{api.url}"')
        output = edit_and_run(page, "LIVE_MODEL = None", 'LIVE_MODEL = "claude-haiku-5-5"')
        expect(output).to_contain_text("Floor eight", timeout=PATIENCE_MS)
        assert "Take a deep breath." in str(api.requests[0]["messages"])


def test_a_live_run_all_says_its_cost_first_and_stops_at_the_cap(tmp_path, api):
    name = Path(shutil.copy(NOTEBOOKS / "03_plan_and_solve.ipynb", tmp_path)).name
    api.respond = lambda request: Reply("Answer: 1", usage={"output_tokens": 600})
    with jupyter_lab(tmp_path) as url_of, browser_page() as page:
        open_notebook(page, url_of(name))
        output = edit_and_run(page, "A tank holds 90", "A tank holds 900")
        expect_a_short_message(output, "-user: A tank holds 90 ", "+user: A tank holds 900 ", "set LIVE_MODEL")

        live = f"%env COOKBOOK_MODEL=claude-sonnet-5-5\n%env COOKBOOK_BASE_URL={api.url}\nCAPTURE ="
        opening = edit_and_run(page, "CAPTURE =", live)
        for part in ("at this model's prices", "cap of $1", "The prose describes the shipped run"):
            expect(opening).to_contain_text(part)
        assert not api.requests

        stopped = try_all_cells(page)
        expect_a_short_message(stopped, "Stopped at the cap")
        (advice,) = re.findall("`(.*)`", stopped.inner_text())
        edit(page, "CAPTURE =", f"{advice}\nCAPTURE =")
        run_all_cells(page)


def write_sums(path, count):
    path.write_text("\n".join(["question,answer", *(f"{path.stem}: what is {n} + {7 - n}?,7" for n in range(count))]))


def test_own_tasks_follow_their_settings_through_a_cap_and_an_interrupt(tmp_path, api):
    name = Path(shutil.copy(NOTEBOOKS / "15_your_own_tasks.ipynb", tmp_path)).name
    write_sums(tmp_path / "first.csv", 20)
    write_sums(tmp_path / "second.csv", 20)
    api.respond = lambda request: Reply("Answer: 7", usage={"output_tokens": 2_000})
    with jupyter_lab(tmp_path) as url_of, browser_page() as page:
        open_notebook(page, url_of(name))
        edit(page, "FILE = shop.QUESTIONS", 'FILE = "frist.csv"')
        expect_a_short_message(try_all_cells(page), "Change FILE")

        edit(page, '"frist.csv"', '"first.csv"')
        edit(page, "MODELS = []", 'MODELS = "claude-sonnet-5-5"')
        edit(page, "BASE_URL = None", f'BASE_URL = "{api.url}"')
        run_all_cells(page)
        expect(edit(page, "results = compare", "results = compare")).to_contain_text("over budget")
        assert "last_order" not in str(api.requests)

        edit_and_run(page, "MAX_COST = 1.00", "MAX_COST = 9")
        sweep = edit_and_run(page, "results = compare")
        expect(sweep.locator("td", has_text="20 of 20")).to_have_count(3)

        edit_and_run(page, '"first.csv"', '"second.csv"')
        edit_and_run(page, "tasks = read_tasks")
        expect_a_short_message(edit_and_run(page, "print(keep_reports"), "nothing was written")

        asked, released = threading.Event(), threading.Event()
        api.respond = lambda request: (asked.set(), released.wait(), "Answer: 7")[-1]
        edit_and_run(page, "is_the_shop =")
        sweep = edit(page, "results = compare", "results = compare")
        start(page, "notebook:run-cell")
        assert asked.wait(PATIENCE_MS / 1000)
        page.evaluate("jupyterapp.commands.execute('notebook:interrupt-kernel')")
        wait_until_run(page)
        released.set()
        expect_a_short_message(sweep, "Stopped, with 0 of 60")
        expect(edit_and_run(page, "print(keep_reports")).to_contain_text("runs/reports/second/")
        assert "first" not in (tmp_path / "runs/reports/second/runs.csv").read_text("utf-8")

        page.goto((tmp_path / "runs/reports/first/report.html").as_uri())
        expect(page.locator("table").first).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("row", name="takes the commonest answer")).to_contain_text("claude-sonnet-5-5")


def test_an_edit_to_the_algorithm_takes_effect_below_and_can_be_undone(tmp_path):
    notebook = nbformat.read(NOTEBOOKS / "08_reflexion.ipynb", as_version=4)
    sweep = next(at for at, cell in enumerate(notebook.cells) if 'study="keys"' in cell.source)
    notebook.cells = notebook.cells[: sweep + 1]
    nbformat.write(notebook, tmp_path / "reflexion.ipynb")
    with jupyter_lab(tmp_path) as url_of, browser_page() as page:
        open_notebook(page, url_of("reflexion.ipynb"))
        run_all_cells(page)
        before = page.locator(".jp-OutputArea").last.locator("td").all_inner_texts()

        edit_and_run(page, "trials: Count = 3", "trials: Count = 1")
        scores = edit_and_run(page, 'study="keys"').locator("td", has_text=" of 40").all_inner_texts()
        assert len(scores) == 3 and len(set(scores)) == 1  # With one trial, every arm is its first attempt.

        edit_and_run(page, "trials: Count = 1", "trials: Count = 9")
        expect_a_short_message(edit_and_run(page, 'study="keys"'), "undo the edit")

        edit(page, "trials: Count = 9", "trials: Count = 9")
        editor = page.locator(".jp-Cell.jp-mod-active .cm-content")
        for _ in range(4):
            if "trials: Count = 3" not in editor.inner_text():
                editor.press("Control+z")
        edit_and_run(page, "trials: Count = 3")
        assert edit_and_run(page, 'study="keys"').locator("td").all_inner_texts() == before != []


def test_a_take_away_replays_in_a_new_notebook_and_an_edit_gets_a_short_message(tmp_path):
    chapter = nbformat.read(NOTEBOOKS / "08_reflexion.ipynb", as_version=4)
    taken = [cell for cell in chapter.cells if {"take-away", "take-away-client"} & set(cell.metadata.get("tags", []))]
    cells = [nbformat.v4.new_code_cell(cell.source) for cell in taken]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=chapter.metadata), tmp_path / "mine.ipynb")
    with jupyter_lab(tmp_path) as url_of, browser_page() as page:
        open_notebook(page, url_of("mine.ipynb"))
        run_all_cells(page)
        expect(page.locator(".jp-OutputArea").last).to_have_text(taken[-1].outputs[0].text)
        edited = edit_and_run(page, "(ASK)", "(ASK.replace('largest', 'biggest'))")
        expect_a_short_message(edited, "largest", "biggest")
