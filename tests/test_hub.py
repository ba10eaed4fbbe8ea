"""What goes wrong with the model hub is named. The hub here is this test's own server."""

import http.server
import os
import subprocess
import sys
import threading

import pytest

FETCH = """
from absa_core.errors import InputError
from absa_core.storage.hub import hub_file
try:
    hub_file("some/encoder", "model.safetensors")
except InputError as error:
    print(type(error).__name__, error)
"""


@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (404, "EntryNotFound", "InputError some/encoder has no model.safetensors"),
        (404, "RepoNotFound", "UnavailableError the hub has no model some/encoder"),
        (403, "", "403"),
    ],
)
def test_the_hubs_own_answer_is_reported(tmp_path, status, code, message):
    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        mirror = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        environment = os.environ | mirror | {"HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}
        said = subprocess.check_output([sys.executable, "-c", FETCH], env=environment, text=True)
        server.shutdown()
    assert message in said
