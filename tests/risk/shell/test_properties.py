import shlex

from hypothesis import HealthCheck, example, given, seed, settings
from hypothesis import strategies as st

from risk import Risk
from risk.programs import programs
from risk.shell import assess_argv, assess_shell
from tests.risk.shell.rating import CASES, risk_of

commands = st.sampled_from([command for command, _, _ in CASES])
any_character = st.characters() | st.sampled_from("\0\ud800\udfff\r\n\u202e")
marks = st.sampled_from([*"'\"`\\$(){}[]<>|&;#=@*-/:,~! \n", "$(", "${", "<<", "--", "..", "$x", "{}"])
words = st.sampled_from(sorted({word for command, _, _ in CASES for word in command.split()}))
arguments = st.lists(words | st.lists(marks | any_character, max_size=3).map("".join), max_size=6)

CHAINS = ["{a}\n{b}", "{b}\n{a}", "{{ {b}\n}} && {{ {a}\n}}", "( {b}\n) || ( {a}\n)", "( {a}\n) | ( {b}\n)"]
BROKEN = [
    *('echo "x', "echo 'x", "echo `x", "echo $(date", "echo ${a", "cat <<E", "ls )", "ls | | wc", "{ ls"),
    *("if true; then ls", "for a in b; do", "case x in", "[[ a", "fi"),
]
WRAPPERS = [
    *("( {a}\n)", "echo $( {a}\n)", 'echo "$( {a}\n)"', "cat <( {a}\n)", "if true; then {a}\nfi"),
    *("for n in 1 2; do {a}\ndone", "bash -c {quoted}", "eval {quoted}", "sudo -u app sh -c {quoted}"),
    *("ssh web1 {quoted}", "docker exec web bash -c {quoted}", "kubectl exec web -- bash -c {quoted}"),
    *("timeout 5 env TZ=UTC bash -lc {quoted}", "bash <<'END'\n{a}\nEND", "watch {quoted}"),
]


def seeded(test):
    return seed(3)(
        settings(
            max_examples=400, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
        )(test)
    )


def assert_well_formed(steps, text):
    assert steps
    for step in steps:
        assert 0 <= step.span[0] <= step.span[1] <= len(text)
        assert step.risk is Risk.LOW or step.findings
        assert all(len(finding.message) < 1500 for finding in step.findings)


@seeded
@given(st.lists(any_character | marks | words, max_size=30).map("".join), st.none() | st.text(any_character))
def test_no_text_raises(text, cwd):
    assert_well_formed(assess_shell(text, cwd=cwd), text)


@seeded
@given(commands, st.integers(0, 80), marks | any_character, st.integers(0, 3))
def test_no_damaged_command_raises(command, position, inserted, cut):
    text = command[:position] + inserted + command[position + cut :]
    assert_well_formed(assess_shell(text), text)


@seeded
@given(st.sampled_from(sorted(programs())), arguments)
def test_no_arguments_to_a_known_program_raise(program, arguments):
    assert_well_formed(assess_argv([program, *arguments]), shlex.join([program, *arguments]))


@seeded
@given(commands, commands, st.sampled_from(CHAINS))
def test_chaining_never_lowers_the_risk(a, b, chain):
    assert risk_of(chain.format(a=a, b=b)).rank >= max(risk_of(a).rank, risk_of(b).rank)


@seeded
@given(commands, st.sampled_from(BROKEN), st.sampled_from(CHAINS))
@example("kubectl apply -f - <<EOF\nkind: ClusterRoleBinding\nEOF", "fi", CHAINS[2])
@example("{rm,-rf,data}", "echo ${a", CHAINS[1])
def test_chaining_with_a_broken_command_never_lowers_the_risk(a, b, chain):
    assert risk_of(chain.format(a=a, b=b)).rank >= risk_of(a).rank


@seeded
@given(commands, st.lists(st.sampled_from(WRAPPERS), min_size=1, max_size=3, unique=True))
def test_wrapping_never_lowers_the_risk(command, wrappers):
    wrapped = command
    for wrapper in wrappers:
        wrapped = wrapper.format(a=wrapped, quoted=shlex.quote(wrapped))
    assert risk_of(wrapped).rank >= risk_of(command).rank
