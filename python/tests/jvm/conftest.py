"""Real SystemDS and real Spark. A JVM takes seconds to start, so tests share what they can."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
os.environ |= {"PYSPARK_PYTHON": sys.executable}

# Such short runs never repay the optimizing compiler.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g"]


def home_of(package):
    return Path(importlib.util.find_spec(package).origin).parent


@pytest.fixture(scope="session")
def dml(tmp_path_factory):
    """Run a script in SystemDS, and return what it printed."""
    home = home_of("systemds")

    def run(script):
        folder = tmp_path_factory.mktemp("dml")
        (folder / "script.dml").write_text(script, encoding="utf-8")
        command = [
            "java",
            *QUICK_JVM,
            "--add-modules=jdk.incubator.vector",
            "-Dfile.encoding=UTF-8",
        ]
        command += [f"-Dlog4j.configuration=file:{home / 'conf/log4j.properties'}"]
        command += ["-cp", f"{home / 'SystemDS.jar'}{os.pathsep}{home / 'lib/*'}"]
        command += ["org.apache.sysds.api.DMLScript", "-exec", "singlenode", "-f", "script.dml"]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, encoding="utf-8", timeout=600
        )
        if done.returncode or "An Error Occurred" in done.stdout:  # It may fail with status 0.
            raise RuntimeError(f"SystemDS failed:\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}")
        return done.stdout

    return run


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A local session, whose JVM has the classes of the Java files beside this one."""
    from pyspark.sql import SparkSession

    jobs, jars = tmp_path_factory.mktemp("jobs"), home_of("pyspark") / "jars/*"
    sources = Path(__file__).parent.glob("*.java")
    subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", jobs, *sources], check=True)
    settings = {
        "spark.driver.extraClassPath": str(jobs),
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": " ".join(QUICK_JVM[:2]),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()
