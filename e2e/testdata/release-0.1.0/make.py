"""Makes the samples beside this file with a released binary: see README.md."""

import csv
import gzip
import io
import json
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
import zipfile
from datetime import datetime, timezone
from pathlib import Path

BINARY, OUT = os.path.abspath(sys.argv[1]), Path(__file__).resolve().parent
ADDRESS, TOKEN, PASSWORD = "127.0.0.1:18431", "test-token", "a made-up password"
START = 1709553600  # 2024-03-04 12:00 UTC
draw = random.Random(1)


class Server:
    def __init__(self, folder, *flags):
        self.process = subprocess.Popen([BINARY, "--addr", ADDRESS, "--data", folder, "--threads", "1", "--log-level", "error", *flags],
                                        env={**os.environ, "CREDENCE_TOKEN": TOKEN}, stderr=subprocess.PIPE)
        self.process.stderr.readline()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()  # which leaves the write-ahead log in the folder
        self.process.wait()


class Stay(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


def send(method, path, body=None, token=TOKEN, kind="application/json"):
    if isinstance(body, (dict, list)):
        body = json.dumps(body)
    request = urllib.request.Request(f"http://{ADDRESS}/{path}", body.encode() if isinstance(body, str) else body, method=method)
    request.add_header("Content-Type", kind)
    if token:
        request.add_header("Authorization", "Bearer " + token)
    try:
        return urllib.request.build_opener(Stay, urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as answer:
        if answer.code >= 400:
            sys.exit(f"{method} {path}: {answer.code} {answer.read()[-600:]}")
        return answer


def api(method, path, body=None, **options):
    return json.loads(send(method, "api/v1/" + path, body, **options).read() or "null")


def form(path, sender=TOKEN, **fields):
    return send("POST", path, urllib.parse.urlencode(fields), sender, "application/x-www-form-urlencoded")


def upload(name, content):
    return api("POST", "uploads?name=" + name, content, kind="application/octet-stream")["input"]


def command(*arguments):
    return subprocess.run([BINARY, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def wait(run, reached=lambda state: state["status"] in ("done", "failed"), failures=0):
    while not reached(state := api("GET", "experiments/" + run)):
        time.sleep(0.005)
    assert state["failed"] == failures, send("GET", f"api/v1/experiments/{run}/trials.csv").read()[:2000]


def table(header, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def stamp(second):
    return datetime.fromtimestamp(second, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)
    return packed.getvalue()


def with_crc(block):
    crc = 0
    for byte in block:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA6BC * (crc & 1)
    return block + struct.pack("<H", crc ^ 0xFFFF)


def capture(start, attack):
    """A master that polls one analog input every two seconds, and is answered late during the attack."""
    file, sent = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101), [1, 1]
    for n, second in enumerate(range(start, start + 240, 2)):
        response = bytes([0xC0 | n % 16, 129, 0, 0, 30, 1, 0, 0, 0, 1]) + struct.pack("<i", draw.randint(228, 232) + 9 * (second in attack))
        for side, message in enumerate([bytes([0xC0 | n % 16, 1, 60, 1, 6]), response]):
            frame = with_crc(struct.pack("<BBBBHH", 5, 0x64, 6 + len(message), [0xC4, 0x44][side], 2 - side, 1 + side))
            frame += with_crc(bytes([0xC0 | n % 64]) + message)
            ports = [40000, 20000]
            segment = struct.pack(">HHIIBBHHH", ports[side], ports[1 - side], sent[side], sent[1 - side], 0x50, 0x18, 8192, 0, 0) + frame
            packet = struct.pack(">BBHHHBBH8B", 0x45, 0, 20 + len(segment), 0, 0, 64, 6, 0, 10, 0, 0, 1 + side, 10, 0, 0, 2 - side) + segment
            sent[side] += len(frame)
            delay = side * (draw.randint(2, 9) + 40 * (second in attack and draw.random() < 0.7)) * 1000
            file += struct.pack("<IIII", second, delay, len(packet), len(packet)) + packet
    return file


def alert(second, signature, message, host):
    when = datetime.fromtimestamp(second, timezone.utc).strftime("%m/%d/%Y-%H:%M:%S.000000")
    return f"{when}  [**] [1:{signature}:1] {message} [**] [Classification: Misc activity] [Priority: 2] {{TCP}} 10.0.9.9:4000 -> {host}:20000\n"


def lab(captures=False, rows_a_second=1, step=1):
    """Three scenarios of four minutes, as files and their scenarios."""
    files, scenarios = {}, []
    for day, name in enumerate(["monday", "tuesday", "wednesday"]):
        start = START + day * 86400
        attack, seconds, entries = range(start + 60 + 30 * day, start + 135 + 30 * day), range(start, start + 240, step), []

        def add(file, content, **entry):
            files[f"{name}-{file}"] = content
            entries.append({"path": f"{name}-{file}", **entry})

        def readings(shift):
            rows = ([s - shift, draw.randint(225, 235) + 5 * (s in attack), draw.randint(1, 9) + 4 * (s in attack), 7] for s in seconds)
            return table(["time", "volts", "packets", "spare"], [[stamp(row[0]), *row[1:]] for row in rows for _ in range(rows_a_second)])

        add("plant.csv", readings(0), location="plant", physical=["volts"], ignore=["spare"])
        if captures:
            add("master.pcap", capture(start, attack), location="master")
        else:
            add("router.csv", readings(7200), location="router", offset="2h", physical=["volts"], ignore=["spare"])
        add("scores.csv", table(["time", "score"], [[stamp(s), draw.randint(0, 6) / 10 + 0.25 * (s in attack)] for s in seconds[::5 if step == 1 else 1]]), location="own")
        add("alert.fast", "".join(alert(s + 3600, 7, "DNP3 write", "10.0.0.2") for s in attack[::20]), location="snort", zone="UTC+1")
        scenarios.append({"name": name, "files": entries, "attacks": [{"start": stamp(attack[0]), "end": stamp(attack[-1])}]})
    return files, scenarios


def as_zip(files, scenarios):
    return zipped({**files, "manifest.json": json.dumps({"scenarios": scenarios})})


def as_uploads(files, scenarios):
    return {"scenarios": [{**s, "files": [{**f, "path": upload(f["path"], files[f["path"]])} for f in s["files"]]} for s in scenarios]}


def samples():
    rows = []
    for _ in range(300):
        web, mail = draw.random() < 0.5, draw.random() < 0.4
        historian = web and draw.random() < 0.8 or mail and draw.random() < 0.6
        rows.append([int(web), int(mail), int(historian), int(historian and draw.random() < 0.7)])
    return table(["web", "mail", "historian", "relay"], rows)


def fill():
    """Stores one of everything, and returns the secrets and the runs."""
    notes = {"password": PASSWORD, "tokens": {}, "runs": {}}
    for name, role in [("Ada", "member"), ("Grace", "viewer"), ("Gone", "member")]:
        link = api("POST", "invitations", {"name": name, "role": role})["url"]
        cookie = form("join", None, token=link.split("token=")[1], name=name, password=PASSWORD).headers["Set-Cookie"].split(";")[0]
        request = urllib.request.Request(f"http://{ADDRESS}/account/tokens", b"name=script", {"Cookie": cookie})
        notes["tokens"][name] = re.search(r'id="secret"[^>]*>(\w+)', urllib.request.urlopen(request).read().decode())[1]
    api("PUT", "people/4", {"role": "member", "disabled": True})

    def start(name, token=TOKEN, **spec):
        notes["runs"][name] = api("POST", "experiments", {"name": name, **spec}, token=token)["id"]
        return notes["runs"][name]

    def run(name, **spec):
        wait(start(name, **spec))
        return notes["runs"][name]

    form("graphs/examples/stuxnet")
    for version, leak in enumerate([0.5, 0.7], 1):
        model = api("GET", "graphs/1")["model"]
        model["nodes"][0]["leak"] = leak
        api("POST", f"graphs/1/versions?from={version}&note=Leak+{leak}", model)
    bif = """network rain {}
        variable rain { type discrete [3] { none, some, much }; }
        variable fault { type discrete [2] { no, yes }; }
        probability (rain) { table 0.6, 0.3, 0.1; }
        probability (fault | rain) { (none) 0.99, 0.01; (some) 0.9, 0.1; (much) 0.6, 0.4; }"""
    api("POST", "graphs?name=Weather", bif, kind="application/octet-stream")
    edges = "from,to,exploit_probability\nweb,historian,0.8\nmail,historian,0.6\nhistorian,relay,0.7\n"
    api("POST", "graphs?name=Binned", edges, kind="application/octet-stream")
    nvd = {"vulnerabilities": [{"cve": {"id": "CVE-2024-0001", "metrics": {"cvssMetricV31": [
        {"type": "Primary", "cvssData": {"vectorString": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", "baseScore": 9.8}}]}}}]}
    send("POST", "graphs/nvd", f'--x\r\nContent-Disposition: form-data; name="files"; filename="made-up-nvd.json"\r\n\r\n{json.dumps(nvd)}\r\n--x--\r\n',
         kind="multipart/form-data; boundary=x")

    api("POST", "graphs/1/watch/rules", [{"node": "A", "signature": "1:1", "reliability": 0.8},
                                         {"node": "C", "signature": "login", "host": "10.0.0.0/24", "reliability": 0.9},
                                         {"node": "B", "sensor": "zeek", "reliability": 0.5}])
    api("PUT", "graphs/1/watch/gap?gap=10m")
    for hour in range(3):
        at = START + 3600 * hour
        log = alert(at, 1, "Web scan", "10.0.0.5") + alert(at + 30, 2, "Odd login", "10.0.0.5") + alert(at + 40, 3, "Routine", "10.0.0.5")
        api("POST", "graphs/1/alerts?sensor=snort&zone=UTC", log, kind="text/plain")
        time.sleep(0.7)  # so that each log is a stored batch

    api("POST", "datasets?name=Plant", as_uploads(*lab()))
    api("PUT", "datasets/5", as_uploads(*lab(captures=True)))
    small = {"classifiers": ["dt"], "max_depth": 3}
    sweep = {"kind": "learning-sweep", "learners": ["k2", "pc"], "nodes": [5], "max_parents": [2], "samples": [100, 300], "repeats": 2}
    run("sweep", **sweep)
    run("sweep-of-a-graph", **{**sweep, "truth": "library:Stuxnet", "learners": ["k2"]})
    run("learning-paper", kind="learning-paper", repeats=2)
    learned = run("learn", token=notes["tokens"]["Ada"], kind="learn", samples=upload("samples.csv", samples()), learners=["auto", "k2", "pc"])
    api("POST", f"experiments/{learned}/keep/graph?name=Learned")
    api("PATCH", "experiments/" + learned, {"remarks": "For chapter 3.\nÜber <b>all</b>.", "tags": ["thesis", "feeder 2"]})
    run("score", kind="score", truth="library:Binned", learned=upload("learned.csv", "from,to\nweb,historian\nrelay,historian\n"))
    fused = run("fusion", kind="fusion", dataset="library:Plant", rules=["adaptive", "dempster"], windows=["5s", "15s"], **small)
    api("POST", f"experiments/{fused}/keep/detector?name=Plant")
    run("detect", kind="detect", detector="library:Plant", dataset=upload("manifest.json", as_uploads(*lab(captures=True))))
    run("faults", kind="fusion", dataset=upload("lab.zip", as_zip(*lab())), faults=["random", "inverted"], faulty=["router"], false_alarms_per_hour=[10], **small)
    run("selection", kind="fusion", dataset="library:Plant", selections=["nsga2"], population=4, generations=2, splits=["time"], **small)
    files, scenarios = lab(step=8)
    run("fusion-paper", kind="fusion-paper", dataset=upload("paper.zip", as_zip(files, scenarios[:2])), trees=2, population=4, generations=1)
    run("large", kind="fusion", dataset=upload("large.zip", as_zip(*lab(rows_a_second=60))), **small)
    wait(start("partly-failed", **{**sweep, "learners": ["k2", "mcmc"], "mcmc_steps": 10000000, "time_limit": "200ms"}), failures=4)
    run("binned", kind="learn", samples=upload("binned.csv", samples()), learners=["k2"])
    api("DELETE", "experiments/" + notes["runs"]["binned"])
    api("DELETE", "graphs/3")
    for name in ["learn", "fusion", "detect", "large"]:
        (OUT / f"{name}.bundle.zip").write_bytes(send("GET", f"api/v1/experiments/{notes['runs'][name]}/bundle.zip").read())
    notes["runs"]["imported"] = api("POST", "bundles", (OUT / "fusion.bundle.zip").read_bytes(), kind="application/zip")["id"]
    notes["runs"]["again"] = api("POST", f"experiments/{notes['runs']['sweep']}/again")["id"]
    wait(notes["runs"]["again"])
    notes["links"] = [urllib.parse.urlparse(api("POST", "links", {"label": "Reviewer", "runs": [notes["runs"][name] for name in names]})["url"]).path[1:]
                      for names in (["fusion"], ["sweep", "again"])]
    for name, spec in {"paused": {"kind": "fusion", "dataset": "library:Plant", "classifiers": ["rf", "dt"], "trees": 2000},
                       "interrupted": {**sweep, "learners": ["mcmc", "k2"], "mcmc_steps": 300000}}.items():
        wait(start(name, **spec), lambda state: state["done"] > 0)
        api("POST", f"experiments/{notes['runs'][name]}/pause")
        time.sleep(3)
        assert api("GET", "experiments/" + notes["runs"][name])["status"] == "paused", name
    return notes


def record(answers, path):
    answers[path] = send("GET", path).read().decode()
    return json.loads(answers[path]) if answers[path].startswith(("{", "[")) else None


def record_run(answers, run):
    """Records a run, and its report under the first and the last value of each control and the last pick of each chart."""
    base = "api/v1/experiments/" + run
    for path in ["", "/spec.json", "/trials.csv", "/results.json", "/links"]:
        record(answers, base + path)
    usual, selections = api("GET", f"experiments/{run}/report"), [{}]
    for section in usual["sections"]:
        for control in section.get("controls", []):
            values = [option["id"] for option in control.get("options", [{"id": "0.9"}])]
            selections += [{control["key"]: value} for value in (values[0], values[-1]) if value != control["value"]]
        for chart in section.get("charts", []):
            picks = [point["pick"] for series in chart["series"] for point in series["points"] or [] if point.get("pick")]
            selections += [{chart["picks"]: pick} for pick in picks[-1:] if "picks" in chart]
    for selection in selections:
        query = "?" + urllib.parse.urlencode(selection) if selection else ""
        report = record(answers, f"{base}/report{query}")
        tables = [table["id"] for section in report["sections"] for table in section.get("tables", [])]
        for name in tables + [export["id"] for export in report.get("exports", []) if not selection]:
            if name != "trials":
                record(answers, f"{base}/tables/{name}.csv{query}")


def record_library(answers):
    for path in ["people", "experiments", "experiments?tag=thesis", "experiments?q=chapter", "bin", "graphs/1/watch"]:
        record(answers, "api/v1/" + path)
    for graph in record(answers, "api/v1/graphs"):
        base = f"api/v1/graphs/{graph['id']}"
        for version in record(answers, base + "/versions"):
            for path in ["", "/answer", "/export/json"]:
                record(answers, f"{base}{path}?version={version['version']}")
    for dataset in record(answers, "api/v1/datasets"):
        record(answers, f"api/v1/datasets/{dataset['id']}")
    for detector in record(answers, "api/v1/detectors"):
        record(answers, f"api/v1/detectors/{detector['id']}/detector.json")


def make_files():
    """Writes what the commands take, and returns what they print."""
    files, scenarios = lab(captures=True)
    Path("lab.zip").write_bytes(as_zip(files, scenarios))
    commands = []
    for classifier in ["svc", "knn", "dt", "rf", "gnb", "bnb", "mlp"]:
        command("fuse", "lab.zip", "--classifier", classifier, "--trees", "3", "--save-detector", classifier + ".detector.json")
        commands.append(["detect", classifier + ".detector.json", "lab.zip", "--windows", "windows.csv"])
    Path("kept.detector.json").write_bytes(send("GET", f"api/v1/detectors/{api('GET', 'detectors')[0]['id']}/detector.json").read())
    commands.append(["detect", "kept.detector.json", "lab.zip", "--windows", "windows.csv"])
    for graph in (1, 2):
        for kind in ("json", "bif", "xmlbif"):
            Path(f"graph-{graph}.{kind}").write_bytes(send("GET", f"api/v1/graphs/{graph}/export/{kind}").read())
            commands.append(["infer", f"graph-{graph}.{kind}"])
    return [{"arguments": arguments, "printed": command(*arguments), "windows": Path("windows.csv").read_text() if "--windows" in arguments else ""}
            for arguments in commands]


def pack(folder, name):
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    (OUT / name).write_bytes(zipped({str(path.relative_to(folder)): path.read_bytes() for path in files}))


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.mkdir("files")
    with Server("data"):
        notes = fill()
        os.chdir("files")
        notes["commands"] = make_files()
        os.chdir("..")
    command("backup", "--data", "data", "first.zip")  # a restored folder starts with an empty write-ahead log
    command("restore", "first.zip", "--data", "small")
    with Server("small", "--no-local-workers"):
        api("POST", f"experiments/{notes['runs']['interrupted']}/resume")
        api("PATCH", "experiments/" + notes["runs"]["sweep"], {"tags": ["only in the log"]})
        command("backup", "--data", "small", "backup.zip")
    shutil.copy("backup.zip", OUT)
    pack("small", "data.zip")
    pack("files", "files.zip")

    notes["opened"], notes["finished"] = {}, {}
    with Server("small", "--no-local-workers"):
        record_library(notes["opened"])
        for name, run in notes["runs"].items():
            if name != "binned":
                record_run(notes["opened"], run)
        record(notes["opened"], f"api/v1/experiments/{notes['runs']['again']}/agreement")
    with Server("small"):
        api("POST", f"experiments/{notes['runs']['paused']}/resume")
        api("POST", f"bin/runs/{notes['runs']['binned']}/restore")
        api("POST", "bin/graphs/3/restore")
        record(notes["finished"], "api/v1/graphs/3/export/json")
        for name in ["paused", "interrupted", "binned"]:
            wait(notes["runs"][name])
            record_run(notes["finished"], notes["runs"][name])
    (OUT / "answers.json.gz").write_bytes(gzip.compress(json.dumps(notes, indent=0).encode(), mtime=0))
