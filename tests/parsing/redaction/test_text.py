"""What the rules find in a text, and what they leave alone. `§` stands for the secret."""

import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.parsing.limits import LimitError
from ingest.parsing.redaction import DIGEST, check_pattern, redact_text
from ingest.parsing.redaction.shapes import SHAPES

KEY = b"test key"
SECRET = "plum-Badger-7731"
LONG = "Zk3vQ9xT1mB7cR5nW2yH8dL4"


def masked(text, patterns=()):
    return DIGEST.sub("§", redact_text(text, KEY, patterns))


NAMED = [
    '      + password = "§"',
    '      ~ master_password = "§" -> null # forces replacement',
    '      ~ client_secret   = null -> "§"',
    '        "DB_PASSWORD" = "§"',
    '      + private_key_pem = "§"',
    '      + secret_string = "§"',
    '      + STRIPE_KEY = "§"',
    '      + DB_PASSWORD_PROD = "§"',
    '{"user":"app","password":"§","port":5432}',
    '{ "apiKey" : "§" }',
    "{'token': '§'}",
    ':password => "§"',
    "export PGPASSWORD=§",
    "S3_SECRET=§ ssh_passphrase=§ id_token=§",
    "PASSWORD=§\nUSER=app",
    "aws_secret_access_key = §",
    "  spring.datasource.password: §",
    "  - adminPassword: § # rotate",
    "login failed with password: §, retrying",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "DefaultEndpointsProtocol=https;AccountName=logs;AccountKey=§;EndpointSuffix=core.windows.net",
    "host=db user=app password=§ sslmode=require",
    "grant_type=client_credentials&client_secret=§&scope=all",
    "https://ci.example.com/job/7?private_token=§&page=2",
    "&{Name:app Password:§ Port:5432}",
    "map[password:§]",
    'User{Name:"app", Password:"§"}',
    "mysql --user app --password § --host db",
    "mysql --password=§",
    "tofu init -backend-config=token=§",
    "<SecretAccessKey>§</SecretAccessKey>",
    '│   12:   password = "§"',
    '│     │ var.db_password is "§"',
    '"password":cty.StringVal("§")',
    '.password: was cty.StringVal("§"), but now null.',
    '│ .env["API_TOKEN"]: was null, but\n│ now cty.StringVal("§").',
    '    name  = "DB_PASSWORD"\n  ~ value = "§" -> null',
    '{"name":"API_TOKEN","type":"PLAINTEXT","value":"§"}',
    "- name: DB_PASSWORD\n  value: §",
    '{"ParameterKey": "DbPassword", "ParameterValue": "§"}',
    '"db_password":{"value":"§"}',
    '  api_keys = [\n      "§",\n  ]\n  name = "Zk3vQ9xT1mB7cR5n"',
    '  credentials {\n    username = "Deploy2024Account"\n    pin = "§"\n  }',
    '  + password = <<-EOT\n        §\n    EOT\n  + name = "app"',
    'password = <<EOT\n§\nEOT\nname = "app"',
    "  token: |\n    §\n  name: app",
    "X-Vault-Token: §",
    "dbpass=§ ACCESSKEY=§",
    '  + header_name  = "X-Api-Key"\n  + header_value = "§"',
    "X-Amz-Security-Token: §",
    'tf_http_req_header X-Api-Key="§"',
]
PLACED = [
    "docker login -u app -p § registry.example.com",
    "sshpass -p '§' ssh -p 22 host",
    "/usr/bin/mysql -h db -p§ app",
    'echo "::add-mask::§"',
    '{"Name":"/app/db","Type":"SecureString","Value":"§"}',
    "postgres://app:§@db.example.com:5432/app",
    "redis://:§@cache:6379",
    "app:§@tcp(db:3306)/app",
    "Authorization: Basic §",
    "authorization: Bearer §\r",
    'Authorization="token §"',
    "Authorization=Bearer §",
    "sent Bearer § to the API",
    "curl -u deploy:§ https://example.com",
    "CREATE ROLE app LOGIN PASSWORD '§';",
    "https://logs.blob.core.windows.net/a?sv=2024-05-04&sig=§&se=2027",
    "https://b.s3.amazonaws.com/a?X-Amz-Expires=60&X-Amz-Signature=§",
    "https://hooks.slack.com/services/§",
    "tofu plan -var db=§ -out plan",
    'tofu plan -var="db=§" -var-file=prod.tfvars',
    "tofu plan -var 'db=§'",
    """tofu plan -var db="§" """,
    'CLI args: []string{"tofu", "plan", "-var", "db=§", "-no-color"}',
    'CLI args: []string{"tofu", "plan", "-var=db=§"}',
    "TF_VAR_db=§ tofu plan",
    "  TF_VAR_db: §",
    '{"db": {"sensitive": true, "type": "string", "value": "§"}}',
]


@pytest.mark.parametrize("text", NAMED + PLACED)
def test_secret_gets_its_digest_and_the_rest_stays(text):
    digest = redact_text(f'password = "{SECRET}"', KEY).split('"')[1]

    assert redact_text(text.replace("§", SECRET), KEY) == text.replace("§", digest)


