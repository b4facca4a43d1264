"""A real nginx, with a bare `proxy_pass`, in front of a station."""

import getpass
import grp
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests

# The first is nginx's default before 1.29.7, and the second is its default since.
PROTOCOLS = {
    "HTTP/1.0": "proxy_http_version 1.0;",
    "HTTP/1.1": 'proxy_http_version 1.1; proxy_set_header Connection "";',
    "default": "",
}


@contextmanager
def run_nginx(directory: Path, upstream_url: str, directives: str) -> Iterator[str]:
    """Yields the proxy's URL."""
    with socket.create_server(("127.0.0.1", 0)) as free_socket:
        address = "{}:{}".format(*free_socket.getsockname())
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    temporary_paths = " ".join(f"{kind}_temp_path {directory}/{kind};" for kind in kinds)
    (directory / "nginx.conf").write_text(f"""
        user {getpass.getuser()} {grp.getgrgid(os.getgid()).gr_name};
        daemon off; pid {directory}/nginx.pid; error_log stderr; events {{}}
        http {{
            access_log off; {temporary_paths}
            server {{ listen {address}; location / {{ proxy_pass {upstream_url}; {directives} }} }}
        }}""")
    process = subprocess.Popen(["nginx", "-e", "stderr", "-c", directory / "nginx.conf"])
    try:
        # nginx writes this file once it is listening.
        while not (directory / "nginx.pid").exists():
            assert process.poll() is None, "nginx exited"
            time.sleep(0.05)
        yield f"http://{address}"
    finally:
        process.terminate()
        process.wait()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_proxied_caller_needs_a_token_and_a_local_one_does_not(
    start, binary, tmp_path, tmp_path_factory, protocol
):
    url = start()
    token = subprocess.check_output([binary, "token", "--data-dir", tmp_path], text=True).strip()
    with run_nginx(tmp_path_factory.mktemp("nginx"), url, PROTOCOLS[protocol]) as proxy_url:
        assert requests.get(f"{proxy_url}/api/bots").status_code == 401
        assert requests.patch(f"{proxy_url}/api/config", json={"VOLUME": 1}).status_code == 401
        authorization = {"Authorization": f"Bearer {token}"}
        assert requests.get(f"{proxy_url}/api/bots", headers=authorization).status_code == 200
        assert urllib.request.urlopen(f"{url}/api/bots").status == 200
        subprocess.run(["curl", "--fail", "--silent", f"{url}/api/bots"], check=True)
