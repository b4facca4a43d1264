"""Station as a client of the reference MCP server, and as a server for the official client."""

import asyncio
import json
import os
import socket
import subprocess
import time
from pathlib import Path

import pytest
import requests
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from test_providers import provider, say, vowel  # noqa: F401

PACKAGE, VERSION = "@modelcontextprotocol/server-everything", "2026.8.31"
# The reference server has no option for this, and would listen on every interface.
LOOPBACK = (
    "data:text/javascript,import {Server} from 'net'; const {listen} = Server.prototype;"
    "Server.prototype.listen = function (port, done) { return listen.call(this, port, '127.0.0.1', done) }"
)


@pytest.fixture(scope="session")
def reference(binary) -> Path:
    folder = binary.parents[1] / "mcp-reference"
    install = ["npm", "install", "--no-audit", "--no-fund", "--prefix", folder, f"{PACKAGE}@{VERSION}"]
    subprocess.run(install, check=True)
    return folder / "node_modules" / PACKAGE / "dist/index.js"


@pytest.fixture
def talk(provider, start, tmp_path):
    """Starts a station with this station.toml."""

    class Talk:
        def __init__(self, toml: str):
            (tmp_path / "station.toml").write_text(toml)
            self.url = start(LLM_URL=provider.url, TTS_URL=provider.url, LLM_API_KEY="station-key")

        def offered(self, bot: str = "orbit") -> set:
            assert say(self.url, "Hi.", bot)["state"] == "done"
            tools = json.loads(provider.last("/completions")[2])["tools"]
            return {name for tool in tools if (name := tool["function"]["name"]).startswith("ref_")}

        def wait_until(self, up: bool) -> None:
            deadline = time.monotonic() + 120
            while bool(self.offered()) != up:
                assert time.monotonic() < deadline

        def call(self, tool: str, arguments: dict, bot: str = "orbit") -> str:
            assert say(self.url, f"Call {tool} {json.dumps(arguments)}", bot)["state"] == "done"
            return json.loads(provider.last("/completions")[2])["messages"][-1]["content"]

        def errors(self) -> str:
            return requests.get(f"{self.url}/api/observability/events?type=error:mcp").text

    return Talk


def test_a_bot_calls_only_its_allowed_tools_over_stdio(talk, reference):
    station = talk(f"""
        [mcp.ref]
        command = "node"
        args = ["{reference}"]
        env.GIVEN = "to the server"
        allow.orbit = ["get-sum", "get-env"]
        allow."*" = ["echo"]
        [mcp.dead]
        command = "false"
        allow."*" = ["*"]
        [mcp.mute]
        command = "sh"
        args = ["-c", "cat > /dev/null"]
        allow."*" = ["*"]
    """)
    station.wait_until(up=True)
    assert station.offered() == {"ref_get-sum", "ref_get-env", "ref_echo"}
    assert station.offered("guest") == {"ref_echo"}
    assert station.call("ref_get-sum", {"a": 2, "b": 40}) == "The sum of 2 and 40 is 42."
    assert station.call("ref_get-sum", {"a": 2, "b": "x"}).startswith("Error: bad arguments: b:")
    assert "no tool named" in station.call("ref_get-sum", {"a": 2, "b": 40}, "guest")
    environment = station.call("ref_get-env", {})
    assert "to the server" in environment and "station-key" not in environment


def test_a_slow_or_lost_http_server_costs_only_its_tools(talk, reference):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["node", "--import", LOOPBACK, reference, "streamableHttp"]
    env = {"PATH": os.environ["PATH"], "PORT": str(port)}
    table = f"""url = "http://127.0.0.1:{port}/mcp"\nallow.orbit = ["*"]\ntimeout_ms = 3000"""
    station = talk(f"[mcp.ref]\n{table}")
    assert station.offered() == set()
    for life in range(2):
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as server:
            try:
                station.wait_until(up=True)
                assert station.call("ref_echo", {"message": "Zoë"}) == "Echo: Zoë"
                if life == 0:
                    slow = station.call("ref_trigger-long-running-operation", {"duration": 600})
                    assert "did not answer in 3s" in slow and "did not answer" in station.errors()
            finally:
                server.kill()
        assert station.call("ref_echo", {"message": "Gone?"}).startswith("Error: ")
        station.wait_until(up=False)
    assert "the MCP server ref is down" in station.errors()


def test_an_agent_drives_a_turn_and_diagnoses_a_fault(binary, provider, start, tmp_path):
    url, bundle, sound = start(STT_URL=provider.url), tmp_path / "a.bundle", tmp_path / "a.wav"
    sound.write_bytes(vowel())

    async def drive(session: ClientSession):
        async def call(tool: str, fails: bool = False, **arguments):
            result = await session.call_tool(tool, arguments)
            text = result.content[0].text
            assert bool(result.is_error) == fails, text
            return json.loads(text) if text[0] in "[{" else text

        await session.initialize()
        names = {tool.name for tool in (await session.list_tools()).tools}
        assert names == set("say hear event audio events why request incident replay settings".split())
        assert (await call("say", text="what is 12 times 7"))["turn"]["heard"] == "That is 84."
        [first, _] = (await call("request"))["requests"]
        assert "You are Orbit" in first["system"] and "calculate" in {tool["name"] for tool in first["tools"]}
        assert "no request of turn:0" in await call("request", fails=True, turnId="turn:0")
        unsure = await call("hear", text="Orbit, what time is it?", confidence=0.4)
        assert unsure["verdict"] == "skip:low-confidence"

        why = await call("why")
        assert (why["verdict"]["value"], why["setting"]["key"]) == (0.4, "STT_MIN_CONFIDENCE")
        story = (await call("why", text="TIMES 7"))["events"]
        assert {"tool:call", "turn:end"} <= {event["type"] for event in story}
        assert len(await call("events", type="skip:*", **{"from": "-5m"})) == 1
        assert "what is 12 times 7" in await call("incident", saveTo=str(bundle))
        assert "exists" in await call("incident", fails=True, saveTo=str(bundle))
        assert "identical" in (await call("replay")).lower()
        assert "turn:start" in await call("replay", path=str(bundle), set={"STT_MIN_CONFIDENCE": 0.3})

        [entry] = await call("settings", set={"STT_MIN_CONFIDENCE": 0.3})
        assert (entry["value"], entry["source"]) == (0.3, "console")
        assert "from 0 to 100" in await call("settings", fails=True, set={"VOLUME": 101})
        assert (await call("event", bot="other", event="tap"))["conversation"]["mode"] == "listening"
        [heard] = (await call("audio", bot="third", path=str(sound)))["utterances"]
        assert (heard["text"], heard["verdict"]) == ("Wie spät ist es?", "skip:not-addressed")
        assert "no bot named" in await call("events", fails=True, bot="nobody")

    async def connect():
        server = StdioServerParameters(command=str(binary), args=["mcp", "--url", url])
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await drive(session)

    asyncio.run(connect())
