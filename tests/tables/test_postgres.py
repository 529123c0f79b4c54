"""Reads and loads the server that `with-postgres` starts. No test knows of any other."""

import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from conftest import Xfm

URL = os.environ["XFM_TEST_POSTGRES"]
CERTIFICATES = os.environ["XFM_TEST_CERTIFICATES"]
PASSWORD, PORT = os.environ["PGPASSWORD"], int(os.environ["PGPORT"])
PEOPLE = "source t { Id Integer; Name VarChar; }"
MANY = "Id,Name\n" + "".join(f"{number},{'x' * 50}\n" for number in range(2, 100_000))
MODES = ["table=t&mode=append", "table=t&mode=replace", "table=t&mode=upsert&key=id", "table=fresh"]


def psql(sql: str, *arguments: str) -> str:
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-P", "null=~", "-c", sql, *arguments]
    return subprocess.check_output(command, env=os.environ | {"PGPASSWORD": PASSWORD}, encoding="utf-8").strip()


def wait_until(condition: Callable[[], bool]) -> None:
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def is_as_it_was() -> bool:
    wait_until(lambda: psql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'xfm'") == "0")
    tables = psql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return (tables, psql("TABLE t")) == ("t", "1|old")


@pytest.fixture(autouse=True)
def one_old_row() -> None:
    psql(
        "SET client_min_messages = warning; DROP SCHEMA public CASCADE; CREATE SCHEMA public;"
        "CREATE TABLE t (id integer PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'old')"
    )


def load(rows: str, settings: str, url: str = URL) -> list[str]:
    """The arguments that load these rows."""
    Path("in.csv").write_text(rows, encoding="utf-8")
    return ["in.csv", "-o", f"t={url}?{settings}"]


@contextmanager
def unreliable_link(is_cut: Callable[[int, bytes], bool]) -> Iterator[str]:
    """A URL that leads to the server until `is_cut` says so, given the bytes so far in one direction and the next."""

    def carry(source: socket.socket, target: socket.socket) -> None:
        carried = 0
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and not is_cut(carried, data):
                target.sendall(data)
                carried += len(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def serve() -> None:
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", PORT)) as server:
            threading.Thread(target=carry, args=(server, client), daemon=True).start()
            carry(client, server)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield URL.replace(f":{PORT}/", f":{listener.getsockname()[1]}/")


def test_each_mode(xfm: Xfm) -> None:
    assert "already exists" in xfm.error(PEOPLE, *load("Id,Name\n2,b\n", "table=t"))
    xfm.output(PEOPLE, *load("Id,Name\n2,b\n", "table=T&mode=append"))
    xfm.output(PEOPLE, *load("Id,Name\n2,x\n3,\n2,B\n", "mode=upsert&key=Id"))
    assert psql("TABLE t ORDER BY 1") == "1|old\n2|B\n3|"
    assert "unique index" in xfm.error(PEOPLE, *load("Id,Name\n", "mode=upsert&key=Name"))
    xfm.output(PEOPLE, *load("Id,Name,More\n9,z,\\\n", "mode=replace&key=Id"))
    assert psql('SELECT "Id", "More" FROM t') == "9|\\"
    xfm.output(PEOPLE, *load("Id,Name\n1,a\n1,b\n", "table=public.Made&mode=upsert&key=Id"))
    assert psql('TABLE "Made"') == "1|b"
    xfm.output(PEOPLE, *load("Id,Name\n", "table=empty"))
    assert xfm.rows(f"{URL}?table=empty") == ["Id,Name"]


def test_the_servers_types(xfm: Xfm) -> None:
    query = """SELECT true AS a, (-2)::int2 AS b, 1234567890123456789012345678.0123456789::numeric(38,10) AS c,
        0.1::real AS d, 'é'::char(2) AS e, ''::text AS f, NULL::text AS g, '\\x00ff'::bytea AS h, '0001-01-01'::date AS i,
        '2024-01-31 09:05:00.000001+02'::timestamptz AS j, 12.50 AS k, ARRAY[1] AS l, '{}'::jsonb AS m"""
    expected = (
        "1,-2,1234567890123456789012345678.0123456789,0.1,é ,,~,00ff,0001-01-01,2024-01-31 07:05:00.000001,12.50,{1},{}"
    )
    psql(f"CREATE TABLE every AS {query}; CREATE TABLE copy (LIKE every)")
    assert xfm.rows(f"{URL}?table=every")[1] == xfm.rows(f"{URL}?query={query}")[1] == expected
    xfm.output("source t;", f"{URL}?table=every", "-o", f"t={URL}?table=copy&mode=append")
    assert psql("TABLE copy") == psql("TABLE every")
    assert "infinite" in xfm.error("source t;", f"{URL}?query=SELECT 'infinity'::date AS day")


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("numeric(6,2)", "1.005"),
        ("integer", "1.5"),
        ("real", "16777217"),
        ("varchar(2)", "ab "),
        ("date", "2024-01-31 09:00:00"),
        ("date", "01/02/2024"),
        ("timestamp(3)", "2024-01-31 09:00:00.0001"),
        ("timestamptz(0)", "2024-01-31 09:00:00.6+02"),
        ("text", "a\0b"),
        ("money", "1.255"),
        ("money[]", "{1.255}"),
        ("numeric(9,2)[]", '"{{1,NULL},{2,1.255}}"'),
        ("numeric(9,2)[]", "{1e-3}"),
        ("real[]", "{16777217}"),
        ("varchar(2)[]", '"{""ab ""}"'),
        ("timestamp(0)[]", "{2024-01-31 09:00:00.6}"),
        ("daterange", '"[2024-01-31 09:00:00,)"'),
        ("interval(0)", "00:00:01.6"),
        ("interval(0)", "600 ms"),
        ("interval", "1.55 years"),
        ("timetz(0)", "09:00:00.6+02"),
        ("name", "x" * 64),
    ],
)
def test_the_server_gets_no_value_that_it_would_alter(xfm: Xfm, column: str, value: str) -> None:
    psql(f"CREATE TABLE strict (x {column})")
    assert "line 2, column `x`" in xfm.error("source t;", *load(f"x\n{value}\n", "table=strict&mode=append"))


