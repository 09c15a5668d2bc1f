"""A bundle is made, and installed in an empty network namespace, a fresh home and a PATH of Python alone."""

import ast
import hashlib
import json
import os
import platform
import re
import shutil
import signal
import stat
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import numpy as np
import pytest

import ssm_local
from ssm_local import api
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import silent
from ssm_local.install.bundle import archive, wheels
from ssm_local.store import own_standards
from ssm_local.upkeep import bundling

OFFLINE = [shutil.which("unshare") or "unshare", "--net", "--map-root-user"]
CANARY = "zqvbundlecanary"
WARD = """variable,description,values
sex,Sex of the patient,Male|Female
smoking,Smoking status,Never|Former|Current
age_years,Age at admission in years,
ward_name,Ward of admission,Surgery|Oncology
weight_kg,Body weight in kg,
height_cm,Body height in cm,
"""

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or subprocess.run(f"{' '.join(OFFLINE)} true", shell=True).returncode,
    reason="needs Linux, and the right to make a network namespace",
)


class Machine:
    def __init__(self, folder):
        self.home, self.path = folder / "a new home", folder / "bin"
        self.data = self.home / ".local" / "share" / "ssm-local"
        self.installations = self.home / ".local" / "lib" / "ssm-local"
        self.command = self.home / ".local" / "bin" / "ssm-local"
        self.home.mkdir()
        self.path.mkdir()
        (self.path / "python3").symlink_to(Path(sys.executable).resolve())

    def start(self, *command, **environment):
        return subprocess.Popen(
            [*OFFLINE, *command],
            env={"HOME": self.home, "PATH": self.path, **environment},
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *command, status=0, **environment):
        with self.start(*command, **environment) as process:
            said = process.communicate()[0]
        assert process.returncode == status, said
        return said

    def install(self, bundle, **options):
        return self.run("/bin/sh", bundle, **options)

    def ssm_local(self, *arguments):
        return self.run(self.command, *arguments)

    def standards(self):
        listed = json.loads(self.ssm_local("standards", "list", "--json"))["standards"]
        return {standard["name"]: standard for standard in listed}

    def python(self, code):
        return self.run(self.command.resolve().with_name("python"), "-c", code)

    def state(self):
        """Each file in and around the home folder, with its size and its time."""
        paths = (Path(top, name) for top, _, names in os.walk(self.home.parent) for name in names)
        return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in paths}

    def refuses(self, bundle, cause, **environment):
        before = self.state()
        said = self.install(bundle, status=1, **environment)
        assert re.match(f"Error: .*{cause}", said.splitlines()[-1]) and "Traceback" not in said, said
        assert self.state() == before


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    yield (folder := tmp_path_factory.mktemp("bundle"))
    shutil.rmtree(folder)  # It comes to several GB.


@pytest.fixture(scope="module")
def connected(installed, folder):
    """A data folder with a standard of each kind, and with patients' words wherever they can be."""
    (home := folder / "connected").mkdir()
    for shared in ("runtime", "downloads"):
        (home / shared).symlink_to(installed / shared)
    (folder / "ward.csv").write_text(WARD)
    (folder / "patients.csv").write_text(f"{CANARY},age\n" + "Male,61\nFemale,70\n" * 10)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSM_LOCAL_HOME", str(home))
        ward = api.add_standard(folder / "ward.csv").folder
        api.add_standard(folder / "patients.csv")
        api.match(folder / "patients.csv", llm="off")
        for private in (home / "runs.db.key", ward / "corpus" / "ours.txt", ward / "model" / "weights.bin"):
            private.parent.mkdir(exist_ok=True)
            private.write_text(CANARY)
        yield home


@pytest.fixture(scope="module")
def bundle(connected, folder):
    return bundling.bundle(folder)


@pytest.fixture(scope="module")
def manifest(bundle):
    with ZipFile(bundle.path) as contents:
        return json.loads(contents.read("manifest.json"))


@pytest.fixture(scope="module")
def machine(bundle, folder):
    (folder / "offline").mkdir()
    machine = Machine(folder / "offline")
    assert "Added the standard ward" in machine.install(bundle.path)
    return machine


@pytest.fixture
def small_bundle(manifest, tmp_path):
    """Writes a bundle with the real installer and sound hashes, but with few files."""

    def write(contents=None, appended=None, **needs):
        about, path = manifest | {"platform": manifest["platform"] | needs}, tmp_path / "small.sh"
        archive.write_archive(path, about, {"licences/README.txt": b"", **(contents or {})}, silent)
        if appended:
            with ZipFile(path, "a") as opened:
                opened.writestr(appended, "..")
            archive.seal(path, about["platform"]["python"])
        return path

    return write


