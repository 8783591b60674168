"""Writes reference.json: what transformers renders for each template below.

Run it from anywhere, with transformers and jinja2 installed.
"""

import json
from pathlib import Path

from transformers.utils.chat_template_utils import render_jinja_template

MESSAGES = [
    {"role": "user", "content": '\u00a0 Is 1 < 2 & "café" 🤖?\x1f\n'},
    {"role": "assistant", "content": "one|two|three  four"},
    {"role": "user", "content": "\tThanks\u2028a lot\\ "},
]

TEMPLATES = {
    "blocks drop their line": (
        "{% for m in messages %}\n  {% if m.role == 'user' %}\n  U: {{ m.content }}\n"
        "  {% else %}\n\tA\n\t{# note #}\n  {% endif %}\n{% endfor %}\nend\n"
    ),
    "trimming stops at the next tag": (
        "{% for m in messages %}{{ m.role }}\n{% endfor %}a {{ 1 }}{%- if true -%}"
        "{{ 2 }} b{% endif %}\n  {{ 3 }}{% if true %}c{% endif %}"
    ),
    "signs control white space": (
        "a \n {{- 1 -}} \n b\n  {%+ if true +%}\nc  {% endif %}  d {#- it's -#} e\n\n"
    ),
    "only one last newline goes": "a\n\n",
    "line ends from Windows": "a\r\n{% if true %}\r\nb{{ 'c\r\nd' }}\r\n{% endif %}\r\n",
    "raw text": "{% raw %}\n{{ it's }} {% if %}\n  {% endraw %}\nx {%- raw -%} y {%- endraw -%} z",
    "escapes in strings": r"""{{ 'a\r\n\t\u00e9\x41\\ \" \' }} %}' "b\"" 'c' }}""",
    "variables of a turn": (
        "{% set tag = 'outer' %}{% for m in messages %}{% if loop.first %}"
        "{% set tag = 'first' %}{% set only = 1 %}{% endif %}{% set m = m.role %}"
        "{{ tag }} {{ only is defined }} {{ m }};{% endfor %}{{ tag }}"
    ),
    "namespaces and reversed loops": (
        "{% set ns = namespace(last=-1, found=false) %}{% for m in messages[::-1] %}"
        "{% if not ns.found and m.role == 'assistant' %}{% set ns.found = true %}"
        "{% set ns.last = (messages|length - 1) - loop.index0 %}{% endif %}{% endfor %}{{ ns.last }}"
    ),
    "loop controls": (
        "{% for n in range(9, 0, -2) %}{% if n == 7 %}{% continue %}{% elif n < 3 %}"
        "{% break %}{% endif %}{{ n }}{% endfor %}{% for n in range(0) %}{% else %}none{% endfor %}"
    ),
    "stripping and splitting": (
        "{% for m in messages %}[{{ m.content|trim }}][{{ m.content.lstrip() }}]"
        "[{{ m['content'].rstrip() }}][{{ m.content.strip('\\n\\t') + '!' }}]"
        "[{{ m.content.split('|', 1)[-1] }}][{{ m.content.split()|join('_') }}]"
        "[{{ m.content.split(none, 1)[-1] }}]{{ m.role.title() }}{% endfor %}"
    ),
    "tojson": (
        "{{ messages|tojson }}{{ messages|tojson(indent=2) }}{{ messages|tojson(ensure_ascii=true) }}"
        "{{ {'z': {'b': [], 'a': [1, 2.0, none, true]}}|tojson(separators=(',', ':'), sort_keys=true) }}"
    ),
    "arithmetic": (
        "{{ '-' * (messages|length * 2) ~ '=' * messages[0].role|length + '.' }}"
        "{{ 2 + 3 * -4 }} {{ 6 / 4 * 2 }} {{ 2 * 3 * 4 % 5 }} {{ none }}{{ missing }}"
    ),
    "macros": (
        "{% macro count(n, sign='+') %}{{ n }}{% if n > 0 %}{{ sign }}{{ count(n - 1) }}{% endif %}"
        "{% endmacro %}{% set text %}{{ count(3, sign='-') }}{% endset %}{{ text|upper }}"
    ),
    "slices": (
        "{% for s in ['abcdé', [1, 2, 3, 4, 5]] %}{{ s[1:] }}{{ s[:-1] }}{{ s[-99:2] }}{{ s[3:1] }}"
        "{{ s[::2] }}{{ s[::-1] }}{{ s[3:0:-2] }}{{ s[none:2][-1] }}{{ s[0:9999999999999:3] }}"
        "{{ s[99999999999::-9999999999999] }}{% endfor %}"
    ),
    "replacing, indenting and formatting": (
        "{{ 'a-b-c'|replace('-', '+') }}{{ 'a-b-c'.replace('-', '', 1) }}{{ 'é'.replace('', '.') }}"
        "{{ 'a\\n\\nb'|indent }}{{ 'a\\n\\nb'|indent(2, true, true) }}{{ 'a\\nb'|indent('> ') }}"
        "{{ '{}{{{}}}'.format(1, '{}') }}{{ '{1}{0}{n}'.format('a', 'b', n=none) }}"
    ),
    "filters of each item": (
        "{{ messages|selectattr('role', 'equalto', 'user')|map(attribute='role')|join(', ') }}"
        "{{ ([3, 1, 2]|sort|reject('eq', 1)|list)[0] }}{{ messages[0].get('name', 'x') * 2 * 2 }}"
        "{% for k, v in {'a': 1}.items() %}{{ k }}{{ v is not eq(2) }}{% endfor %}"
        "{% for m in messages if m.role not in ['user'] %}{{ loop.index }}{% endfor %}"
    ),
    "filter and call blocks": (
        "{% filter replace('a', 'b')|upper %}a{% filter trim %} c {% endfilter %}{% endfilter %}"
        "{% macro twice(x, y=[1, 2]|length) %}{{ caller(x) }}{{ caller(y) }}{% endmacro %}"
        "{% call(n) twice(7) %}<{{ n }}>{% endcall %}"
    ),
    "a namespace in a list": (
        "{% set s = namespace(role='system', content='Be brief.') %}{% set s.all = [s] %}"
        "{% for m in s.all + messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"
        "{{ s is mapping }}{{ s == s }}"
    ),
    "values are printed as in Python": (
        "{{ messages }}{{ [none, true, 1.0, 0.00001, 1e16, \"it's\", {1: {'a': []}}] }}"
        "{{ {1: 'a\\b\\x01'}|tojson }}{{ '%s{}'|format([1]) }}"
    ),
    "undefined values": (
        "{{ a|length }}{{ a is iterable }}{{ 1 in a }}{{ a == b }}{{ a ~ 1 }}{{ none.a }}"
        "{{ messages[9] is defined }}{{ a|default(1) }}{{ ''|default(2, true) }}{{ 1 if false }}"
        "{{ messages[0].get('name') }}{{ []|first is defined }}{{ a|items|list }}"
    ),
    "precedence": (
        "{{ 1 < 2 < 2 }}{{ not 1 == 2 }}{{ 0 or '' or 'c' }}{{ 1 and [] }}{{ -2|abs ** 2 }}"
        "{{ -7 // 2 }}{{ -7 % 2 }}{{ 2 ** -1 }}{{ 'a' + 'b'|upper }}{{ 1 is sameas true or 2 }}"
        "{{ 1 if false else 2 if false else 3 }}{{ messages.0.role }}{{ 1_000 }}{{ true + 1 }}"
    ),
    "the loop variable": (
        "{% for a, b in [(1, 2), (3, 4), (5, 6)] if b > 2 %}{{ a }}{{ loop.revindex }}"
        "{{ loop.revindex0 }}{{ loop.length }}{{ loop.last }}{{ loop.previtem is defined }}"
        "{{ loop.nextitem|first }}{% for c in 'xé' %}{{ loop.index }}{{ c }}{% endfor %}{% endfor %}"
    ),
    "scopes": (
        "{% macro f(a, b=a) %}{% set x = 2 %}{{ a }}{{ b }}{{ x }}{{ y }}{% endmacro %}"
        "{% set x, y = 0, 1 %}{{ f(**{'a': 3}) }}{% for y in [5] %}{{ f(4) }}{% endfor %}"
        "{% set t|upper %}{% set x = 'a' %}{{ x }}{% endset %}{{ t }}{{ x }}"
    ),
    "sorting and summing": (
        "{{ ['b', 'a', 'B', 'A']|sort(reverse=true) }}{{ ['b', 'a', 'B']|unique|list }}"
        "{% for k, v in dict({'b': 1}, C=0, a=2)|dictsort %}{{ k }}{% endfor %}"
        "{% for k, v in {'b': 1, 'C': 0}|dictsort(by='value') %}{{ k }}{% endfor %}"
        "{{ [2, 3, 1]|min }}{{ [2, 3, 1]|max }}{{ [{'n': 1}, {'n': 2.5}]|sum(attribute='n') }}"
        "{{ [[2, 1], [1, 2]]|sort|last }}{{ [1, 2]|reverse|list }}{{ {'a': 1}.values()|list }}"
        "{{ [{'a': {'b': 1}}, {'a': {}}]|map(attribute='a.b', default=0)|select('odd')|list }}"
        "{{ ['a-']|map('replace', '-', '+')|join }}{{ messages|rejectattr('name')|list|length }}"
    ),
    "more of strings": (
        "{{ \"it's a-b\"|title }}{{ \"it's a-b\".title() }}{{ 'éA b'|capitalize }}"
        "{{ 'ab'.startswith(('x', 'a')) }}{{ 'ab'.endswith('a') }}{{ 'éab'.find('b') }}"
        "{{ 'aba'.count('a') }}{{ '-'.join(['a', 'b']) }}{{ ' a b '.split() }}{{ ',a,'.split(',') }}"
        "{{ '3.9'|int }}{{ 'x'|int }}{{ 'ff'|int(base=16) }}{{ ' 2 '|float }}{{ 'éa'[-2] }}"
    ),
    "what transformers passes in": (
        "{{ bos_token }}{{ tools is none }}{{ documents is none }}{{ add_generation_prompt }}"
        "{% if enable_thinking is defined and enable_thinking is false %}quick{% endif %}"
        "{{ strftime_now is defined }}{{ strftime_now('Monday 1: %Y')|length }}"
        "{% generation %}g{% endgeneration %}"
    ),
}


def render(template: str) -> str:
    rendered, _ = render_jinja_template(
        [MESSAGES],
        chat_template=template,
        add_generation_prompt=True,
        enable_thinking=False,
        bos_token="<s>",
    )
    return str(rendered[0])


def main() -> None:
    cases = [
        {"name": name, "template": template, "text": render(template)}
        for name, template in TEMPLATES.items()
    ]
    text = json.dumps({"messages": MESSAGES, "cases": cases}, indent=1)
    Path(__file__).with_name("reference.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
