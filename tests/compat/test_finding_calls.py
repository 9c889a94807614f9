"""However a program comes by its GL functions, each call is seen once, and the program does as it did."""

import re
import shutil
import subprocess

import pytest

from glprof_agent.shm.library import path as probe_path

NO_GL = "-ldl"
ALWAYS_LINKED = ("-Wl,--no-as-needed", "-lEGL", "-lOpenGL")


def assert_scene(recorded, swap="eglSwapBuffers", times=1):
    report = recorded.report()
    counts = {function["name"]: function["count"] for function in report["functions"]}
    assert [counts.get(name) for name in ("glClearColor", "glClear", "glReadPixels", swap)] == [3 * times] * 4
    assert report["target"]["gl_renderer"]
    assert not re.search("missing|not recorded", " ".join(report["warnings"]))
    return counts


def test_a_linked_program_has_exactly_its_own_calls(record, program):
    once = [
        "GetPlatformDisplay",
        "Initialize",
        "ChooseConfig",
        "CreatePbufferSurface",
        "BindAPI",
        "CreateContext",
        "MakeCurrent",
    ]
    thrice = ("glClearColor", "glClear", "glReadPixels", "eglSwapBuffers")
    assert record([program("linked")]).counts() == {f"egl{name}": 1 for name in once} | dict.fromkeys(thrice, 3)


@pytest.mark.parametrize(
    "libraries",
    [("libEGL.so.1", "libGL.so.1"), ("libEGL.so", "libOpenGL.so.0"), ("libEGL.so.1", "libGLESv2.so")],
    ids=" ".join,
)
def test_libraries_that_the_program_opens(record, program, libraries):
    assert_scene(record([program("opens", NO_GL), *libraries]))


def test_libraries_that_are_unloaded_and_come_back_elsewhere(record, program):
    assert_scene(record([program("opens", NO_GL), "libEGL.so.1", "libOpenGL.so.0", 3]), times=3)


def test_egl_get_proc_address(record, bare, program):
    recorded = record([program("asks_egl")])
    assert assert_scene(recorded)["eglGetProcAddress"] == 1 + 3 + 7 + 3 * 4 + 2
    assert recorded.stdout == bare([program("asks_egl")]).stdout


@pytest.mark.parametrize(
    "way", [("libGL.so", "glXGetProcAddress"), ("libGLX.so.0", "glXGetProcAddressARB")], ids=" ".join
)
def test_glx_get_proc_address(record, bare, program, way):
    command = [program("asks_glx", "-lX11"), *way]
    recorded = record(command)
    assert assert_scene(recorded, "glXSwapBuffers")[way[1]] == 1 + 2 + 3 + 3 * 4
    assert recorded.stdout == bare(command).stdout


@pytest.mark.parametrize("handle", ["next", "default"])
@pytest.mark.parametrize("asker", ["program", "plugin"])
def test_lookups_that_depend_on_who_asks(record, bare, program, library, asker, handle):
    if asker == "program":
        command = [program("relative", "-rdynamic", *ALWAYS_LINKED), handle]
    else:
        command = [program("host", NO_GL), "local", library("relative", *ALWAYS_LINKED), handle]
    recorded = record(command)
    assert_scene(recorded)
    assert "left by the program: libnothing.so" in recorded.stdout
    assert recorded.stdout == bare(command).stdout


def test_a_library_finds_its_plugin_by_its_own_runpath(record, program, library, tmp_path):
    (tmp_path / "plugins").mkdir()
    shutil.copy(library("linked"), tmp_path / "plugins/libscene.so")
    engine = shutil.copy(library("host", "-Wl,-rpath,$ORIGIN/plugins", NO_GL), tmp_path)
    assert_scene(record([program("host", NO_GL), "local", engine, "local", "libscene.so"]))


@pytest.mark.parametrize(
    ("mode", "flags"),
    [("local", ()), ("deep", ()), ("deep,now", ("-fno-plt", "-Wl,-z,relro,-z,now"))],
    ids=["local", "deep", "deep and sealed"],
)
def test_a_plugin_that_is_linked_with_gl(record, program, library, mode, flags):
    assert_scene(record([program("host", NO_GL), mode, library("linked", *flags)]))


def test_a_deep_plugin_that_opens_gl(record, program, library):
    assert_scene(record([program("host", NO_GL), "deep", library("opens", NO_GL), "libEGL.so.1", "libGL.so.1"]))


