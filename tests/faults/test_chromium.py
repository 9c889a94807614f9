"""Chromium's GPU process puts on a seccomp filter once it has loaded GL."""

import pytest

from tests import support

PAGE = """<canvas></canvas><script>
const gl = document.querySelector("canvas").getContext("webgl");
let frames = 0;
function draw() {
  gl.clearColor(Math.random(), 0, 0, 1);
  gl.clear(gl.COLOR_BUFFER_BIT);
  if (++frames < 120) return requestAnimationFrame(draw);
  console.log("context lost: " + gl.isContextLost());
  window.close();
}
draw();
</script>"""
FLAGS = "--use-angle=gl --ignore-gpu-blocklist --gpu-sandbox-failures-fatal=yes --no-first-run --enable-logging=stderr"
# The sandbox starts only in a process with one thread.
ONE_THREAD = {"LP_NUM_THREADS": "0", "MESA_SHADER_CACHE_DISABLE": "true"}
# It has no sandbox as root, and it is to have no network.
APART = ["unshare", "--map-user=1000", "--map-group=1000", "--net"]


@pytest.mark.real
def test_its_gpu_process_runs_on_in_its_sandbox(tmp_path, monkeypatch):
    (page := tmp_path / "page.html").write_text(PAGE)
    monkeypatch.setattr(support, "GLPROF", [*APART, *support.GLPROF])
    command = ["chromium", *FLAGS.split(), f"--user-data-dir={tmp_path}/profile", f"--app={page.as_uri()}"]
    done = support.glprof("record", "-o", tmp_path / "r", "--seconds", 60, "--", *command, env=ONE_THREAD, status=None)
    if done.stderr.startswith("unshare:"):
        pytest.skip("expected: this kernel gives no user namespace")
    assert "context lost: false" in done.stderr and "GPU process exited unexpectedly" not in done.stderr
    found = support.report(tmp_path / "r")
    assert found["frames"]["count"] > 60 and found["lost"]["calls"] == 0
    assert any("put itself in a sandbox" in warning for warning in found["warnings"])
