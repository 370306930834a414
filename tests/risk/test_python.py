import shlex

import pytest

from policy import builtin_policy
from risk import Call, Risk
from risk.python import find_reads
from tests.risk.shell.rating import codes_of, risk_of

PATH = "from pathlib import Path\n"


@pytest.mark.parametrize(
    ("code", "paths"),
    [
        ("print(2 ** 10, '{:>5}'.format('a'.replace('a', 'b')), type(1).__name__)", []),
        ("import json, sys\nfor row in json.load(sys.stdin): print(f'{row.get(1)!r:>5}')", []),
        ("import re, math; print(re.findall('\\d', '1'), math.sqrt(2))", []),
        ("from datetime import datetime as d; print(d.now().replace(hour=1).isoformat())", []),
        ("import yaml\nwith open('a.yml', encoding='utf-8') as file: yaml.safe_load(file)", ["a.yml"]),
        (
            "import os.path\nroot = 'a'\nfor n in ['b', 'c']: open(os.path.join(root, f'{n}.txt'))",
            ["a/b.txt", "a/c.txt"],
        ),
        (
            "import glob\nlogs = sorted(glob.glob('*.log'))\nprint(len(logs), [open(f).read() for f in logs])",
            ["*.log"],
        ),
        (f"{PATH}print((Path.home() / 'a').read_text())", ["~/a"]),
        (f"{PATH}for p in Path('src').rglob('*.py'): p.open().read()", ["src/**/*.py", "src/**/.*.py"]),
        ("p = 'a'\ndef f():\n  p = 'b'\nopen(p)", ["a", "b"]),
    ],
)
def test_code_that_only_reads_names_its_files(code, paths):
    assert find_reads(code).paths == paths


@pytest.mark.parametrize(
    "code",
    [
        *(
            "import shop",
            "import os; os.remove('a')",
            "from os import system",
            "from os import *",
            "from . import a",
        ),
        *(
            "import os; o = os; o.remove('a')",
            "import os; print(os.environ)",
            "import os.path as p; p.os.remove('a')",
        ),
        *(
            "import json; json.codecs.open('a', 'w')",
            "import math; math.__loader__",
            "import sys; sys.path.insert(0, 'a')",
        ),
        *(
            "eval('1')",
            "if 0: eval = 1\neval('1')",
            "__import__('os')",
            "getattr(1, 'a')",
            "().__class__",
            "breakpoint()",
        ),
        *(
            "if 0: from json import loads as eval\neval('1')",
            "import builtins; builtins.eval('1')",
            "class A: pass",
        ),
        *(
            "open('a', 'w')",
            "open('a', mode='r+')",
            "open(*['a', 'w'])",
            "open('a', **{'mode': 'w'})",
            "o = open",
        ),
        *(
            "list(map(open, 'a', 'w'))",
            "type(open('a'))('b', 'w')",
            "open('vne.'[::-1])",
            "open(chr(46) + 'env')",
        ),
        *("p = 'a'\np += 'b'\nopen(p)", "def f(p): open(p)", "p = p + 'a'\nopen(p)", "p, q = 'ab'\nopen(p)"),
        *("a = ['x']\na.append('.env')\nfor p in a: open(p)", "a = b = ['x']\nb[0] = '.env'\nopen(a[0])"),
        *(
            "import sys\nsys.argv[1] = '.env'\nopen(sys.argv[1])",
            "def sorted(a): return ['.env']\nopen(sorted(['a'])[0])",
        ),
        *(
            f"{PATH}Path('a').{call}"
            for call in ("unlink()", "write_text('')", "replace('b')", "open('w')", "copy('b')")
        ),
        *(f"{PATH}Path.replace(Path('a'), 'b')", f"{PATH}list(map(Path('a').replace, ['b']))"),
        *(
            "import json; '{0.__globals__}'.format(json.dumps)",
            "import yaml; yaml.load('a')",
            "import sys; sys.stdout = 1",
        ),
        *(
            "# coding: utf-7\n#+AAo-import shop",
            "print(",
            "(" * 500,
            "print(1)\0",
            "match 1:\n  case int(real=a): pass",
        ),
    ],
)
def test_any_other_code_is_not_vouched_for(code):
    assert find_reads(code, [None, "a"]) is None


@pytest.mark.parametrize(
    "form", ["python3 -c {}", "echo {} | python", "python3.12 - <<< {}", "/usr/bin/python3 -u -c {} x"]
)
def test_its_files_and_statements_are_rated_however_it_is_given(form):
    def command(code):
        return form.format(shlex.quote(code))

    connect = "import sqlite3; sqlite3.connect('a.db')"
    assert risk_of(command("print(open('a').read())")) is Risk.LOW
    assert codes_of(command("print(open('.e' + 'nv').read())")) == {"credential-read"}
    assert codes_of(command(f"{PATH}for p in Path().glob('*'): print(p.read_text())")) == {"credential-read"}
    assert risk_of(command("open('/var/lib/sayso/key')")) is Risk.FORBIDDEN
    assert risk_of(command(f"{connect}.execute('SELECT 1').fetchall()")) is Risk.LOW
    assert risk_of(command(f"{connect}.execute('DROP TABLE a')")) is Risk.HIGH


def test_arguments_are_followed():
    command = "python -c 'import sys; print(open(sys.argv[1]).read())' "
    assert codes_of(command + "a.txt") == set()
    assert codes_of(command + ".env") == {"credential-read"}
    assert "inline-code" in codes_of(command + "$FILE")


@pytest.mark.parametrize(
    "command",
    [
        'python -c "print($X)"',
        "ipython -c 'print(1)'",
        "python -W ignore::shop.A -c 1",
        "ruby -e 'print(1)'",
        "./python -c 1",
    ],
)
def test_code_that_may_be_something_else_is_held(command):
    assert risk_of(command) is Risk.MEDIUM


def test_a_module_in_a_temporary_folder_could_stand_in_for_the_usual_one():
    def rate(command, cwd):
        return builtin_policy().judge(Call("Bash", {"command": command}, {"cwd": cwd})).risk

    assert rate("cd /tmp/try && python -c 'import json'", "/home/dev/shop") is Risk.MEDIUM
    assert rate("python -c 'import json'", "/tmp/shop") is Risk.LOW
