"""What a reader does in JupyterLab. It needs Chromium or Chrome, so only `make test-browser` runs it."""

import posixpath
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from lab import CURRENT, PATIENCE_MS, browser_page, jupyter_lab, open_notebook, run_all_cells

ROOT = Path(__file__).parents[1]
NOTEBOOKS = ROOT / "notebooks"
AS_MAKE_LAB = re.findall(r"--ServerApp\.\S+", (ROOT / "Makefile").read_text("utf-8"))


@pytest.fixture(params=["checkout", "written out"])
def book(request, tmp_path, command):
    """The notebooks' paths under `tmp_path`, and the server's options."""
    if request.param == "checkout":
        for folder in ("notebooks", "docs"):
            shutil.copytree(ROOT / folder, tmp_path / folder)
    else:
        assert command("notebooks", tmp_path) == 0
    paths = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("[0-9]*.ipynb"))
    return paths, AS_MAKE_LAB if request.param == "checkout" else []


def links_in(path):
    prose = [cell.source for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "markdown"]
    return re.findall(r"\]\((?!https:)([^)#]+)", "\n".join(prose))


def show(page, path):
    page.evaluate("path => void jupyterapp.commands.execute('docmanager:open', {path})", path)
    wait_until_shown(page, path)


def wait_until_shown(page, path):
    page.wait_for_function(f"path => {CURRENT}?.context?.path == path && {CURRENT}.context.isReady", arg=path)


def test_every_link_opens_and_no_notebook_is_changed_by_being_opened(book, tmp_path):
    paths, options = book
    followed = set()
    with jupyter_lab(tmp_path, *options) as url_of, browser_page() as page:
        open_notebook(page, url_of(paths[0]))
        for path in paths:
            show(page, path)
            page.evaluate(f"async () => {{ await {CURRENT}.sessionContext.ready }}")
            page.evaluate(f"async () => {{ await {CURRENT}.sessionContext.session.kernel.info }}")
            for written in links_in(tmp_path / path):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), written))
                if target not in followed:
                    link = page.locator(f".jp-NotebookPanel:visible .jp-MarkdownOutput a[href*='/{target}']").first
                    link.dispatch_event("click")  # It may be inside a folded answer.
                    wait_until_shown(page, target)
                    followed.add(target)
                    show(page, path)
            assert not page.evaluate(f"{CURRENT}.context.model.dirty"), path
            # Two prices in one paragraph are typeset as a formula, unless each sign is <span>&#36;</span>.
            expect(page.locator(".jp-NotebookPanel:visible mjx-container")).to_have_count(0)
            page.evaluate(f"{CURRENT}.sessionContext.shutdown()")
    assert followed >= set(paths[1:]) and any(target.endswith(".md") for target in followed)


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
        page.get_by_label("experiment", exact=True).select_option(label="rewoo")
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


def edit_and_run(page, old, new):
    """Changes the first code cell that holds `old`, and runs it."""
    page.evaluate(
        f"""async ([old, replacement]) => {{
            const notebook = {CURRENT}.content;
            const holds = cell => cell.model.type == "code" && cell.model.sharedModel.getSource().includes(old);
            notebook.activeCellIndex = notebook.widgets.findIndex(holds);
            const cell = notebook.activeCell.model.sharedModel;
            cell.setSource(cell.getSource().replace(old, replacement));
            await jupyterapp.commands.execute("notebook:run-cell").catch(() => null);
        }}""",
        [old, new],
    )
    return page.locator(".jp-Cell.jp-mod-active .jp-OutputArea")


def test_an_edited_prompt_is_explained_in_replay_and_takes_effect_live(tmp_path, api):
    name = Path(shutil.copy(NOTEBOOKS / "01_chain_of_thought.ipynb", tmp_path)).name
    api.respond = lambda request: "Floor eight"
    with jupyter_lab(tmp_path) as url_of, browser_page() as page:
        open_notebook(page, url_of(name))
        run_all_cells(page)
        edit_and_run(page, "Let's think step by step.", "Take a deep breath.")

        output = edit_and_run(page, "LIVE_MODEL = None", "LIVE_MODEL = None")
        expect(output).to_contain_text("Take a deep breath.", timeout=PATIENCE_MS)
        expect(output).to_contain_text("undo the edit")
        assert len(output.inner_text().splitlines()) < 20 and not api.requests

        edit_and_run(page, "BASE_URL = None", f'BASE_URL = "{api.url}"')
        output = edit_and_run(page, "LIVE_MODEL = None", 'LIVE_MODEL = "claude-haiku-5-5"')
        expect(output).to_contain_text("Floor eight", timeout=PATIENCE_MS)
        assert "Take a deep breath." in str(api.requests[0]["messages"])
