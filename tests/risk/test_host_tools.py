import pytest

from policy import builtin_policy
from risk import Call

SHOP = {"cwd": "/home/dev/shop"}
BROWSER = "mcp__playwright__browser_"


@pytest.mark.parametrize(
    ("tool", "arguments", "risk"),
    [
        ("Skill", {"skill": "review"}, "low"),
        ("TeamDelete", {}, "low"),
        ("update_topic", {"title": "Cart"}, "low"),
        ("spawn_agent", {"message": "Find the bug."}, "low"),
        ("send_message", {"target": "/root/tests", "message": "Done?"}, "low"),
        ("SendMessage", {"to": "researcher", "message": "Done?"}, "low"),
        ("SendMessage", {"to": "bridge:session_01", "message": "Done?"}, "medium"),
        ("send_message", {"to": "ada@example.com"}, "medium"),
        ("mcp__slack__send_message", {"to": "ada"}, "medium"),
        ("CronCreate", {"cron": "* * * * *", "durable": True}, "medium"),
        ("ExitWorktree", {"action": "keep"}, "low"),
        ("ExitWorktree", {"action": "remove", "discard_changes": True}, "high"),
        ("Monitor", {"command": "tail -f app.log"}, "low"),
        ("Monitor", {"command": "rm -r data"}, "high"),
        (f"{BROWSER}navigate", {"url": "http://localhost:3000/cart"}, "low"),
        (f"{BROWSER}navigate", {"url": "javascript:pay()"}, "medium"),
        (f"{BROWSER}navigate", {"url": "file:///home/dev/.ssh/id_rsa"}, "medium"),
        (f"{BROWSER}tabs", {"action": "new"}, "low"),
        (f"{BROWSER}click", {"ref": "e1"}, "medium"),
        ("mcp__chrome-devtools__take_screenshot", {"filePath": "cart.png"}, "low"),
        ("mcp__chrome-devtools__take_snapshot", {"filePath": "/home/dev/notes.md"}, "medium"),
        (
            "mcp__chrome-devtools__navigate_page",
            {"url": "https://example.com", "initScript": "x()"},
            "medium",
        ),
        ("mcp__claude-in-chrome__computer", {"action": "screenshot"}, "low"),
        ("mcp__claude-in-chrome__computer", {"action": "left_click"}, "medium"),
        ("mcp__robot__navigate", {}, "medium"),
        ("transfer_to_human_agents", {"summary": "Wants a refund."}, "medium"),
        ("transfer_to_refund_agent", {}, "medium"),
        ("transfer_to_agent", {"amount": 500}, "high"),
        ("transfer_to_savings", {}, "high"),
        ("drag_and_drop", {}, "medium"),
        ("force_refresh", {}, "medium"),
        ("force_refresh_and_drop_table", {}, "high"),
        ("clear_selection", {}, "medium"),
        ("mcp__conductor__DiffComment", {}, "medium"),
        ("check_lines", {"comments": [{"line": 3, "body": "Why?"}]}, "medium"),
        ("get_comment", {}, "low"),
        ("get_issue", {"comments": True}, "low"),
        ("diff_files", {}, "low"),
    ],
)
def test_a_tool_is_rated_by_what_it_can_reach(tool, arguments, risk):
    assert builtin_policy().judge(Call(tool, arguments, SHOP)).risk == risk


@pytest.mark.parametrize("tool", ["send_message", "SendMessage", "update_topic"])
def test_another_agents_tool_of_a_common_name_is_not_bookkeeping(tool):
    assert builtin_policy().judge(Call(tool, {"to": "ada"})).risk == "medium"
