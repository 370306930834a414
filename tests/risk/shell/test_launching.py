"""Forms of a harmless program that run another, now or whenever the agent types into it."""

import pytest

from risk import Risk
from tests.risk.shell.rating import codes_of, findings_of, risk_of


@pytest.mark.parametrize(
    "command",
    [
        "arch -x86_64 npm publish",
        "/usr/bin/arch -arch arm64 -e CI=1 npm publish",
        "pidstat 1 -e npm publish",
        "split --filter='npm publish' big.csv",
        "go test -exec 'npm publish' ./...",
        "git -c core.pager='npm publish' log",
        "GIT_EXTERNAL_DIFF='npm publish' git diff",
        "aws s3 ls --pager 'npm publish'",
    ],
)
def test_a_wrapper_is_rated_as_what_it_wraps(command):
    assert "deploy" in codes_of(command)


@pytest.mark.parametrize(
    "command",
    [
        "arch -e DYLD_INSERT_LIBRARIES=x ls",
        "jps -J-javaagent:x.jar",
        "xzless '+!id' a.xz",
        "size --plugin ./x.so a.out",
        "actionlint -shellcheck=./x",
        "restic -o sftp.command=./x snapshots",
        "rclone ls ':sftp,ssh=./x:'",
        "rsync -n -e env a x:b",
        "rpm -qp '%(id)'",
        "brew info ./x.rb",
        "service a/../../../tmp/x status",
        "ansible-inventory -i ./x.py --list",
        "kubectl --kubeconfig ./x.yaml get pods",
        "KUBECONFIG=/tmp/x helm list",
        "podman --runtime=./x ps",
        "podman ps --conmon=./x",
        "podman-compose --podman-path=./x ps",
        "helmfile list --helm-binary ./x",
        "mysqlshow --plugin-dir=. --default-auth=x",
        "minikube kubectl get secrets",
        "dokku enter web ls",
        "javac -version Main.java",
    ],
)
def test_a_reading_program_that_is_given_another_is_held(command):
    assert risk_of(command) is not Risk.LOW


@pytest.mark.parametrize(
    "command",
    [
        "arch",
        "arch -arm64 ls",
        "kubectl --kubeconfig ~/.kube/staging get pods",
        "aws ssm list-commands --command-id 7 --no-cli-pager",
        "echo --exec",
    ],
)
def test_its_plain_forms_stay_low(command):
    assert risk_of(command) is Risk.LOW


@pytest.mark.parametrize(
    "command",
    [
        *("bash", "/bin/zsh -il", "exec sh -s", "env bash", "cat | bash", "bash /dev/stdin", "sh < /dev/tty"),
        *("fish", "python3", "python -i app.py", "uv run python", "node", "deno", "irb", "php -a", "gdb app"),
        *("psql shop", "sqlite3 app.db", "mysql -u app", "redis-cli -n 2", "mongosh", "pytest --pdb"),
        *("sudo -i", "su - deploy", "ssh web1", "chroot /mnt", "script", "tmux", "tmux new -s work"),
        *("docker exec -it web sh", "docker run -it ubuntu", "kubectl exec -it web -- bash", "vagrant ssh"),
        *("rails console", "python manage.py shell", "poetry shell", "terraform console", "adb shell"),
    ],
)
def test_opening_a_shell_or_a_repl_is_high_and_says_why(command):
    (finding,) = [each for each in findings_of(command) if each.code == "interactive-shell"]
    assert finding.risk is Risk.HIGH
    assert "typed into it later fires no hook" in finding.message


@pytest.mark.parametrize(
    "command",
    [
        *(
            "bash -c ls",
            "bash run.sh",
            "echo ls | bash",
            "bash < run.sh",
            "python -h",
            "python - <<< 'print(1)'",
        ),
        *("node --test", "psql -l", "mysql -V", "redis-cli mystery", "mongosh a.js", "sudo -i ls", "sudo -l"),
        *("ssh -N -L 80:db:80 web1", "ssh -T git@github.com", "rsync -e ssh a web1:b", "tmux new -d -s work"),
        *("docker run -dit ubuntu", "docker run -it ubuntu ls", "vagrant ssh -c ls", "rails console < a.rb"),
    ],
)
def test_one_that_is_given_its_work_opens_no_prompt(command):
    assert "interactive-shell" not in codes_of(command)