def test_what_such_columns_hold_is_loaded_unchanged(xfm: Xfm) -> None:
    psql(
        """CREATE TYPE pair AS (n integer, s text);
        CREATE TABLE every AS SELECT 1234.5::money AS a, '[0:2]={1.25,NULL,NaN}'::numeric(9,2)[] AS b,
        '1 year 2 mons 3 days 00:00:01.6'::interval(1) AS c, ARRAY['a,"', 'b\\']::varchar(3)[] AS d,
        ARRAY[tsrange('2024-01-31 09:00', NULL), 'empty'] AS e, ARRAY['\\x00'::bytea] AS f, (1, 'x')::pair AS g,
        '09:00:00.5+02'::timetz AS h, ARRAY[true] AS i, ARRAY[now()] AS j, daterange('2024-01-31', 'infinity') AS k;
        CREATE TABLE copy (LIKE every)"""
    )
    xfm.output("source t;", f"{URL}?table=every", "-o", f"t={URL}?table=copy&mode=append")
    assert psql("TABLE copy") == psql("TABLE every")


@pytest.mark.parametrize("column", ["interval day", "numeric(5,-2)", "priced", "price[]"])
def test_a_column_whose_rounding_cannot_be_foreseen_is_refused(xfm: Xfm, column: str) -> None:
    psql(f"CREATE DOMAIN price AS numeric(9,2); CREATE TYPE priced AS (p price); CREATE TABLE strict (x {column})")
    assert "column `x` could round" in xfm.error("source t;", *load("x\n", "table=strict&mode=append"))


@pytest.mark.parametrize(
    ("column", "declared", "value"),
    [
        ("money", "Decimal(9,3)", "1.255"),
        ("price", "Decimal(9,3)", "1.255"),
        ("interval(0)", "Time(6)", "00:00:01.6"),
        ("timestamp(0)", "Timestamp(6)", "2024-01-31 09:00:00.6"),
        ("date", "Timestamp", "2024-01-31 09:00:00"),
    ],
)
def test_a_refusal_blames_the_tables_column(xfm: Xfm, column: str, declared: str, value: str) -> None:
    psql(f"CREATE DOMAIN price AS numeric(9,2); CREATE TABLE strict (x {column})")
    error = xfm.error(f"source t {{ x {declared}; }}", *load(f"x\n{value}\n", "table=strict&mode=append"))
    assert value in error and "the column in the table" in error and "declare" not in error


