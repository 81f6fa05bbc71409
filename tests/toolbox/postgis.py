"""A PostgreSQL server with PostGIS that lives for the tests, and listens only on its own socket."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Not in the home folder: PostgreSQL runs only as a plain user, who cannot read that of root.
PREFIX = Path(f"/var/tmp/densiclust-{os.geteuid()}/postgis")


class Server:
    def __init__(self, socket_folder):
        self.host = str(socket_folder)

    def sql(self, statement, database="survey"):
        """The rows of the last statement, each as text."""
        command = [PREFIX / "bin" / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", self.host]
        command += ["-p", "5432", "-U", "keeper", "-d", database, "-c", statement]
        return subprocess.check_output(command, text=True).splitlines()


def _install():
    PREFIX.parent.mkdir(exist_ok=True)
    assert PREFIX.parent.lstat().st_uid == os.geteuid(), f"{PREFIX.parent} is another user's"
    recipe = {"DENSICLUST_ENV": str(PREFIX), "DENSICLUST_RECIPE": str(ROOT / "scripts/postgis.yml")}
    subprocess.run([ROOT / "run", "true"], env=os.environ | recipe, umask=0o022, check=True)


@contextmanager
def running():
    _install()
    # Not in pytest's folder, which is private, and too long for the path of a socket.
    with tempfile.TemporaryDirectory(prefix="densiclust-pg-", dir="/tmp") as name:
        folder, user = Path(name), {}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            user = {"user": "nobody", "group": 65534, "extra_groups": []}
        environment = {"PROJ_DATA": str(PREFIX / "share" / "proj"), "PROJ_NETWORK": "OFF"}

        def run(program, *arguments):
            command = [PREFIX / "bin" / program, "-D", folder / "data", *arguments]
            subprocess.run(command, env=environment, cwd=folder, check=True, **user)

        run("initdb", "-U", "keeper", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        settings = f"-c listen_addresses='' -c fsync=off -k {folder} -p 5432"
        run("pg_ctl", "-w", "-l", folder / "log", "-o", settings, "start")
        try:
            server = Server(folder)
            server.sql("CREATE EXTENSION postgis", "template1")
            server.sql("CREATE DATABASE survey", "template1")
            yield server
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")
