"""An edit to an algorithm cell takes effect in every cell below it, and so does undoing the edit."""

import ast
import importlib
import inspect
from symtable import symtable

import nbformat
import pytest

from reasoning_cookbook.book.chapters import chapters
from reasoning_cookbook.book.refresh import algorithm_cells
from reasoning_cookbook.captures.missing import MissingRecording

STANDS_ALONE = {"take-away-client", "take-away", "your-question", "nbval-ignore-output"}


def read(name):
    return nbformat.read(chapters()[name].notebook, as_version=4)


def code_cells(notebook):
    """Without the one that shows the book's table, which is read from stored results."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code" and "paradigm_row(" not in cell.source]
    return [cell for cell in code if not STANDS_ALONE & set(cell.metadata.get("tags", []))]


def new_kernel():
    return {"__name__": "__main__", "display": lambda *_: None}


def run_cell(source, variables):
    exec(source, variables)  # noqa: S102 (our own)


def functions_of(cell, variables):
    names = [each.name for each in ast.parse(cell.source).body if isinstance(each, ast.FunctionDef)]
    return [inspect.unwrap(variables[name]) for name in names]


def out_of_date(*_, **__):
    raise SystemExit("A cell called the package's copy of an algorithm, or one from before an edit.")


every_algorithm = pytest.mark.parametrize("name", [name for name in chapters() if algorithm_cells(read(name))])


@every_algorithm
def test_no_default_argument_keeps_what_an_earlier_cell_defined(name):
    earlier = set()
    for cell in algorithm_cells(read(name)):
        tree = ast.parse(cell.source)
        signatures = [node for node in ast.walk(tree) if isinstance(node, ast.arguments)]
        defaults = [default for each in signatures for default in [*each.defaults, *each.kw_defaults]]
        assert not {default.id for default in defaults if isinstance(default, ast.Name)} & earlier
        earlier |= {
            each.get_name() for each in symtable(cell.source, "cell", "exec").get_symbols() if each.is_assigned()
        }


@every_algorithm
def test_every_cell_calls_the_algorithm_as_its_cells_last_defined_it(name, monkeypatch):
    """Before each cell, the algorithm's cells run again, and their earlier functions are made to fail."""
    notebook, variables, defined = read(name), new_kernel(), []
    for cell in code_cells(notebook):
        if cell in algorithm_cells(notebook):
            module = cell.metadata.origin.partition(".py")[0].replace("/", ".")
            if module.startswith(
                "paradigms."
            ):  # The package's scheduler is also a rival's, which no edit should reach.
                for function in functions_of(cell, vars(importlib.import_module(f"reasoning_cookbook.{module}"))):
                    monkeypatch.setattr(function, "__code__", out_of_date.__code__)
            defined.append(cell)
        else:
            for earlier in defined:
                for function in functions_of(earlier, variables):
                    function.__code__ = out_of_date.__code__
                run_cell(earlier.source, variables)
        run_cell(cell.source, variables)


@pytest.mark.parametrize(
    ("name", "study", "before", "after"),
    [
        ("reflexion", "keys", "trials: Count = 3", "trials: Count = 4"),
        ("plan_and_solve", "word problems", "trigger or asked", "'Plan first.'"),
    ],
)
def test_an_edit_reaches_a_study_further_down_and_can_be_undone(name, study, before, after):
    cells, variables = [cell.source for cell in code_cells(read(name))], new_kernel()
    (algorithm,), (comparing,) = ([cell for cell in cells if part in cell] for part in (before, f'study="{study}"'))
    for cell in cells[: cells.index(comparing) + 1]:
        run_cell(cell, variables)
    shipped = list(variables.pop("results").table.correct)

    run_cell(algorithm.replace(before, after), variables)
    with pytest.raises(MissingRecording):
        run_cell(comparing, variables)
    run_cell(algorithm, variables)
    run_cell(comparing, variables)
    assert list(variables["results"].table.correct) == shipped