def test_a_table_is_found_in_any_case(xfm: Xfm) -> None:
    psql('CREATE TABLE "Pay" (id integer)')
    for table in ("Pay", "pay", "PUBLIC.PAY"):
        xfm.output("source t;", *load("id\n1\n", f"table={table}&mode=append"))
    assert psql('SELECT count(*) FROM "Pay"') == "3"
    for table in ("T", "pay"):
        assert "already exists" in xfm.error("source t;", *load("id\n1\n", f"table={table}"))
    psql('CREATE TABLE "PAY" (id integer)')
    assert "`public.PAY` or `public.Pay`" in xfm.error("source t;", f"{URL}?table=pay")


def test_an_upsert_of_some_columns_leaves_the_others(xfm: Xfm) -> None:
    psql("ALTER TABLE t ADD pay integer NOT NULL DEFAULT 5")
    xfm.output(PEOPLE, *load("Id,Name\n2,x\n2,b\n", "mode=upsert&key=Id"))
    psql("ALTER TABLE t ALTER pay DROP DEFAULT")
    xfm.output(PEOPLE, *load("Id,Name\n1,x\n1,new\n", "mode=upsert&key=Id"))
    xfm.output("source t;", *load("Id\n1\n", "mode=upsert&key=Id"))
    assert "not-null" in xfm.error(PEOPLE, *load("Id,Name\n1,x\n3,c\n", "mode=upsert&key=Id"))
    assert psql("TABLE t ORDER BY 1") == "1|new|5\n2|b|5"


def test_a_parameter_needs_no_place_that_implies_its_type(xfm: Xfm) -> None:
    def script(query: str) -> str:
        return f"param W VarChar = '1'; source t from '{URL}' with (query = \"{query}\");"

    assert xfm.output(script("SELECT id FROM t WHERE #W# IS NULL OR id = #W# OR '#W#' IS NULL")) == "id\n1\n"
    assert xfm.output(script("SELECT concat(#W#, #W#) AS c, CAST('#W# days' AS interval) AS d")) == "c,d\n11,1 day\n"
    assert "CAST('#W# days' AS interval)" in xfm.error(script("SELECT interval '#W# days'"))


def test_a_row_that_the_server_refuses_is_named(xfm: Xfm) -> None:
    error = xfm.error(PEOPLE, *load(MANY + "1,again\n", "mode=append"))
    assert "in.csv, line 100000" in error and "duplicate key" in error
    assert is_as_it_was()


@pytest.mark.parametrize("settings", MODES)
def test_a_job_that_fails_halfway(xfm: Xfm, settings: str) -> None:
    assert "oops" in xfm.error(PEOPLE, *load(MANY + "oops,y\n", settings))
    assert is_as_it_was()


