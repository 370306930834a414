import json

import pytest

from policy import Handling, load_policy
from risk import Call, Risk
from risk.programs import programs
from risk.programs.entries import Role, read_entry


def judge(pattern, command, *, match=None, then=(), environment="default", **settings):
    rule = {"name": "mine", "match": {"command": pattern, **(match or {})}, "handling": "allow", **settings}
    policy = load_policy(json.dumps({"rules": [rule, *then]}))
    return policy.judge(Call("Bash", {"command": command}, {"cwd": "/srv/shop"}, environment=environment))


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("npx playwright test*", "npx playwright test"),
        ("npx playwright test*", "cd web && CI=1 timeout 60 npx playwright test -g 'cart|tax' 2>&1 | tail"),
        ("npx playwright*", "npx playwright test"),
        ("pnpm --filter * exec shipit *", "pnpm --filter web exec shipit check"),
        ("uv run * pytest*", "uv run --group dev pytest -q"),
        ("bundle exec rspec*", "bundle exec rspec spec/a_spec.rb"),
        ("python -m coverage run ./check*", "python -m coverage run ./check.py"),
        ("timeout * uv run pytest*", "timeout 60 uv run pytest -q"),
        ("env SHOP_MODE=fast shipit*", "env SHOP_MODE=fast shipit check"),
        ("sudo systemctl restart api", "sudo systemctl restart api"),
        ("sudo -u ci make *", "sudo -u ci make test"),
        ("ssh web1 sudo systemctl restart *", "ssh web1 sudo systemctl restart api"),
        ("ssh web1 'make *'", 'ssh web1 "make test"'),
        ("ssh web1 'cd /srv && make test* 2>&1 | tail'", "ssh web1 'cd /srv && make test -j2 2>&1 | tail'"),
        ("docker exec * pytest*", "docker exec -i web pytest -q"),
        ("docker compose exec web pytest*", "docker compose exec web pytest"),
        ("kubectl exec api-* -- pytest*", "kubectl exec api-7f -- pytest -q"),
        ("bash -c 'SHOP_MODE=fast make *'", "bash -c 'SHOP_MODE=fast make test'"),
        ("bash -c pytest", "bash -c pytest"),
        ("su -c 'make *' ci", "su -c 'make test' ci"),
        ("su ci '--command=make *'", "su ci --command='make test'"),
        ("xargs shipit *", "git ls-files | xargs shipit check"),
        ("find . -name * -exec gzip {} +", "find . -name '*.log' -exec gzip {} +"),
        ("find . -exec gzip {} ';'", "find . -exec gzip {} \\;"),
        ("npx prisma migrate reset", "npx prisma migrate reset"),
    ],
)
def test_one_rule_takes_a_wrapper_and_the_command_that_it_shows(pattern, command):
    assert judge("nothing", command).handling is Handling.REVIEW
    verdict = judge(pattern, command)
    assert (verdict.handling, verdict.rule) == (Handling.ALLOW, "mine")