@pytest.mark.parametrize("text", NAMED + PLACED)
@pytest.mark.parametrize("disguise", [json.dumps, lambda text: json.dumps(json.dumps(text)), quote])
def test_secret_is_found_in_escaped_text_which_stays_whole(text, disguise):
    shown = masked(disguise(text.replace("§", SECRET)))

    assert shown == disguise(text.replace("§", "HERE")).replace("HERE", "§")


@pytest.mark.parametrize(
    "token",
    [
        "dbt_" + ("aB3-_" * 9)[:43],
        "AKIA" + "Q7ZT" * 4,
        "AIza" + ("Sy3_k" * 7),
        "ghp_" + "a1B2" * 9,
        "github_pat_" + "a1B2_" * 16,
        "glpat-" + "a1B2" * 5,
        "xoxb-" + "1234567890-" + "a1B2" * 6,
        "sk_live_" + "a1B2" * 6,
        "hvs." + "a1B2" * 8,
        "a1B2c3D4e5F6g7" + ".atlasv1." + "a1B2" * 16,
        "abc8Q~" + "a1B2" * 8,
        "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0." + "a1B2" * 10,
        base64.b64encode(b"-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA" * 2).decode(),
    ],
    ids=lambda token: token[:6],
)
def test_well_known_token_needs_no_name(token):
    assert masked(f"rejected ({token}), twice: {token}") == "rejected (§), twice: §"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('~ password = "a" -> "b"', '~ password = "§" -> "§"'),
        ('~ password = "" -> "new one"', '~ password = "" -> "§"'),
        (r'password = "a\"b\\" # note', 'password = "§" # note'),
        ('password = "cut of', 'password = "§'),
        ("password: swordfish", "password: §"),
        ("passphrase: correct horse battery staple", "passphrase: §"),
        ("aws_secret_access_key: wJalr/XUtn7FEMI/K7MDENG", "aws_secret_access_key: §"),
        ('│ password: "correct horse\n│ battery" was refused', '│ password: "§\n│ §" was refused'),
        ("Cookie: session=abc; theme=dark\nAccept: */*", "Cookie: §\nAccept: */*"),
        ("postgres://app:p@ss/w0rd@db/app", "postgres://app:§@db/app"),
        (f"https://{LONG}@github.com/org/repo", "https://§@github.com/org/repo"),
        ("-var env=production\nproduction", "-var env=§\nproduction"),
        (
            '{"lineage": "a-b", "outputs": {"x": {"value": "y"}}} "z"',
            '{"lineage": "a-b", "outputs": {"x": {"value": "§"}}} "z"',
        ),
        (
            "│   3: password = <<EOT\n│ \n│ The value is too short.",
            "│   3: password = <<EOT\n│ \n│ The value is too short.",
        ),
    ],
)
def test_secret_ends_where_its_syntax_does(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        f'id = "{LONG}"',
        f'source_code_hash = "{LONG}="',
        f'kms_key_id = "{LONG}"',
        f'key_name = "{LONG}"',
        f'public_key = "ssh-ed25519 {LONG}"',
        f's3_key = "builds/{LONG}.zip"',
        f'key = "{LONG}"',
        f'NextToken: "{LONG}"',
        f'secret_version = "{LONG}"',
        "token_ttl = 3600 -> 14400",
        "password_length = 24",
        'access_token = "minutes"',
        f'"checksum/secret" = "{LONG}"',
        "terragrunt --working-dir envs/mysql plan -parallelism=2",
        "encrypted_password = true",
        'secret_arn = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-AbC123"',
        'secret = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-AbC123"',
        'encryption_key = "projects/p1/locations/eu/keyRings/r/cryptoKeys/Key2024Primary"',
        'http_tokens = "optional" -> "required"',
        'authorization = "NONE" -> "AWS_IAM"',
        'routing_key = "orders.created"',
        'existingSecret: "db-login"',
        'password = "***"',
        'password = "${var.password}"',
        "password = (sensitive value)",
        "password = (known after apply)",
        "password = <sensitive>",
        "password = var.password",
        "password = random_password.db.result",
        'private_key = file("deploy.pem")',
        'credentials = "/etc/gcp/account.json"',
        "PWD=/Home/Runner",
        '  + resource "vault_token" "token" {\n      + id = "app"\n    }',
        "aws_ssm_parameter.db_password: Creating...",
        "aws_ssm_parameter.db_password: Refreshing state... [id=/app/db-password]",
        "aws_ssm_parameter.db_password: Still creating... [10s elapsed]",
        "ephemeral.random_password.token: Closing complete after 0s",
        "vault_token.token: Drift detected (update)",
        "ExpiredToken: The security token included in the request is expired",
        "failed to get token: oauth2: cannot fetch token: 401 Unauthorized",
        "no valid credentials: NoCredentialProviders: no valid providers in chain",
        "reading secret: prod/db-1 was not found",
        "password: must be at least 8 characters",
        "not authorized to perform: sts:GetSessionToken on resource",
        "use the --token flag",
        'description = "Enter the password: " -> "Enter it"',
        "Bearer authentication is required",
        "https://registry.example.com:8443/v2/a@b",
        "docker://alpine:3.20@sha256:0a1b2c",
        "ssh://git@example.com/org/repo.git",
        "docker run -u 1000:1000 alpine",
        '    name  = "API_TOKEN"\n  },\n  {\n    name  = "PORT"\n    value = "8080"',
        "- name: API_TOKEN\n  valueFrom: vault\n- name: PORT\n  value: eighty",
        '.password: planned value cty.True for an attribute\n- .until: planned value cty.StringVal("infinity")',
        f"-----BEGIN CERTIFICATE-----\n{LONG}\n-----END CERTIFICATE-----",
        f"-----BEGIN PUBLIC KEY-----\n{LONG}\n-----END PUBLIC KEY-----",
    ],
)
def test_what_is_no_secret_stays_readable(text):
    assert redact_text(text, KEY) == text


