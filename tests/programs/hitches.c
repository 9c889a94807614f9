/* hitches SEED SIZE: steady frames with seven planted hitches, whose order, frames and sizes follow from the seed.
 * SIZE multiplies them, so that a busy host's own hitches are small beside them.
 * It prints the frame, the cause and the GL function to blame for each, as a line of JSON. */
#include "common.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

enum { WARM_UP_FRAMES = 20, SPACING_FRAMES = 16, SIDE = 2048, COMPETITORS = 7 };

static GLuint big_texture, big_framebuffer;
static float *pixels;
static int size;
static int competitor_pipes[COMPETITORS];
static cpu_set_t any_core;

static const char VERTEX_SOURCE[] =
    "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID & 1, gl_VertexID >> 1, 0, 1); }";

static int64_t thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000ll + now.tv_nsec;
}

/* By the thread's own clock, so that it takes longer where the thread must share its core. */
static void work_ns(int64_t duration_ns)
{
    for (int64_t end_ns = thread_cpu_ns() + duration_ns; thread_cpu_ns() < end_ns;)
        spin_ns(20000);
}

static int between(int low, int high)
{
    return low + rand() % (high - low + 1);
}

static void link_shader(void)
{
    static char source[1 << 16];
    int at = sprintf(source, "#version 330\nout vec4 c; uniform vec4 u;\nvoid main() { c = gl_FragCoord;\n");
    /* The clock keeps the source out of the driver's cache. */
    for (int line = between(250, 400); line--;)
        at += sprintf(source + at, "c = sin(c.yzwx * %d.0) + u * c.x;\n", (int)(now_ns() % 1000003));
    strcpy(source + at, "}");
    glDeleteProgram(make_program(VERTEX_SOURCE, source));
}

static void upload(void)
{
    glBindTexture(GL_TEXTURE_2D, big_texture);
    for (int times = between(2, 3); times--;)
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, SIDE, SIDE, GL_RGBA, GL_FLOAT, pixels);
}

static void read_back(void)
{
    glBindFramebuffer(GL_READ_FRAMEBUFFER, big_framebuffer);
    for (int times = between(2, 3); times--;)
        glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_FLOAT, pixels);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
}

static void flood(void)
{
    for (int call = between(300000, 500000); call--;)
        glUniform1f(0, call);
}

static void be_busy(void)
{
    work_ns(between(30, 60) * 1000000ll);
}

static void go_to_sleep(void)
{
    usleep(between(30, 60) * 1000);
}

/* Each competitor waits for a core's number, and then spins on that core. */
static void start_competitors(void)
{
    for (int competitor = 0; competitor < COMPETITORS; competitor++) {
        int ends[2];
        CHECK(pipe(ends) == 0);
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            close(ends[1]);
            close(STDOUT_FILENO);
            cpu_set_t core;
            if (read(ends[0], &core, sizeof core) == sizeof core && sched_setaffinity(0, sizeof core, &core) == 0)
                spin_ns(size * 40000000);
            _exit(0);
        }
        close(ends[0]);
        competitor_pipes[competitor] = ends[1];
    }
}

static void share_core(void)
{
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    CHECK(sched_setaffinity(0, sizeof core, &core) == 0);
    for (int competitor = 0; competitor < COMPETITORS; competitor++)
        CHECK(write(competitor_pipes[competitor], &core, sizeof core) == sizeof core);
    /* A fair scheduler may let a short frame finish first. Yielding gives the competitors their turn in this one. */
    for (int64_t end_ns = now_ns() + size * 40000000; now_ns() < end_ns;)
        sched_yield();
    CHECK(sched_setaffinity(0, sizeof any_core, &any_core) == 0);
}

static struct hitch {
    const char *cause, *function;
    void (*run)(void);
} hitches[] = {
    {"shader-compile", "glLinkProgram", link_shader},
    {"upload", "glTexSubImage2D", upload},
    {"sync", "glReadPixels", read_back},
    {"gl-calls", "glUniform1f", flood},
    {"application", NULL, be_busy},
    {"blocked", NULL, go_to_sleep},
    {"preempted", NULL, share_core},
};
enum { HITCHES = sizeof hitches / sizeof *hitches };

static void set_up(void)
{
    open_gl(CORE, 64, 64);
    GLuint vertex_array;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    glUseProgram(make_program(VERTEX_SOURCE, "#version 330\nout vec4 c; uniform float u; void main() { c = vec4(u); }"));
    pixels = malloc(sizeof(float[SIDE][SIDE][4]));
    memset(pixels, 0x3e, sizeof(float[SIDE][SIDE][4]));
    glGenTextures(1, &big_texture);
    glBindTexture(GL_TEXTURE_2D, big_texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, SIDE, SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    glGenFramebuffers(1, &big_framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, big_framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, big_texture, 0);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
}

static void draw_frame(void)
{
    work_ns(3000000);
    glClear(GL_COLOR_BUFFER_BIT);
    for (int draw = 0; draw < 10; draw++) {
        glUniform1f(0, draw * 0.1f);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    glFinish();
    swap();
}

int main(int count, char **arguments)
{
    CHECK(count == 3);
    srand(atoi(arguments[1]));
    size = atoi(arguments[2]);
    CHECK(sched_getaffinity(0, sizeof any_core, &any_core) == 0);
    start_competitors();
    set_up();

    int frame = 0;
    for (int left = HITCHES; left; left--) {
        for (int until = frame + (frame ? SPACING_FRAMES : WARM_UP_FRAMES) + between(0, 8); frame < until; frame++)
            draw_frame();
        int chosen = between(0, left - 1);
        struct hitch hitch = hitches[chosen];
        hitches[chosen] = hitches[left - 1];
        printf("{\"frame\": %d, \"cause\": \"%s\", \"function\": \"%s\"}\n", frame, hitch.cause, hitch.function ?: "");
        for (int times = hitch.run == share_core ? 1 : size; times--;)
            hitch.run();
    }
    for (int until = frame + SPACING_FRAMES; frame < until; frame++)
        draw_frame();
    CHECK(glGetError() == GL_NO_ERROR);
}
