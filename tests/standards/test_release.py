import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ssm_local.core.errors import SsmError
from ssm_local.install.release import fetch_release
from ssm_local.standards.formats.gdc import read_gdc

AGE = {"type": "integer", "maximum": 89, "description": "In years"}
CASE = {"id": "case", "submittable": True, "links": [], "properties": {"age": AGE}}


@pytest.fixture
def serve(monkeypatch):
    """Stands in for the GDC's API, on this machine. Returns the paths that it is asked for."""
    reply, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(reply["status"])
            for name, value in reply["headers"].items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply["body"].encode())

    def serve(body, status=200, headers=None):
        reply.update(body=body, status=status, headers=headers or {"Content-Length": len(body)})
        return asked

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("SSM_LOCAL_GDC_API", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield serve
        server.shutdown()


def test_the_api_and_a_folder_give_the_same_release(serve, write):
    body = json.dumps({"_terms": {"id": "_terms"}, "case": CASE})
    asked, steps = serve(body), []
    schemas, version = fetch_release(None, lambda *step: steps.append(step))
    assert (asked, steps[-1][1:]) == (["/v0/submission/_dictionary/_all"], (len(body), len(body)))
    assert read_gdc(schemas, version, is_snapshot=False).variable("age").maximum == 89
    write("_terms.yaml", "age: {common: {description: In years}}")
    node = write(
        "case.yaml",
        """
        id: case
        submittable: true
        links: []
        properties:
          age: {$ref: ["_terms.yaml#/age/common"], type: integer, maximum: 89}
        """,
    )
    assert fetch_release(node.parent) == (schemas, version)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (("", 503), "Cannot download the GDC's dictionary: HTTP Error 503"),
        (("", 302, {"Location": "/elsewhere"}), "HTTP Error 302"),
        (("{", 200, {"Content-Length": 500}), "closed early"),
        (("{", 200, {"Content-Length": 10**9}), "larger than the limit"),
        (("<html>Sign in</html>",), "not JSON"),
        (("{}",), "no `case` node"),
        ((json.dumps({"case": CASE | {"properties": {"age": 5}}}),), "not in the form of the GDC's"),
        (
            (json.dumps({"case": CASE | {"properties": {"age": {"$ref": "https://gdc.invalid/a"}}}}),),
            "network",
        ),
    ],
)
def test_a_bad_reply_is_refused(serve, reply, message):
    asked = serve(*reply)
    with pytest.raises(SsmError, match=message):
        fetch_release()
    assert len(asked) == 1


def test_a_folder_may_state_its_version(write):
    write("_settings.yaml", "_dict_version: 3.4.4")
    assert fetch_release(write("case.json", CASE).parent)[1] == "3.4.4"
