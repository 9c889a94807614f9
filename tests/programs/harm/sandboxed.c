/* sandboxed HOW CALLS: 5 frames, a seccomp filter that ends the process at nearly any system call, and 40 frames more, half of
 * them on a thread that is new to GL. HOW is prctl or seccomp, or raw for a harmless one past libc. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "common.h"

#define RETURN_FOR(name, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW(name) RETURN_FOR(name, SECCOMP_RET_ALLOW)

static sem_t go, done;
static int calls;

static void draw(int frames)
{
    while (frames--) {
        for (int call = 0; call < calls; call++)
            glDepthMask(GL_TRUE);
        usleep(2000);
        swap();
    }
}

static void *draw_later(void *unused)
{
    free(malloc(1));
    sem_post(&done);
    sem_wait(&go);
    eglBindAPI(EGL_OPENGL_API);
    CHECK(eglMakeCurrent(display, surface, surface, context));
    draw(20);
    sem_post(&done);
    for (;;)
        sleep(1);
}

static void put_on_past_libc(struct sock_fprog *filter)
{
    long (*libc_syscall)(long, ...) = dlsym(dlopen("libc.so.6", RTLD_LAZY), "syscall");
    CHECK(libc_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, filter) == 0);
}

int main(int count, char **arguments)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ALLOW(futex), ALLOW(clock_nanosleep), ALLOW(exit_group), ALLOW(write),
        ALLOW(brk), ALLOW(mmap), ALLOW(munmap), ALLOW(getpid),
        ALLOW(mprotect), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules}, lenient = {1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    calls = atoi(arguments[2]);
    open_gl(COMPATIBILITY, 16, 16);
    pthread_create(&(pthread_t){0}, NULL, draw_later, NULL);
    sem_wait(&done);
    draw(5);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (strcmp(arguments[1], "prctl") == 0) {
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    } else if (strcmp(arguments[1], "seccomp") == 0) {
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
    } else {
        usleep(400000);
        put_on_past_libc(&lenient);
        usleep(1200000);
    }
    draw(20);
    eglMakeCurrent(display, NULL, NULL, NULL);
    sem_post(&go);
    sem_wait(&done);
    _exit(0);
}
