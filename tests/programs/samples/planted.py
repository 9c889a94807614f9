"""The Python counterpart of planted.cpp."""

import ctypes
import sys
import threading
import time

egl, gl = ctypes.CDLL("libEGL.so.1"), ctypes.CDLL("libGL.so.1")
level_lock, is_decoding = threading.Lock(), threading.Event()


def burn(length_ms):
    end_s = time.thread_time() + length_ms / 1000
    while time.thread_time() < end_s:
        sum(range(2000))


def find_path(length_ms):
    burn(length_ms)


def save_game(length_ms):
    time.sleep(length_ms / 1000)


def decode_level(length_ms):
    with level_lock:
        is_decoding.set()
        burn(length_ms)
    time.sleep(0.1)


def fetch_level(length_ms):
    threading.Thread(target=decode_level, args=[length_ms]).start()
    is_decoding.wait()
    with level_lock:
        pass


def handle(function, *arguments):
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(function(*arguments))


def main():
    display, config = handle(egl.eglGetPlatformDisplay, 0x31DD, None, None), ctypes.c_void_p()
    egl.eglInitialize(display, None, None)
    egl.eglBindAPI(0x30A2)
    wanted, size = (ctypes.c_int * 5)(0x3033, 1, 0x3040, 8, 0x3038), (ctypes.c_int * 5)(0x3057, 16, 0x3056, 16, 0x3038)
    egl.eglChooseConfig(display, wanted, ctypes.byref(config), 1, ctypes.byref(ctypes.c_int()))
    surface = handle(egl.eglCreatePbufferSurface, display, config, size)
    egl.eglMakeCurrent(display, surface, surface, handle(egl.eglCreateContext, display, config, None, None))
    time.sleep(0.3)
    hitches = {20: ("application", find_path), 40: ("blocked", save_game), 60: ("blocked", fetch_level)}
    for frame in range(80):
        burn(2)
        if frame in hitches:
            cause, function = hitches[frame]
            print(frame, cause, function.__name__)
            function(float(sys.argv[1]))
        gl.glClear(0x4000)
        egl.eglSwapBuffers(display, surface)


main()
