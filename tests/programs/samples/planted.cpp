// Frames of known parts, and hitches in known functions. It prints each hitch as "FRAME CAUSE FUNCTION".
// Usage: planted HITCH_MS
#include <EGL/egl.h>
#include <GL/gl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <thread>
#include <vector>

#define APART __attribute__((noinline))

static volatile double sink;

static double cpu_ms()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// Everything that takes time does so in here, so its name explains nothing.
APART static void burn(double length_ms)
{
    for (double end_ms = cpu_ms() + length_ms; cpu_ms() < end_ms;)
        for (int step = 0; step < 5000; step++)
            sink = sink * 0.5 + step;
}

namespace ai {
struct Planner {
    APART void find_path(double length_ms);
};

void Planner::find_path(double length_ms)
{
    burn(length_ms);
    sink = 1;
}
}

static inline __attribute__((always_inline)) void rank_enemies(double length_ms)
{
    std::vector<unsigned> threats(20000);
    for (double end_ms = cpu_ms() + length_ms; cpu_ms() < end_ms; sink = threats[7]) {
        std::generate(threats.begin(), threats.end(), rand);
        std::sort(threats.begin(), threats.end());
    }
}

static std::mutex level_lock;
static std::atomic<bool> is_decoding;

APART static void decode_level(double length_ms)
{
    std::lock_guard<std::mutex> held(level_lock);
    is_decoding = true;
    burn(length_ms);
}

APART static void fetch_level()
{
    std::lock_guard<std::mutex> held(level_lock);
    sink = 2;
}

APART static void save_game(double length_ms)
{
    usleep(length_ms * 1000);
    sink = 3;
}

APART static void update(int frame, double hitch_ms)
{
    burn(2);
    if (frame == 20) {
        puts("20 application ai::Planner::find_path");
        ai::Planner().find_path(hitch_ms);
    } else if (frame == 40) {
        puts("40 application rank_enemies");
        rank_enemies(hitch_ms);
    } else if (frame == 60) {
        puts("60 blocked save_game");
        save_game(hitch_ms);
    } else if (frame == 80) {
        puts("80 blocked fetch_level");
        std::thread([=] {
            pthread_setname_np(pthread_self(), "loader");
            decode_level(hitch_ms);
            usleep(100000);
        }).detach();
        while (!is_decoding)
            usleep(100);
        fetch_level();
    }
    sink = 4;
}

int main(int, char **arguments)
{
    EGLDisplay display = eglGetPlatformDisplay(0x31DD /* surfaceless */, nullptr, nullptr);
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, 16, EGL_HEIGHT, 16, EGL_NONE};
    EGLConfig config;
    EGLint count;
    eglInitialize(display, nullptr, nullptr);
    eglBindAPI(EGL_OPENGL_API);
    eglChooseConfig(display, wanted, &config, 1, &count);
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, nullptr, nullptr));
    usleep(300000); // The sampler starts once GL is in use.
    for (int frame = 0; frame < 100; frame++) {
        update(frame, atof(arguments[1]));
        glClear(GL_COLOR_BUFFER_BIT);
        eglSwapBuffers(display, surface);
    }
}