PEM = [
    "-----BEGIN RSA PRIVATE KEY-----",
    "Proc-Type: 4,ENCRYPTED",
    "",
    LONG * 2,
    "Qw==",
    "-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize(
    "margin", ["", "          + ", "│ ", "14:27:45.422 STDOUT [db] tofu:    - ", "null_resource.a (local-exec): "]
)
def test_private_key_loses_its_body_and_keeps_its_lines(margin):
    text = "\n".join(margin + line for line in [*PEM, LONG[::-1]])

    assert masked(text) == text.replace(LONG * 2, "§").replace("Qw==", "§")


@pytest.mark.parametrize("separator", ["\\n", " ", "\r\n"])
def test_private_key_is_found_whatever_parts_its_lines(separator):
    text = separator.join([PEM[0], *PEM[3:]])

    assert masked(text) == separator.join([PEM[0], "§", "§", PEM[-1]])


def test_private_key_that_is_cut_off_does_not_take_the_rest_of_the_log():
    assert masked(f"{PEM[0]}\n{LONG}\nPlan: 1 to add.\nDone") == f"{PEM[0]}\n§\nPlan: 1 to add.\nDone"


def test_heredoc_skips_the_lines_of_other_terragrunt_units():
    lines = [
        ("db", "  + password = <<-EOT"),
        ("web", "Plan: 1 to add"),
        ("db", "        §"),
        ("db", "    EOT"),
        ("db", "}"),
    ]
    text = "\n".join(f"14:27:45.422 STDOUT [{unit}] tofu: {line}" for unit, line in lines)

    assert masked(text.replace("§", SECRET)) == text


def test_every_shape_compiles_and_a_cue_alone_is_no_secret():
    cues = "\n".join(cue for shape in SHAPES for cue in shape.cues)

    assert redact_text(cues, KEY) == cues


def test_digest_depends_on_the_secret_and_the_key():
    digests = {redact_text(f"token={secret}", key) for secret in ("first1", "second2") for key in (b"a", b"b")}

    assert len(digests) == 4


@given(st.lists(st.sampled_from(NAMED + PLACED + PEM + ["", "│ ", '"', "\\"]), max_size=8), st.data())
def test_any_cut_of_any_mixture_keeps_its_lines_and_redacts_once(lines, data):
    text = "\n".join(lines).replace("§", SECRET)
    text = text[: data.draw(st.integers(0, len(text)))]

    once = redact_text(text, KEY)

    assert once.count("\n") == text.count("\n")
    assert redact_text(once, KEY) == once


def test_operators_pattern_hides_its_match_or_its_secret_group():
    assert masked("acme-123456 and pin 4242", [r"acme-\d+", r"pin (?P<secret>\d+)"]) == "§ and pin §"


def test_operators_pattern_leaves_digests_alone():
    once = redact_text("one two", KEY, [r"\w+"])

    assert redact_text(once, KEY, [r"\w+"]) == once != "one two"


def test_pattern_that_backtracks_ends_in_a_refusal_that_names_it():
    with pytest.raises(LimitError, match="pattern 2 of DRIFTBOARD_REDACT_PATTERNS"):
        redact_text("a" * 60 + "!", KEY, ["b", r"(a|aa)+\1$"])


@pytest.mark.parametrize(("pattern", "reason"), [("acme-(", "not a regular expression"), ("a*", "empty text")])
def test_unusable_pattern_is_refused_with_the_reason(pattern, reason):
    with pytest.raises(ValueError, match=reason):
        check_pattern(pattern)


def test_random_key_in_a_query_string_is_hidden():
    assert masked(f"https://a.example/b?key={LONG}&code=404") == "https://a.example/b?key=§&code=404"


@pytest.mark.parametrize("opening", ["#!/bin/sh", "#cloud-config"])
def test_script_in_base64_is_hidden_only_if_it_holds_a_secret(opening):
    leaky, clean = (base64.b64encode(f"{opening}\n{name}={SECRET}\n".encode()).decode() for name in ("TOKEN", "HOST"))

    assert masked(f'user_data = "{clean}" -> "{leaky}"') == f'user_data = "{clean}" -> "§"'
