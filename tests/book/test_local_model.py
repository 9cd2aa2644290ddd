"""Setting up a local server, with stand-ins for the programs and the weights."""

import json
import re
import socket
import sys

import jinja2
import pytest

import fake_api
from reasoning_cookbook.backends.endpoint import locate
from reasoning_cookbook.backends.faults import LiveError
from reasoning_cookbook.backends.servers import describe_server
from reasoning_cookbook.book.local_server import chat_template, llama_cpp
from reasoning_cookbook.book.local_server.llama_cpp_build import LlamaCpp
from reasoning_cookbook.book.local_server.programs import require_free, started

SERVER = f"""#!{sys.executable}
import functools, http.server, json, pathlib, sys
option = lambda name: sys.argv[sys.argv.index(name) + 1]
pages = pathlib.Path(option("--path"))
(pages / "health").write_text('{{"status": "ok"}}')
settings = {{"n_ctx": int(option("--ctx-size")), "params": {{"temperature": float(option("--temp")), "seed": 7}}}}
facts = {{"build_info": "b1", "model_alias": option("--alias"), "default_generation_settings": settings}}
(pages / "props").write_text(json.dumps(facts | {{"model_path": option("--model")}}))
handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=pages)
http.server.HTTPServer((option("--host"), int(option("--port"))), handler).serve_forever()
"""


@pytest.fixture
def port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in is a script.")
def test_the_manifest_gets_all_that_repeats_a_capture_and_no_path(tmp_path, port, monkeypatch):
    (tmp_path / "llama-server").write_text(SERVER)
    (tmp_path / "llama-server").chmod(0o755)
    (tmp_path / "smollm3-3b").mkdir()
    (tmp_path / "smollm3-3b" / "smollm3-3b.gguf").write_bytes(b"")
    monkeypatch.setenv("PATH", str(tmp_path))
    with llama_cpp.serving("smollm3-3b", LlamaCpp(tmp_path), port, slots=2):
        endpoint = locate("smollm3-3b", f"http://127.0.0.1:{port}")
        facts = describe_server(endpoint, "smollm3-3b")
        with pytest.raises(LiveError, match="has smollm3-3b, and not smollm2"):
            describe_server(endpoint, "smollm2-1.7b-q8")
        with pytest.raises(LiveError, match="already answers"):
            require_free(port)
    require_free(port)
    assert facts["weights"].startswith("HuggingFaceTB/SmolLM3-3B@fcdab600") and facts["quantisation"] == "Q4_0"
    assert (facts["sampling"], facts["context_length"]) == ({"temperature": 0.6}, 32_768)
    assert facts["recipe"]["gguf_sha256"].startswith("e3b0c442")
    assert "--reasoning-budget-message" in facts["recipe"]["flags"] and tmp_path.name not in json.dumps(facts)


@pytest.mark.skipif(sys.platform == "win32", reason="It has no signals.")
@pytest.mark.parametrize(
    ("last_act", "message"),
    [("os.kill(os.getpid(), signal.SIGKILL)", "did not start. It crashed: Killed"), ("exit(1)", "did not start. See")],
)
def test_a_server_that_crashes_in_silence_is_said_to_have_crashed(tmp_path, port, last_act, message):
    command = [sys.executable, "-c", f"import os, signal; {last_act}"]
    with pytest.raises(LiveError, match=message), started(command, f"http://127.0.0.1:{port}", tmp_path / "log", {}):
        pass


def test_a_readers_own_llama_cpp_gives_its_files_name_alone(api, open_live, monkeypatch):
    monkeypatch.setitem(fake_api.THINKING, "qwen3", set())
    api.pages["/props"] = {"build_info": "b9", "model_path": "/private/models/qwen3.gguf", "model_ftype": "Q8_0"}
    manifest = open_live("qwen3").manifest
    assert (manifest.server, manifest.weights, manifest.quantisation) == ("llama.cpp b9", "qwen3.gguf", "Q8_0")


def test_a_missing_compiler_is_named_before_anything_is_fetched(tmp_path, port, monkeypatch):
    monkeypatch.setenv("PATH", "")
    serving = llama_cpp.serving("smollm3-3b", LlamaCpp(tmp_path), port, slots=2)
    with pytest.raises(LiveError, match=r"no C\+\+ compiler"), serving:
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-ins are scripts.")
@pytest.mark.parametrize(("on_the_path", "build"), [([], False), (["llama-server"], True)])
def test_it_builds_a_server_unless_the_path_has_one_that_may_be_used(tmp_path, monkeypatch, on_the_path, build):
    for name in ["c++", "cmake", *on_the_path]:
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/{name}.log\n')
        (tmp_path / name).chmod(0o755)
    (tmp_path / "convert_hf_to_gguf.py").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    LlamaCpp(tmp_path, build, own_source=tmp_path).program("llama-server")
    assert "-DGGML_NATIVE=ON" in (tmp_path / "cmake.log").read_text()


def test_the_mended_template_says_which_call_a_result_answers():
    published = "".join(
        [
            '{{ strftime_now("%d %B %Y") }}{% generation %}{% endgeneration %}<tool_call>',
            '{%- for message in messages -%}{%- set content = message.content -%}{%- if message.role == "tool" -%}',
            r"""{{ "<|im_start|>" + "user\n"  + content + "<|im_end|>\n" }}{%- else -%}""",
            r"""{{- content.lstrip("\n") + "<|im_end|>\n" -}}{%- endif -%}{%- endfor -%}""",
        ]
    )
    calls = [{"id": name, "function": {"name": "size", "arguments": {"of": name, "in": 2}}} for name in "ab"]
    messages = [{"role": "assistant", "content": "Both.\n\n", "tool_calls": calls}]
    messages += [{"role": "tool", "content": result, "tool_call_id": name} for name, result in ["b7", "a5"]]
    engine = jinja2.Environment()
    engine.filters["tojson"] = json.dumps  # as llama.cpp has it
    prompt = engine.from_string(chat_template.mended(published)).render(messages=messages)
    assert re.findall("Result of .*?(?=<)", prompt) == ['Result of size("b", 2): 7', 'Result of size("a", 2): 5']
    assert "Both.\n<function_call>" in prompt and "tool_call>" not in prompt


def test_a_template_that_has_changed_is_refused():
    with pytest.raises(LiveError, match="not the one that was expected"):
        chat_template.mended("{{ messages }}")