def test_a_deep_plugin_that_cannot_be_seen_is_named(record, program, library):
    plugin = library("registers", "-DPLUGIN")
    recorded = record([program("registers", "-rdynamic"), plugin])
    assert f"{plugin} was opened with RTLD_DEEPBIND, and some of its GL calls are missing" in recorded.warnings


def test_a_plugin_keeps_its_variables_that_are_named_after_functions(record, program, library):
    assert record([program("host", NO_GL), "local", library("variables", NO_GL)]).counts() == {"glFlush": 1}


def test_an_export_with_no_library_behind_it_fails_softly(record, bare, program):
    command = [program("weak", NO_GL)]
    assert record(command).stdout == bare(command).stdout == "0 0\n"


def test_an_allocator_may_call_dlsym_before_any_constructor(record, program, library):
    command = [
        "env",
        f"LD_PRELOAD={library('allocator', NO_GL)}",
        program("linked", "-Wl,--no-as-needed", "-lstdc++", "-lEGL", "-lGL"),
    ]
    assert_scene(record(command))


@pytest.mark.real
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_program_built_with_a_sanitizer(record, bare, program, sanitizer):
    command = [program("linked", f"-fsanitize={sanitizer}")]
    env = {"ASAN_OPTIONS": "detect_leaks=0", "TSAN_OPTIONS": "report_bugs=0"}
    if bare(command, env).returncode:
        pytest.skip("expected: the sanitizer does not run on this kernel")
    assert_scene(record(command, env=env))


def test_the_probe_needs_only_the_public_c_library():
    listing = subprocess.check_output(["readelf", "--wide", "--dynamic", "--dyn-syms", probe_path()], text=True)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", listing)
    assert "libc.so.6" in needed
    assert all(re.match(r"lib(c|dl|pthread)\.so|ld-linux", name) for name in needed), needed
    assert "GLIBC_PRIVATE" not in listing


@pytest.mark.real
@pytest.mark.parametrize(
    ("preload", "finds"),
    [
        ("$LD_PRELOAD:{}", "next"),
        ("$LD_PRELOAD:{}", "library"),
        ("{}:$LD_PRELOAD", "privately"),
        ("{} $LD_PRELOAD", "next"),
        ("{}", "library"),
    ],
)
def test_an_overlay_sees_each_swap_once_and_its_calls_are_not_the_programs(record, program, library, preload, finds):
    script = f'LD_PRELOAD="{preload.format(library("overlay"))}" exec {program("linked")}'
    recorded = record(["sh", "-c", script], env={"OVERLAY_FINDS": finds})
    assert "glLineWidth" not in assert_scene(recorded)
    assert recorded.stdout == "the overlay saw 3 swaps\n"


def test_an_overlay_that_got_ahead_all_the_same_is_named(record, program, library):
    command = [program("raw_exec", NO_GL), f"{library('overlay')}:{probe_path()}", program("linked")]
    recorded = record(command, env={"OVERLAY_FINDS": "privately"})
    assert recorded.stdout == "the overlay saw 3 swaps\n"
    assert f"{library('overlay')} was loaded ahead" in recorded.warnings


def test_a_gl_built_on_another_is_recorded_at_the_top(record, program, library):
    layer = library("layer", NO_GL)
    recorded = record([program("opens", NO_GL), layer, layer])
    assert_scene(recorded)
    assert recorded.stdout == "the layer clears\n" * 3


def test_beside_a_linked_gl_a_second_still_works_and_is_named(record, program, library):
    layer = library("layer", NO_GL)
    recorded = record([program("opens", *ALWAYS_LINKED), layer, layer])
    assert recorded.stdout == "the layer clears\n" * 3
    assert recorded.counts()["glClear"] == 6
    assert f"{layer}, a second implementation of GL" in recorded.warnings


def test_osmesa_alone_is_recorded(record, program):
    counts = record([program("osmesa", "-l:libOSMesa.so.8")]).counts()
    assert counts == dict.fromkeys(("glClearColor", "glClear", "glFlush", "glFinish"), 1)


def test_two_plugins_each_keep_their_own_gl(record, program, library):
    second = library("osmesa", "-l:libOSMesa.so.8")
    recorded = record([program("host", NO_GL), "local", library("linked"), "--", "local", second])
    assert recorded.counts()["glClear"] == 3
    assert "libOSMesa.so.8, a second implementation of GL" in recorded.warnings
