"""SmolLM3's own chat template, mended. All else in it stays, as the model needs the header that it was trained on."""

from reasoning_cookbook.backends.faults import LiveError

_TURN_WITH_HISTORY = r"""
        {%- if message.reasoning_content and reasoning_mode == "/think" -%}
            {{- "<think>\n" + message.reasoning_content.strip() + "\n</think>\n" -}}
        {%- endif -%}
        {{- content.strip() if message.tool_calls else content.lstrip("\n") -}}
        {%- for call in message.tool_calls or [] -%}
            {%- if content or not loop.first -%}{{- "\n" -}}{%- endif -%}
            {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
            {{- call.function.arguments | tojson -}}
            {{- "}\n</tool_call>" -}}
        {%- endfor -%}
        {{- "<|im_end|>\n" -}}"""

_BARE_RESULT = r"""{{ "<|im_start|>" + "user\n"  + content + "<|im_end|>\n" }}"""
_LABELLED_RESULT = r"""
    {%- set answered = namespace(label="") -%}
    {%- for earlier in messages[:loop.index0] -%}
        {%- for call in earlier.tool_calls or [] if call.id == message.tool_call_id -%}
            {%- set answered.label = "Result of " + call.function.name + "(" -%}
            {%- for name, value in call.function.arguments.items() -%}
                {%- set answered.label = answered.label + ("" if loop.first else ", ") + (value | tojson) -%}
            {%- endfor -%}
            {%- set answered.label = answered.label + "): " -%}
        {%- endfor -%}
    {%- endfor -%}
    {{- "<|im_start|>user\n" + answered.label + content + "<|im_end|>\n" }}"""

_MENDS = {
    # With the day's date in it, no capture could be repeated.
    'strftime_now("%d %B %Y")': '"26 December 2026"',
    # As published, it leaves tool calls and thinking out of the history.
    r'{{- content.lstrip("\n") + "<|im_end|>\n" -}}': _TURN_WITH_HISTORY,
    # Shown bare results, the model loses track of which call each one answers.
    _BARE_RESULT: _LABELLED_RESULT,
    # The weights can hardly tell their token for this tag from the one for <think>. They read plain text well.
    "tool_call>": "function_call>",
    # These mark the text to train on, and only transformers knows them.
    "{% generation %}": "",
    "{% endgeneration %}": "",
}


def mended(template: str) -> str:
    for published, ours in _MENDS.items():
        if published not in template:
            raise LiveError(f"The weights' chat template is not the one that was expected: it lacks {published}")
        template = template.replace(published, ours)
    return template
