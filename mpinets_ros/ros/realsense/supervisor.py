"""Keeps a camera streaming, through unplugging and replugging."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.realsense import RealSenseSettings
from mpinets_ros.perception.fault import Fault
from mpinets_ros.ros.realsense.camera import Camera
from mpinets_ros.ros.realsense.choice import choose_device, serial_of
from mpinets_ros.ros.status import State, Status

# Seconds:
FIRST_FRAME, SILENCE = 5.0, 1.0  # without a frame, after which the camera is opened again
RETRY = 1.0
STUCK = 10.0  # in one call of the SDK


class Supervisor:
    """Every call of the SDK is made in a thread of its own, since any of them can block."""

    def __init__(
        self,
        context: Any,
        settings: RealSenseSettings,
        on_open: Callable[[Camera], None],
        on_frame: Callable[[Camera, float, Array], None],
    ) -> None:
        self._context, self._on_open, self._on_frame = context, on_open, on_frame
        self._serial, self._profile = settings.serial, settings.profile
        self._status = Status(State.STARTING, "", "Looking for the camera.")
        self._alive_at, self._ending = time.monotonic(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def status(self) -> Status:
        if time.monotonic() - self._alive_at > STUCK:
            message = "The SDK does not answer. Plug the camera in again, or restart this node."
            return Status(State.NOT_READY, "sdk_stuck", message)
        return self._status

    def _run(self) -> None:
        while not self._ending.is_set():
            try:
                device = choose_device(list(self._context.query_devices()), self._serial)
                self._serial = serial_of(device)  # another camera would not fit the calibration
                with closing(Camera(device, self._profile)) as camera:
                    self._on_open(camera)
                    self._stream(camera)
            except Fault as fault:
                self._status = Status(State.NOT_READY, fault.reason, str(fault))
            except RuntimeError as error:
                message = (
                    f"The SDK failed: {str(error).strip()}. Is another program using the camera?"
                )
                self._status = Status(State.NOT_READY, "sdk_error", message)
            self._alive_at = time.monotonic()
            self._ending.wait(RETRY)

    def _stream(self, camera: Camera) -> None:
        deadline = time.monotonic() + FIRST_FRAME
        while not self._ending.is_set():
            frame = camera.read(0.1)
            self._alive_at = time.monotonic()
            if frame:
                deadline = self._alive_at + SILENCE
                self._status = Status(State.READY, "", f"Streaming from {camera.description}.")
                self._on_frame(camera, *frame)
            elif self._alive_at > deadline:
                message = f"No frames come from {camera.description}. Check its cable."
                self._status = Status(State.NOT_READY, "no_frames", message)
                return

    def close(self) -> None:
        self._ending.set()
        self._thread.join(timeout=3)
