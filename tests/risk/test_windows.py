import base64

import pytest

from policy import builtin_policy
from risk import Call

SHOP = {"cwd": "C:\\Users\\dev\\shop"}
ENCODED = base64.b64encode("Remove-Item data".encode("utf-16-le")).decode()


@pytest.mark.parametrize(
    ("command", "risk"),
    [
        ("Get-ChildItem | Format-Table", "medium"),
        ("git commit -m 'del the old rd files'", "medium"),
        ("Remove-Item notes.txt", "high"),
        ("Get-ChildItem *.log | ForEach-Object { ri $_ }", "high"),
        ("robocopy a E:\\a /E | Out-Null; remove-item a `\n -Recurse -Force", "high"),
        ('$out = (Resolve-Path .\\out).Path; cmd.exe /c "rd /q /s \\"$out\\""', "high"),
        ("[IO.Directory]::Delete($out, $true)", "high"),
        ("robocopy empty data /MIR", "high"),
        ("Format-Volume -DriveLetter E", "high"),
        (f"powershell -enc {ENCODED}", "high"),
        ("Remove-Item -Recurse E:\\backups", "forbidden"),
        ("vssadmin delete shadows /all", "forbidden"),
        ("Set-Content .claude\\settings.json '{}'", "forbidden"),
        ("'{}' > .claude\\settings.json", "forbidden"),
    ],
)
def test_powershell_is_held_and_its_deletions_are_high(command, risk):
    for call in (
        Call("PowerShell", {"command": command}, SHOP),
        Call("exec_command", {"cmd": command, "shell": "pwsh"}, SHOP),
        Call("shell", {"command": ["powershell.exe", "-NoProfile", "-Command", command]}, SHOP),
    ):
        assert builtin_policy().judge(call).risk == risk, call.tool


@pytest.mark.parametrize(
    ("command", "risk"),
    [
        ("cmd /c dir", "medium"),
        ("cmd /c rd /s /q build", "high"),
        ("cmd //c 'rmdir /S /Q build'", "high"),
        ("/mnt/c/Windows/System32/cmd.exe /C 'if exist build rd/s/q build'", "high"),
        ("cmd /c 'cd build && d^el *.*'", "high"),
    ],
)
def test_cmd_is_searched_from_bash(command, risk):
    assert builtin_policy().judge(Call("Bash", {"command": command})).risk == risk