def test_it_installs_with_python_alone_and_writes_a_gdc_submission(machine, example, command):
    assert "Ready" in machine.ssm_local("setup")
    machine.ssm_local("doctor")
    there = json.loads(machine.ssm_local("match", example, "--json", "--llm", "all"))["columns"]
    here = json.loads(command("match", example, "--json", "--llm", "off").stdout)["columns"]
    assert [column["retrieved"] for column in there] == [column["retrieved"] for column in here]
    assert {"demographic.sex_at_birth", "demographic.vital_status"} <= {
        column["llm_selected"] for column in there
    }
    mapping = example.with_name("mapping.yaml")
    machine.ssm_local("harmonize", example, "--mapping", mapping, "--gdc", "upload", "--project", "DEMO")
    assert len((machine.home / "upload" / "case.tsv").read_text().splitlines()) == 41
    assert (machine.home / "upload" / "submission.json").exists()


def test_llama_cpp_is_portable_and_brings_its_own_openmp(machine):
    said = machine.python(
        "import llama_cpp; print(llama_cpp.llama_print_system_info(), open('/proc/self/maps').read())"
    )
    assert not re.search("AVX512|AVX_VNNI|AMX|SVE", said.splitlines()[0])
    assert platform.machine() != "x86_64" or "AVX2 = 1" in said
    assert all("llama_cpp/lib" in line for line in said.splitlines() if "libgomp" in line)


def test_the_manifest_hashes_each_file_and_the_wheels_are_those_installed(bundle, manifest, folder):
    with ZipFile(bundle.path) as contents:
        assert {*contents.namelist()} == {*manifest["files"], "manifest.json"}
        for name in (name for name in manifest["files"] if name.startswith(("licences", "runtime/index"))):
            assert hashlib.sha256(contents.read(name)).hexdigest() == manifest["files"][name]
        listed = contents.read("licences/README.txt").decode()
    assert str(folder) not in json.dumps(manifest) and not re.search('://|"/', json.dumps(manifest))
    packages = dict(Path(name).name.split("-")[:2] for name in manifest["files"] if name.endswith(".whl"))
    assert {"ssm_local", "llama_cpp_python", "pip"} <= packages.keys() and "torch" not in packages
    for package, version in packages.items():
        assert version == metadata.version(package)
        assert f"\n{metadata.metadata(package)['Name']} {version}: " in listed
    for licensed in ("ssm_local", "gdc-dictionary", "all-distilroberta-v1", "SmolLM2-360M-Instruct"):
        assert f"licences/{licensed}/LICENSE" in manifest["files"]
    assert "licences/llama_cpp_python/llama_cpp/lib/LICENSE-llama.cpp" in manifest["files"]


def test_dictionaries_travel_and_nothing_from_patients_does(bundle, manifest, machine, folder):
    assert (bundle.standards, bundle.withheld) == (("ward",), ("patients",))
    others = {name for name in manifest["files"] if not name.startswith(("wheels/", "runtime/", "licences/"))}
    assert others == {"installer.py", "added-standards/ward/standard.json"}
    assert subprocess.run(["grep", "-qF", "-e", CANARY, "-e", folder, bundle.path]).returncode == 1
    assert [*machine.standards()] == ["gdc", "ward", "cbioportal"]


def test_no_pickle_is_shipped_or_can_be_loaded(machine, example):
    runtime = [file for file in (machine.data / "runtime").rglob("*") if file.is_file()]
    assert {file.suffix for file in runtime} == {".json", ".npy", ".onnx", ".bin", ".gguf", ".txt"}
    for array in (file for file in runtime if file.suffix == ".npy"):
        np.load(array, allow_pickle=False)
    for source in Path(ssm_local.__file__).parent.rglob("*.py"):
        code = ast.unparse(ast.parse(source.read_text("utf-8")))
        loaders = (
            r"(import|from) (pickle|shelve|marshal|joblib|dill)\b|allow_pickle=True|torch\.(load|save)\b"
        )
        assert not re.search(loaders, code), source
    machine.python(
        "import os, sys; sys.addaudithook(lambda event, _: event == 'pickle.find_class' and os._exit(9))\n"
        f"from ssm_local import api; api.match({str(example)!r})"
    )


