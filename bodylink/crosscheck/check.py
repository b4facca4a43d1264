"""Drives the simulated servos with clients that Station did not write.

The drivers are tested against the simulator, so this is what ties both to the real protocols.
Usage: check.py PATH_TO_STATION
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import dynamixel_sdk
import pyfirmata2
import scservo_sdk

PROFILE = """
driver = "{driver}"
joints.a = {{ min = -90, max = 90, channel = 3 }}
joints.b = {{ min = -90, max = 90, channel = 9 }}
"""


@contextlib.contextmanager
def bus(driver: str) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as profile:
        profile.write(PROFILE.format(driver=driver))
        profile.flush()
        command = [sys.argv[1], "mock", "--serial", "--profile", profile.name]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as mock:
            try:
                yield mock.stdout.readline().strip()
            finally:
                mock.terminate()
    print(driver, "ok")


def until(expected: object, attempt: Callable[[], object]) -> None:
    """Repeats a request, since a servo takes time to arrive and the clients' timeouts are short."""
    deadline = time.monotonic() + 30
    while (got := attempt()) != expected:
        assert time.monotonic() < deadline, f"got {got}, not {expected}"


def feetech() -> None:
    for driver, family, model, goal in [
        ("sts", scservo_sdk.sms_sts, 777, 3000),
        ("scs", scservo_sdk.scscl, 1284, 700),
    ]:
        with bus(driver) as path:
            port = scservo_sdk.PortHandler(path)
            assert port.openPort()
            servo = family(port)
            write, write_together = (
                (servo.WritePosEx, servo.SyncWritePosEx)
                if driver == "sts"
                else (servo.WritePos, servo.SyncWritePos)
            )
            until((model, 0, 0), lambda: servo.ping(3))
            until((0, 0), lambda: write(3, goal, 0, 0))
            until((goal, 0, 0), lambda: servo.ReadPos(3))
            write_together(3, 300, 0, 0)
            write_together(9, 400, 0, 0)
            assert servo.groupSyncWrite.txPacket() == 0
            until((300, 400), lambda: (servo.ReadPos(3)[0], servo.ReadPos(9)[0]))
            until((30, 0, 0), lambda: servo.read1ByteTxRx(9, 63))
            assert servo.ping(4)[1] != 0


def dynamixel() -> None:
    with bus("dynamixel") as path:
        port, servo = dynamixel_sdk.PortHandler(path), dynamixel_sdk.PacketHandler(2.0)
        assert port.openPort()
        until((1200, 0, 0), lambda: servo.ping(port, 3))
        until((0, 0), lambda: servo.write1ByteTxRx(port, 3, 64, 1))
        together = dynamixel_sdk.GroupSyncWrite(port, servo, 116, 4)
        for channel in (3, 9):
            together.addParam(channel, list((3000).to_bytes(4, "little")))
        assert together.txPacket() == 0
        until((3000, 0, 0), lambda: servo.read4ByteTxRx(port, 3, 132))
        # With no torque, the other has stayed where it was.
        until((2048, 0, 0), lambda: servo.read4ByteTxRx(port, 9, 132))
        # This value is stuffed on the wire, both ways.
        until((0, 0), lambda: servo.write4ByteTxRx(port, 3, 112, 0x00FDFFFF))
        until((0x00FDFFFF, 0, 0), lambda: servo.read4ByteTxRx(port, 3, 112))
        until((0, 0), lambda: servo.reboot(port, 3))


def firmata() -> None:
    pyfirmata2.pyfirmata2.BOARD_SETUP_WAIT_TIME = 0
    with bus("firmata") as path:
        board, states = pyfirmata2.Arduino(path), []
        board.add_cmd_handler(pyfirmata2.PIN_STATE_RESPONSE, lambda *data: states.append(data))

        def pulse() -> int:
            board.send_sysex(pyfirmata2.PIN_STATE_QUERY, [9])
            board.iterate()
            _, mode, low, high = states.pop()
            return (low | high << 7) if mode == pyfirmata2.SERVO else 0

        board.servo_config(9, 500, 2500, 45)
        until(1000, pulse)
        board.digital[9].write(1750)
        until(1750, pulse)
        board.digital[9].mode = pyfirmata2.OUTPUT
        until(0, pulse)
        board.exit()


feetech()
dynamixel()
firmata()