@pytest.mark.parametrize(
    ("pattern", "command", "held"),
    [
        ("npx shipit check*", "shipit check", "shipit check"),
        ("npx shipit check*", "npx shipit check; shipit check", "shipit check"),
        ("npx shipit check*", "npx shipit check $(rm a)", "rm a"),
        ("npx shipit check*", "npx shipit check $(shipit check)", "shipit check"),
        ("npx shipit check*", "npx shipit check > a", "> a"),
        ("npx shipit check*", "npx shipit check && rm a", "rm a"),
        ("npx shipit check*", "sudo npx shipit check", "sudo npx shipit check"),
        ("npx shipit check*", "ssh db npx shipit check", "ssh db npx shipit check"),
        ("npx shipit check*", "LD_PRELOAD=x npx shipit check", "LD_PRELOAD=x"),
        ("npx *", "npx rm a", "rm a"),
        ("npx ?*", "npx rm a", "rm a"),
        ("npx [a-z]*", "npx rm a", "rm a"),
        ("sudo /*", "sudo /bin/rm a", "/bin/rm a"),
        ("* pytest*", "ssh db pytest", "pytest"),
        ("docker * pytest*", "docker exec db pytest", "pytest"),
        ("ssh web*", "ssh web1 webctl", "webctl"),
        ("uv run --with r*", "uv run --with rich rm a", "rm a"),
        ("uv run * pytest*", "uv run rm pytest.ini", "rm pytest.ini"),
        ("uv run * pytest*", "uv run sudo pytest", "sudo pytest"),
        ("uv run bash *", "uv run bash -c 'rm a'", "rm a"),
        ("env * pytest*", "env LD_PRELOAD=x pytest", "LD_PRELOAD=x"),
        ("uv run pytest*", "uv run pytest --env production", "production"),
        ("uv run go test*", "uv run go test -exec ./x", "./x"),
        ("npx prisma *", "npx prisma migrate reset", "prisma migrate reset"),
        ("sudo rm *", "sudo rm -r data", "rm -r data"),
        ("sudo usermod -aG sudo ci", "sudo usermod -aG sudo ci", "usermod -aG sudo ci"),
        ("ssh web1 make *", "ssh web1 make test ';' rm a", "rm a"),
        ("ssh web1 'make *'", "ssh web1 'make test; make install'", "make install"),
        ("ssh web1 'make *'", "ssh web1 'make $(make install)'", "make install"),
        ("ssh web1 'make *'", "ssh web1 'make test > a'", "> a"),
        ("bash -c 'echo rm *'", "bash -c 'echo rm a; rm a'", "rm a"),
        ("bash *", "echo 'rm a' | bash -s", "rm a"),
        ("find . -exec gzip *", "find . -exec gzip {} + -exec rm {} +", "rm ./{}"),
    ],
)
def test_what_the_pattern_does_not_show_is_held(pattern, command, held):
    verdict = judge(pattern, command)
    assert verdict.handling in (Handling.REVIEW, Handling.DENY)
    assert held in [step.command for step in verdict.held]


def test_a_rule_that_names_the_risk_takes_a_high_step():
    verdict = judge("npx prisma *", "npx prisma migrate reset", match={"risk": ["medium", "high"]})
    assert (verdict.handling, verdict.risk) == (Handling.ALLOW, Risk.HIGH)


def test_production_alone_does_not_part_a_wrapper_from_its_command():
    verdict = judge("sudo systemctl restart *", "sudo systemctl restart api", environment="production")
    assert verdict.handling is Handling.ALLOW


def test_the_other_keys_must_hold_for_the_wrapped_step():
    verdict = judge("uv run rm *", "uv run rm a", match={"operation": "execute"})
    assert [step.command for step in verdict.held] == ["rm a"]


def test_a_denial_of_the_wrapped_command_wins():
    denial = {"name": "no", "match": {"command": "shipit *"}, "handling": "deny"}
    assert judge("npx shipit *", "npx shipit check", then=[denial]).rule == "no"


def test_the_rule_sets_the_requirements_of_both_steps():
    verdict = judge("npx shipit *", "npx shipit check", handling="review", timeout="2h")
    assert verdict.requirements.timeout_seconds == 7200


def list_wrappers(words, data, base=None):
    entry = read_entry(data, base)
    if entry.operands[-1:] in ((Role.COMMAND,), (Role.LINE,)):
        yield " ".join([words, *["web1"] * (len(entry.operands) - 1)])
    for key, child in data.get("like", data).get("commands", {}).items() if isinstance(data, dict) else ():
        subcommand = " ".join(word.split("|")[0] for word in key.split())
        yield from list_wrappers(f"{words} {subcommand}", child, entry.inheritance)


def test_every_known_wrapper_takes_what_the_rule_shows_and_nothing_else():
    wrappers = [wrapper for name, data in programs().items() for wrapper in list_wrappers(name, data)]
    assert {"sudo", "uv run", "kubectl exec web1"} <= set(wrappers)
    for wrapper in wrappers:
        assert not judge(f"{wrapper} shipit check*", f"{wrapper} shipit check").held, wrapper
        assert judge(f"{wrapper} *", f"{wrapper} shipit check").held, wrapper