def test_a_truncated_or_altered_bundle_is_refused(bundle, machine, folder):
    copy, size = shutil.copy(bundle.path, folder / "copy.sh"), bundle.path.stat().st_size
    with copy.open("rb+") as file:
        file.seek(size // 2)
        flipped = file.read(1)[0] ^ 1
        file.seek(size // 2)
        file.write(bytes([flipped]))
    machine.refuses(copy, "altered")
    for kept in (size - 1, size // 20, 2000):
        os.truncate(copy, kept)
        machine.refuses(copy, f"truncated: it has {kept} of {size} bytes")


def test_a_file_that_differs_from_the_manifest_is_named(machine, small_bundle, monkeypatch):
    machine.refuses(small_bundle(appended="wheels/more.whl"), "altered: .*disagree about 'wheels/more.whl'")
    monkeypatch.setattr(archive, "sha256", lambda path: "0" * 64)
    machine.refuses(small_bundle(), "altered: 'installer.py' differs from its hash")


@pytest.mark.parametrize(
    ("needs", "cause"),
    [
        ({"system": "Darwin"}, "another platform, Darwin on .*This is Linux"),
        ({"machine": "s390x"}, "another platform, Linux on s390x"),
        ({"python": "3.99"}, r"for Python 3\.99, and this is Python 3\.\d+\. "),
        ({"glibc": "2.999"}, r"needs glibc 2\.999 or later, and this system has glibc 2\."),
        ({"extensions": ["avx9"]}, "a processor with avx9"),
    ],
)
def test_a_bundle_for_another_platform_is_refused(machine, small_bundle, needs, cause):
    machine.refuses(small_bundle(**needs), cause)


def test_a_path_or_a_link_that_escapes_is_refused(machine, small_bundle):
    for name in (
        "../../../../../escaped",
        "wheels/../../escaped",
        str(machine.home / "escaped"),
        "..\\escaped",
    ):
        machine.refuses(small_bundle({name: b"out"}), "a path that escapes its folder")
    link = ZipInfo("wheels")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    machine.refuses(small_bundle(appended=link), "a link .*'wheels'")


def test_a_machine_without_python_is_told_so(machine, bundle):
    machine.refuses(bundle.path, "needs Python 3", PATH=machine.home)


def test_an_install_that_fails_changes_nothing(machine, bundle, manifest, small_bundle, tmp_path):
    (pip,) = (name for name in manifest["files"] if name.startswith("wheels/pip-"))
    with ZipFile(bundle.path) as contents:
        machine.refuses(small_bundle({pip: contents.read(pip)}), "llama.cpp does not run on this system")
    full = f'{shutil.which("mount")} -t tmpfs -o size=1m none "$1" && exec /bin/sh "$0" --prefix "$1"'
    said = machine.run(OFFLINE[0], "--mount", "/bin/sh", "-c", full, bundle.path, tmp_path, status=1)
    assert said.endswith("No space left on device.\n")


@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_interrupted_install_leaves_the_earlier_one(machine, bundle, stop):
    before = machine.state()
    with machine.start("/bin/sh", bundle.path) as process:
        assert any(line.startswith("Installing the program") for line in process.stdout)
        os.killpg(process.pid, getattr(signal, stop))
        said = process.stdout.read()
    after = machine.state()
    assert before.items() <= after.items()
    assert stop == "SIGKILL" or (after == before and "interrupted" in said)


def test_a_later_bundle_keeps_the_database_brings_a_release_and_trains(machine, gdc, example, folder):
    pytest.importorskip("torch")
    machine.ssm_local("match", example, "--json", "--llm", "off")
    (machine.data / "runtime" / "encoder-of-an-earlier-release").mkdir()
    (machine.home / "clinic.csv").write_text(WARD.replace("ward_name", "our_ward"))
    machine.ssm_local("standards", "add", "clinic.csv")
    kept = [machine.data / "runs.db", machine.data / "standards" / "clinic" / "standard.json"]
    before, earlier = [file.read_bytes() for file in kept], machine.command.resolve()

    (folder / "clinic.csv").write_text(WARD.replace("ward_name", "their_ward"))
    api.add_standard(folder / "clinic.csv")
    salts = ("sodium", "potassium", "calcium", "chloride", "phosphate", "magnesium")
    tests = (
        f"{fluid}_{salt},Level of {salt} in {fluid},\n" for fluid in ("serum", "urine") for salt in salts
    )
    (folder / "ward.csv").write_text(WARD + "".join(tests))
    api.remove_standard("ward")
    api.add_standard(folder / "ward.csv")
    own_standards.keep_release(
        {node: json.loads(bytes(gdc.schemas[node])) for node in ("case", "demographic")}, "9.9"
    )
    said = machine.install(bundling.bundle(folder, training=True).path)

    assert "release 9.9" in said and "standard clinic was left out" in said
    assert [file.read_bytes() for file in kept] == before
    assert [*machine.installations.iterdir()] == [
        machine.command.resolve().parents[1]
    ] and not earlier.exists()
    assert len([*(machine.data / "runtime").glob("encoder-*")]) == 1
    listed = machine.standards()
    assert (listed["gdc"]["version"], listed["ward"]["variables"]) == ("9.9", 18)
    assert "held-back columns" in machine.ssm_local("train", "ward", "--generator", "rules")


def test_making_one_is_refused_with_the_cause(connected, tmp_path, monkeypatch, command):
    refused = command("bundle", "-o", tmp_path / "absent" / "bundle.sh")
    assert refused.returncode == 1 and "No such file or directory" in refused.stderr
    monkeypatch.setenv("SSM_LOCAL_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(SsmError, match=r"needs a C\+\+ compiler"):
        wheels.portable_llama(silent)
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    with pytest.raises(SsmError, match="Linux with glibc"):
        bundling.bundle(tmp_path)
    assert not [*tmp_path.iterdir()]
