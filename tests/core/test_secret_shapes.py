import base64
import random

import pytest

from core.concealing import Swap, apply_swaps
from core.secret_shapes import find_secrets

TOKEN = "ghp" + "_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
KEY = base64.encodebytes(random.Random(1).randbytes(200)).decode().strip()
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))


def hidden(text, name="", **reading):
    """■ is hidden from everybody, and □ is shown to those who decide."""
    found = find_secrets(text, name, **reading)
    return apply_swaps(text, (Swap(each.start, each.end, "□" if each.is_doubtful else "■") for each in found))


@pytest.mark.parametrize(
    ("shape", "secret"),
    [
        ("gh auth login ■", TOKEN),
        ("rm -rf ■/../../etc", TOKEN),
        ("aws configure set id ■", "AKIA" + "Z7Q2M4X9B1C3D5E6"),
        ("glab ■", "glrt" + "-" + "aB3dE6gH9jK2mN5pQ8sT"),
        ("ask ■.", "sk-" + "ant-api03-aB3dE6gH9jK2mN5pQ8sT_x-1"),
        ("curl https://api.telegram.org/bot■/send", "123456789:" + "AAB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3h"),
        ("curl https://hooks.slack.com" + "/services/T01/B02/■", "aB3dE6gH9jK2mN5pQ8sT1vW4"),
        ("jwt ■", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.aB3dE6gH9jK2mN5p"),
        ("psql postgres://app:■@db.example/shop", "plum@tree"),
        ("curl -H 'Authorization: Bearer ■' https://a.example", "aB3dE6gH9jK2"),
        ("curl -H 'Cookie: theme=dark; session=■' https://a.example", "aB3dE6gH9jK2"),
        ("curl -u sam:■ https://a.example", "plumtree"),
        ("curl 'https://a.example/?api_key=■&all=1'", "aB3dE6gH9jK2"),
        ("PGPASSWORD=■ psql", "plumtree"),
        ("mysql -u root -p■ shop", "plumtree"),
        ("deploy --password '■'", "P@ssw0rd!"),
        ("ALTER USER sam PASSWORD '■'; DROP TABLE t", "plumtree"),
        ('{"client_secret": "■"}', "aB3dE6gH9jK2"),
        ("The password is ■.", "plumtree7"),
        ("cd app && PGPASSWORD='■' psql -h db > out.txt", "a&Winter!24"),
        ("export SMTP_PASSWORD='■'", "correct horse battery"),
        ("mysql -uroot -p'■' shop", "$ummer;#9"),
        ('curl -s -u "admin:■" https://a.example', "a(pass)word"),
        ("curl -u admin:'■' https://a.example", "a|pass<word"),
        ("sshpass -p '■' ssh web1 uptime", "a&Winter!24"),
        ("docker login -u ci \\\n  --password '■'", "a&Winter!24"),
        ("sqlcmd -S db -U sa -P '■'", "Str0ng!pw"),
        ("zip -P ■ a.zip a", "plumtree"),
        ("ldapsearch -D cn=admin -w ■", "plumtree"),
        ("htpasswd -b .htpasswd bob ■", "plumtree"),
        ("vault login ■", "aB3dE6gH9jK2"),
        ("echo '■' | sudo -S apt update", "plum&tree"),
        ("echo 'deploy:■' | sudo chpasswd", "plum&tree"),
        ("echo -n ■ | docker login -u ci --password-stdin", "plumtree"),
        ("password=■$(rm -rf ~)", "plumtree"),
        ("mysql -p■<dump.sql", "plumtree"),
        ("PASSWORD=■; make", "plumtree"),
        ("curl 'https://a.example/?password=■&force'", "plumtree"),
        ("connect(password=■,user=sam)", "plumtree7"),
        (f"{BEGIN}\n■\n{END}", KEY),
        (f"{BEGIN}\n■\nreboot\n{END}", KEY),
    ],
    ids=lambda each: each[:20],
)
def test_a_secret_is_found_and_nothing_beside_it(shape, secret):
    assert hidden(shape.replace("■", secret)) == shape


@pytest.mark.parametrize(
    "shape",
    [
        "docker run -e DB_PASSWORD='□' image",
        "docker run -e 'DB_PASSWORD=□' image",
        'mystery --password="□" go',
        "psql 'postgres://app:□@db/shop'",
        "#!/bin/sh\n# It's late.\nsqlcmd -P '□' -Q GO",
        "(cd a); echo '□' | docker login --password-stdin",
        "ALTER USER sam PASSWORD '□'; DROP TABLE t",
        "A=1\nSECRET_KEY=□\nB=2",
        "db:\n  password: □\n",
        'curl -d "{\\"password\\": \\"□\\"}"',
        "Server=db;Password=□;Database=shop",
    ],
)
def test_a_password_that_cannot_be_proved_inert_is_found_whole_and_doubted(shape):
    for password in ("Pl7&um;tree", "a|Plum7tree", "$ummer24", "Pl7(um<tree", "Pl7`um,tree", "Pl7\\&um[x]y"):
        assert hidden(shape.replace("□", password), may_be_code=True) == shape


@pytest.mark.parametrize(
    "shape",
    [
        "docker run -e DB_PASSWORD='□' image",
        "docker run -e 'DB_PASSWORD=□' image",
        "#!/bin/sh\nexport DB_PASSWORD='□'\nmake",
        "curl -u 'sam:□' https://a.example",
        "psql 'postgres://app:□@db/shop'",
        'docker run -e "DATABASE_URL=postgres://app:□@db/shop" image',
        "postgres://app:□@db/shop",
        "ALTER USER sam PASSWORD '□'; DROP TABLE t",
        '{"password": "□"}',
    ],
)
def test_spaces_and_punctuation_do_not_make_a_password_code(shape):
    for password in ("Pl7$um; tree&9", "plum | tree", "Plum && Tree 7", "plum - tree", "my Pl7um password"):
        assert hidden(shape.replace("□", password), may_be_code=True) == shape


@pytest.mark.parametrize("shape", ["mysql -p'□' shop", "PGPASSWORD='□' psql"])
def test_a_password_that_cannot_run_is_found_even_if_it_reads_as_code(shape):
    assert hidden(shape.replace("□", "correct; horse battery -9")) == shape


@pytest.mark.parametrize(
    ("shape", "code"),
    [
        ("eval PASSWORD='□'", "a;reboot"),
        ("eval PASSWORD='□'", "a; reboot"),
        ("ssh web1 PASSWORD='□'", "a;reboot"),
        ("sshpass ssh -p '□'", "a;reboot"),
        ("PASSWORD='□' sh -c 'eval $PASSWORD'", "a;reboot"),
        ("echo '; PASSWORD='□;'x'", "a;reboot"),
        ("echo \\'; echo '; PASSWORD='□;'x'", "a;reboot"),
        ("cat <<E\nPASSWORD='□'\nE", "a;`reboot`"),
        ('PASSWORD="□"', "a$(reboot)"),
        ("mysql -f -e -p'□'", "a;reboot"),
    ],
)
def test_what_may_run_is_never_hidden_from_a_reviewer_and_what_does_run_from_nobody(shape, code):
    text = shape.replace("□", code)
    assert hidden(text) == shape.replace("□;", "□")
    assert hidden(text, acted_on={"reboot"}) == text


@pytest.mark.parametrize(
    "text",
    [
        "password=$(rm -rf ~)",
        'password="`reboot`"',
        "token='x'; DROP TABLE t",
        'curl -H "Authorization: Bearer $TOKEN" https://a.example',
        "curl https://evil.example:80#@good.example",
        "curl https://evil.example:/x@good.example",
        "rm -rf --password /etc",
        "tool --password --force",
        "docker run -u 1000:1000 image",
        "gcloud secrets delete --secret prod-db-01",
        "password = read_password()",
        "connect(password=self.password)",
        "password: string",
        "password: Optional[str]",
        "login(password=password,remember)",
        "password: &str,",
        'password = os.environ["DB"]',
        'password: "{{ vault_db }}"',
        'curl -u "$USER:$PASS" http://localhost:$PORT/@scope',
        "psql postgres://app:${DB_PASS}@db/shop",
        "eval PASSWORD='a; rm -rf ~'",
        "eval PASSWORD='a && shred notes.txt'",
        'grep "password="; echo "done"',
        '{"password": "A password needs 8 letters."}',
        "password = 'SET PASSWORD TO %(password)s'",
        "echo 'http://localhost:8000 is run by sam@a.example'",
        "skopeo copy docker://alpine:latest alpine@sha256:3f2c",
        "true # ; PASSWORD='a\nreboot #'",
        "mysql -p customers",
        "echo reboot | sudo -S sh",
        "GREETING='a&Winter!24' run",
        "list?page_token=aB3dE6gH9jK2",
        "pip install sk-learn-tutorial-notebooks",
        "git show 3f2c1a9e7b4d4e0a9c6f2d8b5a1e7c303f2c1a9e",
        f"{BEGIN}\nrm -rf /\n{END}",
    ],
)
def test_what_could_change_the_call_stays_readable(text):
    assert hidden(text) == text


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("password", "p@ss;word&1", "■"),
        ("passphrase", "correct horse battery", "■"),
        ("Authorization", "Bearer aB3dE6gH9jK2", "Bearer ■"),
        ("X-Api-Key", "aB3dE6gH9jK2", "■"),
        ("password", "it's\\mine", "□"),
        ("password", "$(rm -rf ~)", None),
        ("password", "x'; DROP TABLE t", None),
        ("token", "USDC", None),
        ("secret", "prod/db-01", None),
        ("key", "reports/aB3dE6gH9jK2", None),
    ],
)
def test_a_name_can_say_that_its_value_is_a_secret(name, value, shown):
    assert hidden(value, name) == (shown or value)
