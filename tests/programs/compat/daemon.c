/* Closes all descriptors and leaves its folder, before GL and between frames, and prints what a daemon would notice. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

#include "common.h"

static int count_entries(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void *call_from_thread(void *unused)
{
    eglGetCurrentContext();
    return unused;
}

int main(void)
{
    closefrom(3);
    CHECK(chdir("/") == 0 && clearenv() == 0);
    eglGetError();
    printf("%d descriptors, %d threads\n", count_entries("/proc/self/fd"), count_entries("/proc/self/task"));
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf("signal %d: %p, %d\n", number, action.sa_handler, sigismember(&blocked, number));
    }
    open_gl(COMPATIBILITY, 4, 4);
    for (int frame = 0; frame < 3; frame++) {
        closefrom(3);
        pthread_t thread;
        pthread_create(&thread, NULL, call_from_thread, NULL);
        pthread_join(thread, NULL);
        glClear(GL_COLOR_BUFFER_BIT);
        swap();
    }
}