@pytest.mark.parametrize("settings", MODES)
def test_a_connection_cut_halfway(xfm: Xfm, settings: str) -> None:
    with unreliable_link(lambda carried, _: carried > len(MANY) // 2) as url:
        assert "cannot write" in xfm.error(PEOPLE, *load(MANY, settings, url))
    assert is_as_it_was()


def test_a_connection_cut_at_the_commit_puts_files_back(xfm: Xfm) -> None:
    Path("out.csv").write_text("old")
    script = "source s; transformer T from s { output t { s.*; } output file { s.*; } } target file to 'out.csv';"
    with unreliable_link(lambda _, data: b"COMMIT" in data) as url:
        assert "answer was lost" in xfm.error(script, *load("Id,Name\n2,b\n", "mode=append&sslmode=disable", url))
    assert is_as_it_was() and Path("out.csv").read_text() == "old"


def test_a_connection_cut_while_reading_gives_no_short_file(xfm: Xfm) -> None:
    with unreliable_link(lambda carried, _: carried > 500_000) as url:
        source = f"{url}?query=SELECT generate_series(1, 1000000) AS n"
        assert "cannot read" in xfm.error("source t;", source, "-o", "t=out.csv")
    assert not Path("out.csv").exists()


def test_a_job_killed_halfway(xfm: Xfm) -> None:
    with subprocess.Popen(xfm.command(PEOPLE, "-", "-o", f"t={URL}?mode=replace"), stdin=subprocess.PIPE) as job:
        assert job.stdin
        job.stdin.write(MANY.encode())
        job.stdin.flush()
        wait_until(lambda: psql("SELECT count(*) FROM pg_stat_progress_copy WHERE tuples_processed > 0") == "1")
        job.kill()
    assert is_as_it_was()


def test_targets_in_one_database_are_one_transaction(xfm: Xfm) -> None:
    script = f"""source s {{ Id Integer; Name VarChar; }}
        transformer T from s {{ output first {{ s.*; }} output t {{ s.*; }} }} target first to '{URL}';"""
    assert "duplicate key" in xfm.error(script, *load(MANY + "1,again\n", "mode=append"))
    assert is_as_it_was()
    xfm.output(script, *load(MANY, "mode=append"))
    assert (
        psql(
            "SELECT count(*), count(DISTINCT xmin::text) FROM (SELECT xmin FROM first UNION ALL "
            "SELECT xmin FROM t WHERE id > 1) AS both_tables"
        )
        == "199996|1"
    )


def test_a_job_can_read_the_table_that_it_replaces(xfm: Xfm) -> None:
    psql("INSERT INTO t SELECT generate_series(2, 100000)")
    script = "source s; transformer T from s { output t where id <= 2 { id = id * 10; } }"
    xfm.output(script, f"{URL}?table=t", "-o", f"t={URL}?mode=replace")
    assert psql("TABLE t") == "10\n20"


def test_names_are_quoted_and_parameters_are_bound(xfm: Xfm) -> None:
    table = 'table=x"; DROP TABLE t; --'
    xfm.output("source t;", *load('select,a"b\n1,2\n', table))
    assert xfm.rows(f"{URL}?{table}") == ['select,"a""b"', "1,2"]
    query = "SELECT id FROM t WHERE name = #Who# AND name LIKE '#Who#%' AND id >= #Least#"
    script = f"param Who VarChar; param Least Integer = 1; source t from '{URL}' with (query = \"{query}\");"
    assert xfm.output(script, "-p", "Who=old") == "id\n1\n"
    assert xfm.output(script, "-p", "Who=' OR ''='") == "id\n"


def test_a_source_changes_nothing(xfm: Xfm) -> None:
    psql("CREATE FUNCTION wipe() RETURNS integer LANGUAGE sql AS 'DELETE FROM t RETURNING id'")
    for query in ("DELETE FROM t RETURNING id", "SELECT wipe()", "SELECT 1; DELETE FROM t"):
        assert "cannot read" in xfm.error("source t;", f"{URL}?query={query}")
    assert is_as_it_was()


def test_only_the_columns_that_the_job_needs_are_fetched(xfm: Xfm) -> None:
    psql("CREATE VIEW v AS SELECT id, id / 0 AS broken FROM t")
    assert xfm.output("source s; transformer T from s { output t { id; } }", f"{URL}?table=v") == "id\n1\n"
    assert xfm.output("source s; transformer T from s { output t { n = 7; } }", f"{URL}?table=v") == "n\n7\n"


def test_tls_is_verified(xfm: Xfm) -> None:
    source = f"{URL}?query=SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    trusted = f"{source}&sslrootcert={CERTIFICATES}/authority.crt"
    assert xfm.rows(f"{source}&sslmode=disable")[1] == "0"
    for url in (source, f"{source}&sslmode=require", trusted, f"{trusted}&sslmode=verify-full"):
        assert xfm.rows(url)[1] == "1"
    for url in (f"{source}&sslmode=verify-full", f"{source}&sslrootcert={CERTIFICATES}/stranger.crt"):
        assert "certificate" in xfm.error("source t;", url)

    with reconfigured(ssl_cert_file=f"{CERTIFICATES}/misnamed.crt", ssl_key_file=f"{CERTIFICATES}/misnamed.key"):
        assert xfm.rows(f"{trusted}&sslmode=verify-ca")[1] == "1"
        for url in (trusted, f"{trusted}&sslmode=verify-full"):
            assert "not valid for name" in xfm.error("source t;", url)
    with reconfigured(ssl="off"):
        assert "TLS" in xfm.error("source t;", f"{source}&sslmode=require")


@contextmanager
def reconfigured(**settings: str) -> Iterator[None]:
    def apply(values: dict[str, str]) -> None:
        for name, value in values.items():
            psql(f"ALTER SYSTEM SET {name} = '{value}'")
        psql("SELECT pg_reload_conf()")
        wait_until(lambda: all(psql(f"SHOW {name}") == value for name, value in values.items()))

    before = {name: psql(f"SHOW {name}") for name in settings}
    apply(settings)
    try:
        yield
    finally:
        apply(before)


def test_a_client_certificate(xfm: Xfm) -> None:
    psql("CREATE ROLE holder LOGIN")
    source = f"{URL}?user=holder&query=SELECT current_user::text"
    assert xfm.rows(f"{source}&sslcert={CERTIFICATES}/holder.crt&sslkey={CERTIFICATES}/holder.key")[1] == "holder"
    assert "certificate" in xfm.error("source t;", source)


def test_where_a_password_comes_from(xfm: Xfm, monkeypatch: pytest.MonkeyPatch) -> None:
    assert xfm.rows("postgres://?table=t")[1] == "1,old"
    monkeypatch.delenv("PGPASSWORD")
    monkeypatch.delenv("PGPASSFILE")
    assert "PGPASSWORD" in xfm.error("source t;", URL)
    assert xfm.rows(URL.replace("@", f":{PASSWORD}@")) == xfm.rows(f"{URL}?password={PASSWORD}")
    Path(".pgpass").write_text(f"127.0.0.1:{PORT}:*:xfm:{PASSWORD}\n")
    assert xfm.rows(URL)[1] == "1,old"


@pytest.mark.parametrize("url", [URL.replace("@", f":{PASSWORD}@") + "?", f"{URL}?password={PASSWORD}&"])
def test_no_password_is_printed(xfm: Xfm, url: str) -> None:
    copy = "source s from '{0}table=t' {1} transformer T from s {{ output t {{ s.*; }} }} target t to '{0}{2}';".format
    for status, script, *arguments in [
        (0, copy(url, "with (file_column = 'file');", "table=copy"), "--summary", "summary.json"),
        (1, copy(url, ";", "table=t")),
        (1, copy(url, ";", "tabel=t")),
        (1, copy(url, "{ name Integer; }", "table=other")),
        (1, copy(url.replace(PASSWORD, PASSWORD + "x"), ";", "")),
        (1, copy(url.replace("postgres:", "mysql:"), ";", "")),
        (2, copy(url, "{ name Nonsense; }", "")),
        (2, copy(url, "oops", "")),
        (2, "source t;", "-i", url + "table=t"),
        (2, "source t;", "-o", url),
        (2, "source t;", url, url),
    ]:
        done = xfm.run(script, *arguments)
        assert done.returncode == status, done.stderr
        assert PASSWORD not in done.stdout + done.stderr
    assert "table=copy" in Path("summary.json").read_text()
    assert PASSWORD not in Path("summary.json").read_text() + psql("TABLE copy")


def test_no_other_command_prints_a_password(xfm: Xfm) -> None:
    url = URL.replace("@", f":{PASSWORD}@") + "?table=t"
    xfm.output(f"source s from '{url}'; transformer T from s {{ output t {{ s.*; }} }}", "--report", "report.html")
    assert PASSWORD not in Path("report.html").read_text()
    for arguments in (["explain", "job.xfm"], ["diff", url, url], ["init", url]):
        done = subprocess.run([xfm.program, *arguments], capture_output=True, encoding="utf-8", check=True)
        assert PASSWORD not in done.stdout + done.stderr
